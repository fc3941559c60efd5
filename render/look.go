package render

import (
	"math"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// describe returns a material's kind, and its look as surface.glsl reads it. From the lowest bits up,
// the first word has a byte each for red, green, blue and emission. The second has 15 bits of fade, a
// bit for liquid, and a byte each for the width and the height in 128ths. The zero look is invisible.
func describe(m voxel.Material) (atlas.Kind, atlas.Look) {
	const whole, liquidBit = 128, 1 << 15
	width, height := uint32(whole), uint32(whole)
	if m.Shape != (voxel.Shape{}) {
		width, height = steps(m.Shape.Width, whole), steps(m.Shape.Height, whole)
	}
	if m.Invisible || width == 0 || height == 0 {
		return atlas.Invisible, atlas.Look{}
	}
	fade := fadeOf(m.Transparency)
	look := atlas.Look{
		uint32(m.Color.R) | uint32(m.Color.G)<<8 | uint32(m.Color.B)<<16 | steps(m.Emission, 255)<<24,
		fade | width<<16 | height<<24,
	}
	switch {
	case width < whole || height < whole:
		return atlas.Partial, look
	case fade == 0:
		return atlas.Opaque, look
	case m.Liquid:
		look[1] |= liquidBit
		return atlas.Liquid, look
	}
	return atlas.Partial, look
}

// fadeOf returns how many times one voxel halves the light, as the top half of a float32. It is 0 for an opaque one.
func fadeOf(transparency float32) uint32 {
	if transparency > 0 {
		halvings := float32(-math.Log2(float64(min(transparency, 0.9999))))
		return (math.Float32bits(halvings) + 1<<15) >> 16
	}
	return 0
}

// steps rounds a share from 0 to 1 to one of n steps. NaN counts as 0.
func steps(share float32, n float64) uint32 {
	if share > 0 {
		return uint32(math.Round(float64(min(share, 1)) * n))
	}
	return 0
}
