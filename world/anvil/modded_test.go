package anvil

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

type oldBlock struct{ id, variant int }

func nibbles(blocks []oldBlock, of func(oldBlock) int) []byte {
	out := make([]byte, len(blocks)/2)
	for i := range out {
		out[i] = byte(of(blocks[2*i])&15 + 16*(of(blocks[2*i+1])&15))
	}
	return out
}

// bigEndian gives each block so many bytes.
func bigEndian(blocks []oldBlock, width int, of func(oldBlock) int) (out []byte) {
	for _, b := range blocks {
		for shift := 8 * (width - 1); shift >= 0; shift -= 8 {
			out = append(out, byte(of(b)>>shift))
		}
	}
	return out
}

func idBits(from int) func(oldBlock) int { return func(b oldBlock) int { return b.id >> from } }

func variantOf(b oldBlock) int { return b.variant }

func vanillaSection(blocks []oldBlock) tags {
	return tags{"Y": int8(0), "Blocks": bigEndian(blocks, 1, idBits(0)), "Add": nibbles(blocks, idBits(8)), "Data": nibbles(blocks, variantOf)}
}

// moddedLayouts write a section, and say how many bits an id may have.
var moddedLayouts = map[string]struct {
	bits  int
	write func([]oldBlock) tags
}{
	"the game's": {12, vanillaSection},
	"JustEnoughIDs": {24, func(blocks []oldBlock) tags {
		palette, indexes := make([]int32, 2000), make([]oldBlock, len(blocks)) // so that indexes need Add too
		for i, b := range blocks {
			indexes[i] = oldBlock{len(palette) / 16, len(palette) % 16}
			palette = append(palette, int32(16*b.id+b.variant))
		}
		return with(vanillaSection(indexes), "Palette", palette)
	}},
	"NotEnoughIDs": {16, func(blocks []oldBlock) tags {
		return tags{"Y": int8(0), "Blocks16": bigEndian(blocks, 2, idBits(0)), "Data16": bigEndian(blocks, 2, variantOf)}
	}},
	"NotEnoughIDs, beside the game's tags": {16, func(blocks []oldBlock) tags {
		return with(vanillaSection(blocks), "Blocks16", bigEndian(blocks, 2, idBits(0)))
	}},
	"NotEnoughIDs for 1.12": {16, func(blocks []oldBlock) tags {
		return with(vanillaSection(blocks), "Add2", nibbles(blocks, idBits(12)))
	}},
	"EndlessIDs": {24, func(blocks []oldBlock) tags {
		return with(with(vanillaSection(blocks), "BlocksB2Hi", nibbles(blocks, idBits(12))), "BlocksB3", bigEndian(blocks, 1, idBits(16)))
	}},
}

// forgeLevel returns a level.dat with Forge's tags.
func forgeLevel(forge any) files {
	return files{"level.dat": pack(schemeGzip, document(tags{"Data": tags{"RandomSeed": int64(1)}, "FML": forge})).data}
}

func registry(name string, entries ...tags) files {
	return forgeLevel(tags{"Registries": tags{name: tags{"ids": entries}}})
}

func entry(name string, id int) tags { return tags{"K": name, "V": int32(id)} }

func oldRegion(folder string, section tags) files {
	return regions(folder, map[xz]record{{}: zipped(older(1343, "", section))})
}

func TestEveryModsLayoutGivesItsBlocksInBothViews(t *testing.T) {
	t.Parallel()
	for name, layout := range moddedLayouts {
		t.Run(name, func(t *testing.T) {
			top := 1 << (layout.bits - 1)
			kinds := []struct {
				oldBlock
				plain, detailed string
			}{
				{oldBlock{0, 0}, "air", "air"},
				{oldBlock{1, 1}, "granite", "granite"},
				{oldBlock{95, 14}, "red_stained_glass", "red_stained_glass"},
				{oldBlock{257, 0}, "unknown", "unknown"},
				{oldBlock{top, 0}, "unknown", "water"},
				{oldBlock{top/16 + top + 1, 9}, "unknown", "torch"},
			}
			random := rand.New(rand.NewPCG(1, 2))
			chosen, blocks := make([]int, sectionVolume), make([]oldBlock, sectionVolume)
			for i := range blocks {
				chosen[i] = random.IntN(len(kinds))
				blocks[i] = kinds[chosen[i]].oldBlock
			}
			names := registry("minecraft:blocks", entry("a:water", kinds[4].id), entry("a:torch", kinds[5].id))
			w := open(t, write(t, names, oldRegion("region", layout.write(blocks))))
			plain, detailed := must(w.Load(t.Context(), streaming.Coord{})), must(w.Detailed().Load(t.Context(), streaming.Coord{}))
			for i, kind := range chosen {
				x, y, z, want := i%16, i/256, i/16%16, kinds[kind]
				if plain.At(x, y, z) != Material(want.plain) || detailed.At(x, y, z) != DetailedMaterial(want.detailed) {
					t.Fatalf("block %d is %d and %d, want %+v", i, plain.At(x, y, z), detailed.At(x, y, z), want)
				}
			}
			if c := must(decodeColumn(zipped(older(1343, "", layout.write(make([]oldBlock, sectionVolume)))), new(meter))); c.hasBlocks() {
				t.Error("a section of air has blocks")
			}
		})
	}
}

