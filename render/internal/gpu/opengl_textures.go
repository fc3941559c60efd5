//go:build !js

package gpu

import (
	"image"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"
)

const wordSize = 4

type glTexture struct{ kind, id uint32 }

func newGLTexture(kind uint32) *glTexture {
	t := &glTexture{kind: kind}
	gl.GenTextures(1, &t.id)
	t.bind(0)
	return t
}

func (t *glTexture) bind(unit int) {
	gl.ActiveTexture(gl.TEXTURE0 + uint32(unit))
	gl.BindTexture(t.kind, t.id)
	gl.BindSampler(uint32(unit), 0) // a caller's filtering would make integer textures read as zero
}

func (t *glTexture) delete() { gl.DeleteTextures(1, &t.id) }

// glWords is a buffer texture, which is cheaper to address than any other.
type glWords struct {
	*glTexture
	buffer uint32
}

func (d *openGL) NewWords(n int) (Words, error) {
	// Mesa's software rasteriser compiles a shader anew, for a third of a second,
	// whenever the size of a texture changes between a power of two and another number.
	n = max(n, 3) | 1
	w := new(glWords)
	gl.GenBuffers(1, &w.buffer)
	gl.BindBuffer(gl.TEXTURE_BUFFER, w.buffer)
	gl.BufferData(gl.TEXTURE_BUFFER, n*wordSize, nil, gl.DYNAMIC_DRAW)
	if outOfMemory() {
		gl.DeleteBuffers(1, &w.buffer)
		return nil, ErrNoMemory
	}
	w.glTexture = newGLTexture(gl.TEXTURE_BUFFER)
	gl.TexBuffer(gl.TEXTURE_BUFFER, gl.R32UI, w.buffer)
	return w, nil
}

func (w *glWords) Put(at int, words []uint32) {
	gl.BindBuffer(gl.TEXTURE_BUFFER, w.buffer)
	gl.BufferSubData(gl.TEXTURE_BUFFER, at*wordSize, len(words)*wordSize, unsafe.Pointer(unsafe.SliceData(words)))
}

func (w *glWords) Close() {
	w.delete()
	gl.DeleteBuffers(1, &w.buffer)
}

type glCanvas struct {
	framebuffer    uint32
	colors, depths *glTexture // the same without a depth buffer
	size           image.Point
}

func (d *openGL) NewCanvas(size image.Point, depth bool) (Canvas, error) {
	defer currentTarget().restore()
	resetPixelStore()
	c := &glCanvas{size: size}
	gl.GenFramebuffers(1, &c.framebuffer)
	gl.BindFramebuffer(gl.FRAMEBUFFER, c.framebuffer)
	c.colors = c.attach(gl.COLOR_ATTACHMENT0, gl.LINEAR, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE)
	c.depths = c.colors
	if depth {
		c.depths = c.attach(gl.DEPTH_ATTACHMENT, gl.NEAREST, gl.DEPTH_COMPONENT32F, gl.DEPTH_COMPONENT, gl.FLOAT)
	}
	if outOfMemory() || gl.CheckFramebufferStatus(gl.FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE {
		c.Close()
		return nil, ErrNoMemory
	}
	return c, nil
}

func (c *glCanvas) attach(attachment uint32, filter, internal int32, format, kind uint32) *glTexture {
	t := newGLTexture(gl.TEXTURE_2D)
	gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter)
	gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter)
	gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAX_LEVEL, 0)
	gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE)
	gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE)
	gl.TexImage2D(gl.TEXTURE_2D, 0, internal, int32(c.size.X), int32(c.size.Y), 0, format, kind, nil)
	gl.FramebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, t.id, 0)
	return t
}

func (c *glCanvas) Textures() (colors, depths Texture) { return c.colors, c.depths }

func (c *glCanvas) Read() *image.RGBA {
	defer currentTarget().restore()
	resetPixelStore()
	gl.BindFramebuffer(gl.READ_FRAMEBUFFER, c.framebuffer)
	img := image.NewRGBA(image.Rectangle{Max: c.size})
	gl.ReadPixels(0, 0, int32(c.size.X), int32(c.size.Y), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(img.Pix))
	flipRows(img)
	return img
}

func (c *glCanvas) Close() {
	gl.DeleteFramebuffers(1, &c.framebuffer)
	if c.depths != c.colors {
		c.depths.delete()
	}
	c.colors.delete()
}
