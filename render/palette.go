package render

import (
	"math"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const paletteSide = 256

// palette is a texture with a texel for each material.
type palette struct {
	id         uint32
	materialOf func(voxel.Voxel) voxel.Material
}

// texel is a material as surface.glsl reads it. From the lowest bits up, the first
// word has a byte each for red, green, blue and emission. The second has 15 bits of
// fade, a bit for liquid, and a byte each for the width and the height in 128ths.
// The zero texel is invisible.
type texel [2]uint32

func (p *palette) open(materialOf func(voxel.Voxel) voxel.Material) {
	p.materialOf = materialOf
	p.id = newTexture(paletteUnit, gl.TEXTURE_2D, gl.NEAREST)
	gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RG32UI, paletteSide, paletteSide, 0, gl.RG_INTEGER, gl.UNSIGNED_INT, nil)
	p.put(0, texel{})
}

// learn asks for a material, uploads it and returns its kind.
func (p *palette) learn(v voxel.Voxel) atlas.Kind {
	t, kind := pack(p.materialOf(v))
	p.put(v, t)
	return kind
}

func (p *palette) put(v voxel.Voxel, t texel) {
	bindTexture(paletteUnit, gl.TEXTURE_2D, p.id)
	gl.TexSubImage2D(gl.TEXTURE_2D, 0, int32(v%paletteSide), int32(v/paletteSide), 1, 1, gl.RG_INTEGER, gl.UNSIGNED_INT, unsafe.Pointer(&t))
}

func pack(m voxel.Material) (texel, atlas.Kind) {
	const whole, liquidBit = 128, 1 << 15
	width, height := uint32(whole), uint32(whole)
	if m.Shape != (voxel.Shape{}) {
		width, height = steps(m.Shape.Width, whole), steps(m.Shape.Height, whole)
	}
	if m.Invisible || width == 0 || height == 0 {
		return texel{}, atlas.Invisible
	}
	fade := fadeOf(m.Transparency)
	t := texel{
		uint32(m.Color.R) | uint32(m.Color.G)<<8 | uint32(m.Color.B)<<16 | steps(m.Emission, 255)<<24,
		fade | width<<16 | height<<24,
	}
	switch {
	case width < whole || height < whole:
		return t, atlas.Partial
	case fade == 0:
		return t, atlas.Opaque
	case m.Liquid:
		t[1] |= liquidBit
		return t, atlas.Liquid
	}
	return t, atlas.Partial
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
