package render

import (
	"image/color"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/world/voxel"
)

const paletteSide = 256

// palette is a texture with a texel for each material. It asks only for materials
// that have been loaded, since a world may not know the others yet.
type palette struct {
	id      uint32
	colorOf func(voxel.Voxel) color.RGBA
	known   [paletteSide * paletteSide]bool
}

func (p *palette) open(colorOf func(voxel.Voxel) color.RGBA) {
	p.colorOf, p.known[0] = colorOf, true
	p.id = newTexture(paletteUnit, gl.TEXTURE_2D, gl.NEAREST)
	gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, paletteSide, paletteSide, 0, gl.RGBA, gl.UNSIGNED_BYTE, nil)
}

func (p *palette) learn(voxels []voxel.Voxel) {
	for _, v := range voxels {
		if !p.known[v] {
			p.add(v)
		}
	}
}

func (p *palette) add(v voxel.Voxel) {
	if p.known[v] {
		return
	}
	c := p.colorOf(v)
	p.known[v] = true
	bindTexture(paletteUnit, gl.TEXTURE_2D, p.id)
	gl.TexSubImage2D(gl.TEXTURE_2D, 0, int32(v%paletteSide), int32(v/paletteSide), 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, unsafe.Pointer(&c))
}
