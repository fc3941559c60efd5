package terrain

import (
	"image/color"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// A material is a kind plus one of its shades. Saved edits hold these numbers:
// append kinds, and never reorder them.
const (
	stone voxel.Voxel = 1 + iota*shades
	dirt
	grass
	sand
	water
	snow
	rock
	wood
	leaves
	needles
	autumn

	shades = 16
)

// tints holds the first and last shade of each kind.
var tints = [...][2]color.RGBA{
	stone / shades:   {{122, 120, 118, 255}, {150, 147, 142, 255}},
	dirt / shades:    {{112, 82, 56, 255}, {138, 106, 72, 255}},
	grass / shades:   {{66, 128, 52, 255}, {146, 168, 76, 255}},
	sand / shades:    {{206, 188, 136, 255}, {232, 218, 170, 255}},
	water / shades:   {{92, 184, 196, 255}, {26, 80, 150, 255}},
	snow / shades:    {{226, 233, 243, 255}, {250, 252, 255, 255}},
	rock / shades:    {{108, 108, 116, 255}, {172, 160, 142, 255}},
	wood / shades:    {{84, 60, 38, 255}, {116, 86, 54, 255}},
	leaves / shades:  {{40, 100, 38, 255}, {98, 152, 52, 255}},
	needles / shades: {{24, 70, 46, 255}, {52, 106, 62, 255}},
	autumn / shades:  {{184, 78, 34, 255}, {226, 176, 56, 255}},
}

// Color returns the colour of a material. One that the terrain does not use is grey.
func (*World) Color(v voxel.Voxel) color.RGBA {
	if v == 0 {
		return color.RGBA{}
	}
	kind, n := int(v-1)/shades, int(v-1)%shades
	if kind >= len(tints) {
		return color.RGBA{160, 160, 160, 255}
	}
	mix := func(a, b uint8) uint8 { return uint8((int(a)*(shades-1-n) + int(b)*n) / (shades - 1)) }
	a, b := tints[kind][0], tints[kind][1]
	return color.RGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 255}
}

// Material describes a material. Water is a translucent liquid, and all else an opaque cube.
func (w *World) Material(v voxel.Voxel) voxel.Material {
	m := voxel.Material{Color: w.Color(v)}
	if v >= water && v < water+shades {
		m.Transparency, m.Liquid = 0.8, true
	}
	return m
}

// shade picks the shade of a kind for t from -one to one.
func shade(kind voxel.Voxel, t fixed) voxel.Voxel {
	return kind + voxel.Voxel(min(max((t+one)*shades/(2*one), 0), shades-1))
}
