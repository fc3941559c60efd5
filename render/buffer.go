package render

import (
	"fmt"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"
)

const wordSize = 4

// wordBuffer is a growing array of 32-bit words that a shader reads as a buffer
// texture. Rays read two at every step, and these are cheaper to address than 3D textures.
type wordBuffer struct {
	unit, texture, buffer uint32
	words                 int
}

// reserve makes room for n words. A buffer that grows loses what it held, unless that fails.
func (b *wordBuffer) reserve(n int) error {
	if n <= b.words {
		return nil
	}
	n = int(odd(n))
	if most := int(integer(gl.MAX_TEXTURE_BUFFER_SIZE)); n > most {
		return fmt.Errorf("%w: the view needs a buffer of %d texels and the device allows %d; use a smaller radius", ErrTooLarge, n, most)
	}
	var grown uint32
	gl.GenBuffers(1, &grown)
	gl.BindBuffer(gl.TEXTURE_BUFFER, grown)
	gl.BufferData(gl.TEXTURE_BUFFER, n*wordSize, nil, gl.DYNAMIC_DRAW)
	if outOfMemory() {
		gl.DeleteBuffers(1, &grown)
		return errNoMemory
	}
	b.close()
	b.buffer, b.words = grown, n
	gl.GenTextures(1, &b.texture)
	b.bind()
	gl.TexBuffer(gl.TEXTURE_BUFFER, gl.R32UI, grown)
	return nil
}

// put writes words from a place on, within what is reserved.
func (b *wordBuffer) put(at int, words []uint32) {
	gl.BindBuffer(gl.TEXTURE_BUFFER, b.buffer)
	gl.BufferSubData(gl.TEXTURE_BUFFER, at*wordSize, len(words)*wordSize, unsafe.Pointer(&words[0]))
}

func (b *wordBuffer) bind() { bindTexture(b.unit, gl.TEXTURE_BUFFER, b.texture) }

func (b *wordBuffer) close() {
	gl.DeleteTextures(1, &b.texture)
	gl.DeleteBuffers(1, &b.buffer)
}
