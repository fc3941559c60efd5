package anvil

import (
	"fmt"
	"hash/crc32"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/level/block"

	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestEveryBlockOfTheGameHasAColourAndOnlyAirIsEmpty(t *testing.T) {
	names := strings.Fields(`short_grass tuff_bricks copper_bulb waxed_weathered_copper_grate trial_spawner vault crafter heavy_core
		pale_oak_leaves pale_moss_carpet pale_hanging_moss open_eyeblossom creaking_heart resin_bricks leaf_litter wildflowers
		firefly_bush short_dry_grass cactus_flower dried_ghast iron_chain copper_golem_statue oak_shelf grass_path sign`)
	for name := range block.FromID { // as of 1.20.2
		names = append(names, name)
	}
	for _, name := range names {
		air := name == "minecraft:air" || name == "minecraft:cave_air" || name == "minecraft:void_air"
		if v := Material(name); v == unknownBlock || (v == 0) != air {
			t.Errorf("%s is material %d", name, v)
		}
	}
}

func TestBlocksAreMatchedByTheirSubstance(t *testing.T) {
	for name, like := range map[string]string{
		"dark_oak_fence_gate":              "dark_oak",
		"stripped_birch_log":               "birch",
		"light_blue_stained_glass_pane":    "light_blue",
		"red_glazed_terracotta":            "red",
		"red_sandstone_stairs":             "red_sandstone",
		"red_nether_brick_wall":            "red_nether_bricks",
		"waxed_oxidized_cut_copper_stairs": "oxidized",
		"mossy_stone_brick_slab":           "mossy",
		"dead_tube_coral_wall_fan":         "dead_coral",
		"potted_oak_sapling":               "sapling",
		"tall_grass":                       "fern",
		"trees:red_maple_leaves":           "leaves",
		"metals:deepslate_tin_ore":         "ore",
		"machines:flux_block":              "unknown",
		"machines:air":                     "unknown",
		"_:_":                              "unknown",
		"block":                            "unknown",
	} {
		if got, want := Material(name), materials().byName[like]; got != want {
			t.Errorf("%s is material %d, want %s (%d)", name, got, like, want)
		}
	}
}

func TestCommonBlocksHavePlausibleColours(t *testing.T) {
	green := func(c color.RGBA) bool { return c.G > c.R && c.G > c.B }
	grey := func(c color.RGBA) bool { return max(c.R, c.G, c.B)-min(c.R, c.G, c.B) < 10 }
	blue := func(c color.RGBA) bool { return c.B > c.G && c.G > c.R }
	warm := func(c color.RGBA) bool { return c.R > c.G && c.G > c.B }
	for name, plausible := range map[string]func(color.RGBA) bool{
		"grass_block": green, "oak_leaves": green, "stone": grey, "snow": grey, "mod:xyzzy": grey,
		"water": blue, "packed_ice": blue, "sand": warm, "dirt": warm, "lava": warm,
	} {
		if c := new(World).Color(Material(name)); !plausible(c) {
			t.Errorf("%s is %v", name, c)
		}
	}
	for v := range math.MaxUint16 + 1 {
		if c := new(World).Color(voxel.Voxel(v)); (c.A == 255) != (v != 0) {
			t.Fatalf("material %d is %v", v, c)
		}
	}
}

// Saved edits hold the numbers, so the table never changes.
func TestMaterialsKeepTheirNumbers(t *testing.T) {
	hash, n, seen := crc32.NewIEEE(), 0, map[string]bool{}
	for line := range strings.Lines(materialsText) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		n++
		fmt.Fprintln(hash, fields[1], Material(fields[1]))
		for _, name := range fields[1:] {
			if seen[name] {
				t.Errorf("%s is listed twice", name)
			}
			seen[name] = true
		}
	}
	if got := hash.Sum32(); got != 0x4ab4ecaa {
		t.Errorf("the %d materials hash to %#x", n, got)
	}
}

func TestEveryNumberedBlockHasAMaterial(t *testing.T) {
	if n := len(strings.Fields(numberedNames)); n != 256 {
		t.Fatalf("%d names", n)
	}
	for id, variants := range numberedMaterials() {
		for data, v := range variants {
			if unused := id == 253 || id == 254; (v == unknownBlock) != unused || (v == 0) != (id == 0) {
				t.Errorf("block %d:%d is material %d", id, data, v)
			}
		}
	}
}
