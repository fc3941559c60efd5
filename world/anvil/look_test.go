package anvil

import (
	"fmt"
	"hash/crc32"
	"image/color"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/level/block"

	"github.com/chunkstream/chunkstream/world/voxel"
)

func traits(m voxel.Material) string {
	var words []string
	for word, has := range map[string]bool{
		"translucent": m.Transparency > 0, "glowing": m.Emission > 0, "invisible": m.Invisible,
		"liquid": m.Liquid, "small": m.Shape != voxel.Shape{},
	} {
		if has {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestBlocksLookAsTheyDoInTheGame(t *testing.T) {
	t.Parallel()
	for want, names := range map[string]string{
		"":                   "stone grass_block red_wool command_block structure_block snow packed_ice bamboo_block red_mushroom_block mod:rose_quartz light_blue_wool oak_leaves",
		"translucent":        "glass glass_pane red_stained_glass light_blue_stained_glass_pane ice",
		"liquid translucent": "water bubble_column kelp_plant seagrass",
		"glowing liquid":     "lava",
		"glowing":            "glowstone sea_lantern jack_o_lantern",
		"glowing small":      "torch wall_torch soul_torch redstone_wall_torch lantern fire",
		"invisible":          "barrier",
		"invisible small":    "light structure_void",
		"small":              "grass short_grass tall_grass fern dead_bush poppy blue_orchid red_tulip lily_of_the_valley oak_sapling potted_cactus wheat rail white_carpet",
	} {
		for name := range strings.FieldsSeq(names) {
			plain := open(t, write(t, regions("region", map[xz]record{{}: zipped(modern(filled(0, name)))})))
			w := plain.Detailed()
			wantBlock(t, plain, 0, 0, 0, name)
			v := must(tryBlock(t, w, 0, 0, 0))
			if m := w.Material(v); traits(m) != want || v != DetailedMaterial(name) || m.Color != plain.Color(Material(name)) {
				t.Errorf("%s is material %d: %+v, want %q", name, v, m, want)
			}
		}
	}
}

func TestLaterBlocksHaveTheirColoursInTheDetailedWorldAndKeepTheirPlainNumbers(t *testing.T) {
	t.Parallel()
	red := func(c color.RGBA) bool { return c.R/2 > c.G && c.R/2 > c.B }
	yellow := func(c color.RGBA) bool { return c.G/2 > c.B && c.R >= c.G && c.R-c.G < 48 }
	for name, c := range map[string]struct {
		plain     string
		detailed  voxel.Voxel // saved edits hold it
		plausible func(color.RGBA) bool
	}{
		"sulfur":               {"unknown", 1225, yellow},
		"potent_sulfur":        {"unknown", 1225, yellow},
		"sulfur_brick_stairs":  {"bricks", 1225, yellow},
		"polished_cinnabar":    {"unknown", 1226, red},
		"red_poplar_leaves":    {"leaves", 1227, red},
		"orange_poplar_leaves": {"leaves", 1228, func(c color.RGBA) bool { return c.R > c.G && !red(c) && !yellow(c) }},
		"yellow_poplar_leaves": {"leaves", 1229, yellow},
	} {
		plain := open(t, write(t, regions("region", map[xz]record{{}: zipped(modern(filled(0, "minecraft:"+name)))})))
		wantBlock(t, plain, 0, 0, 0, c.plain)
		w := plain.Detailed()
		v := must(tryBlock(t, w, 0, 0, 0))
		if v != c.detailed || !c.plausible(w.Color(v)) || traits(w.Material(v)) != "" || w.Color(v&plainMask) != w.Color(unknownBlock) {
			t.Errorf("%s is material %d: %+v", name, v, w.Material(v))
		}
	}
}

// Saved edits hold the numbers.
func TestEveryBlockKeepsItsNumbers(t *testing.T) {
	t.Parallel()
	plain, detailed := crc32.NewIEEE(), crc32.NewIEEE()
	for _, name := range slices.Sorted(maps.Keys(block.FromID)) {
		fmt.Fprintln(plain, name, Material(name))
		fmt.Fprintln(detailed, name, DetailedMaterial(name))
	}
	if plain.Sum32() != 0xfb7c3a4d || detailed.Sum32() != 0x7c74048d {
		t.Errorf("the materials hash to %#x, and the detailed ones to %#x", plain.Sum32(), detailed.Sum32())
	}
}