func TestForgesNamesDescribeModsBlocks(t *testing.T) {
	t.Parallel()
	kinds := []struct {
		id                    int
		name, plain, detailed string
	}{
		{700, "orchard:fluid/fresh_water", "unknown", "water"},
		{701, "orchard:wood/leaves/spruce", "unknown", "spruce_leaves"},
		{702, "Orchard:tile.blockRedLeaves2", "unknown", "leaves"},
		{703, "Metals:oreCopper", "unknown", "copper_ore"},
		{704, "machines:air", "unknown", "unknown"},
		{166, "Orchard:logs.sand", "barrier", "sand"}, // an id that 1.7 left unused
		{2, "minecraft:grass", "grass_block", "grass_block"},
		{0, "orchard:stone", "air", "air"},
	}
	blocks := make([]oldBlock, sectionVolume)
	var ids, itemData []tags
	for i, k := range kinds {
		blocks[i].id = k.id
		ids = append(ids, entry(k.name, k.id), tags{"K": int8(1), "V": "odd"})
		itemData = append(itemData, entry("\x01"+k.name, k.id), entry("\x02orchard:gold", k.id))
	}
	for version, level := range map[string]files{
		"1.7": forgeLevel(tags{"ItemData": itemData}), "1.8": registry("fml:blocks", ids...), "1.12": registry("minecraft:blocks", ids...),
	} {
		w := open(t, write(t, level, oldRegion("DIM7/region", vanillaSection(blocks))), "DIM7")
		for x, k := range kinds {
			wantBlock(t, w, int64(x), 0, 0, k.plain)
			if got := must(tryBlock(t, w.Detailed(), int64(x), 0, 0)); got != DetailedMaterial(k.detailed) {
				t.Errorf("%s: %s is material %d, want %s", version, k.name, got, k.detailed)
			}
		}
	}
}

func TestForgesNamesChangeTheDetailedStampAndNotTheID(t *testing.T) {
	t.Parallel()
	dir, stamps := write(t, regions("region", plain(xz{}, 1))), [2]map[string]bool{{}, {}}
	for _, level := range []files{forgeLevel("odd"), registry("minecraft:blocks", entry("a:water", 700)), registry("minecraft:blocks", entry("a:sand", 700))} {
		put(t, filepath.Join(dir, "level.dat"), level["level.dat"])
		w := open(t, dir)
		if w.ID() != "anvil seed 1 minecraft:overworld" {
			t.Errorf("the ID is %q", w.ID())
		}
		stamps[0][must(w.Stamp(streaming.Box{}))] = true
		stamps[1][must(w.Detailed().Stamp(streaming.Box{}))] = true
	}
	if len(stamps[0]) != 1 || len(stamps[1]) != 3 {
		t.Errorf("the stamps are %v", stamps)
	}
}

func TestUnknownLayoutIsNamedAndNotCalledDamage(t *testing.T) {
	t.Parallel()
	for want, section := range map[string]tags{
		`a tag "BlockIds"`:             {"BlockIds": make([]int32, 4096)},
		`a tag "block_states"`:         {"block_states": tags{"runs": make([]int64, 100)}},
		"Blocks is not the right kind": {"Blocks": make([]int32, 4096)},
		"8192, 0 and 0 bytes":          {"Blocks": make([]byte, 8192)},
		"12288, 0 and 0 bytes":         {"Blocks16": make([]byte, 12288)},
		"high bits":                    {"Blocks": make([]byte, 4096), "Add2": make([]byte, 4096)},
		"Palette is not a list":        {"Blocks": make([]byte, 4096), "Palette": tags{"0": "stone"}},
		"no block name":                {"Palette": []int16{1, 2}, "BlockStates": make([]int64, 256)},
	} {
		records := plain(xz{}, 4)
		records[xz{2, 0}] = zipped(older(1343, "", with(section, "Y", int8(0))))
		w := open(t, write(t, regions("region", records)))
		_, err := tryBlock(t, w, 32, 0, 0)
		census := must(w.Census(t.Context()))
		said := fmt.Sprint(w.LeftOut())
		wantError(t, err, "column (2, 0)", "unknown layout", want)
		wantError(t, errors.New(said), "1 column unsupported", want)
		if census.Unsupported != 1 || census.Damaged != 0 || strings.Contains(said, "damage") {
			t.Errorf("%s: %+v, %s", want, census, said)
		}
	}
	onlyLight := tags{"Y": int8(1), "SkyLight": make([]byte, 2048), "biomes": tags{"data": make([]int64, 99)}, "mod:state": int32(1)}
	wantBlock(t, open(t, write(t, regions("region", map[xz]record{{}: zipped(modern(filled(0, "stone"), onlyLight))}))), 0, 0, 0, "stone")
}
