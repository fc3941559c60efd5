package anvil

import (
	"fmt"
	"image/color"
	"slices"
	"strings"
	"sync"

	_ "embed" // for the table of materials

	"github.com/chunkstream/chunkstream/world/voxel"
)

//go:embed materials.txt
var materialsText string

//go:embed later.txt
var laterText string

// unknownBlock is the table's first material.
const unknownBlock voxel.Voxel = 1

type materialTable struct {
	colors []color.RGBA
	byName map[string]voxel.Voxel
}

// materials has the plain numbers, and allMaterials those and the later ones.
var (
	materials    = sync.OnceValue(func() materialTable { return readMaterials(materialsText) })
	allMaterials = sync.OnceValue(func() materialTable { return readMaterials(materialsText + laterText) })
)

func readMaterials(text string) materialTable {
	t := materialTable{colors: []color.RGBA{{}}, byName: map[string]voxel.Voxel{}}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		c := color.RGBA{A: 255}
		if _, err := fmt.Sscanf(fields[0], "%02x%02x%02x", &c.R, &c.G, &c.B); err != nil {
			panic("anvil: a table of materials has the line " + line)
		}
		for _, name := range fields[1:] {
			t.byName[name] = voxel.Voxel(len(t.colors))
		}
		t.colors = append(t.colors, c)
	}
	return t
}

// Color returns the colour of a material: a rough match for its blocks, or grey.
func (w *World) Color(v voxel.Voxel) color.RGBA {
	if w.detailed {
		return w.Material(v).Color
	}
	return materials().color(v)
}

func (t materialTable) color(v voxel.Voxel) color.RGBA {
	if int(v) >= len(t.colors) {
		v = unknownBlock
	}
	return t.colors[v]
}

// Material returns the voxel for a block's name, such as "minecraft:stone" or
// "stone". It is 0 for air. Blocks of one substance share a material, as oak planks
// and oak stairs do. A new or modded block is matched by the words in its name,
// and those that match nothing share one grey material.
//
// The result depends on the name alone. It is safe for concurrent use.
func Material(name string) voxel.Voxel { return materials().match(name) }

func (t materialTable) match(name string) voxel.Voxel {
	name = strings.TrimPrefix(name, "minecraft:")
	if name == "air" || name == "cave_air" || name == "void_air" {
		return 0
	}
	name = name[strings.LastIndexByte(name, ':')+1:]
	byName := t.byName
	if v, ok := byName[name]; ok {
		return v
	}
	words := substance(name)
	// The longest known phrase wins, and of two the earlier: red_stained_glass is red.
	const longestPhrase = 3
	for n := min(len(words), longestPhrase); n > 0; n-- {
		if last := words[len(words)-1]; n == 1 && slices.Contains(decisiveNouns, last) {
			return byName[last]
		}
		for i := range len(words) - n + 1 {
			if v, ok := byName[strings.Join(words[i:i+n], "_")]; ok {
				return v
			}
		}
	}
	return unknownBlock
}

var (
	// finishes are words that do not change what a block is made of.
	finishes = []string{"block", "chiseled", "cracked", "cut", "infested", "polished", "smooth", "wall", "waxed"}
	// decisiveNouns outweigh the words before them: red_maple_leaves are leaves.
	decisiveNouns = []string{"leaves", "log", "ore", "sapling"}
)

// substance returns the words of a name that tell what the block is made of.
func substance(name string) []string {
	words := slices.DeleteFunc(strings.Split(name, "_"), func(w string) bool { return slices.Contains(finishes, w) })
	switch {
	case len(words) > 2 && words[0] == "stripped":
		return append(words[1:len(words)-1], "planks")
	case slices.Contains(words, "dead") && slices.Contains(words, "coral"):
		return []string{"dead_coral"}
	}
	return words
}
