package render

import (
	"fmt"
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"
)

// canvas is a framebuffer off the screen. The zero canvas is ready to use.
type canvas struct {
	framebuffer, texture uint32
	depths               uint32 // a texture, or 0 without a depth buffer
	size                 image.Point
}

// bind makes the canvas the framebuffer to draw to and read from, at the given size.
func (c *canvas) bind(size image.Point, depth bool) error {
	if size == c.size && depth == (c.depths != 0) {
		gl.BindFramebuffer(gl.FRAMEBUFFER, c.framebuffer)
		return nil
	}
	if most := int(integer(gl.MAX_TEXTURE_SIZE)); size.X > most || size.Y > most {
		return fmt.Errorf("%w: a picture of %dx%d passes the device's %d a side; use a smaller size or scale", ErrTooLarge, size.X, size.Y, most)
	}
	c.close()
	resetPixelStore()
	c.texture = newTexture(0, gl.TEXTURE_2D, gl.LINEAR)
	gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, int32(size.X), int32(size.Y), 0, gl.RGBA, gl.UNSIGNED_BYTE, nil)
	gl.GenFramebuffers(1, &c.framebuffer)
	gl.BindFramebuffer(gl.FRAMEBUFFER, c.framebuffer)
	gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, c.texture, 0)
	if depth {
		c.depths = newTexture(0, gl.TEXTURE_2D, gl.NEAREST)
		gl.TexImage2D(gl.TEXTURE_2D, 0, gl.DEPTH_COMPONENT32F, int32(size.X), int32(size.Y), 0, gl.DEPTH_COMPONENT, gl.FLOAT, nil)
		gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, c.depths, 0)
	}
	if outOfMemory() || gl.CheckFramebufferStatus(gl.FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE {
		c.close()
		return fmt.Errorf("%w: no graphics memory for a picture of %dx%d; use a smaller size or scale", ErrTooLarge, size.X, size.Y)
	}
	c.size = size
	return nil
}

// read returns the picture of a bound canvas.
func (c *canvas) read() *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: c.size})
	gl.ReadPixels(0, 0, int32(c.size.X), int32(c.size.Y), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(img.Pix))
	// GL's first row is the bottom one.
	spare := make([]byte, img.Stride)
	for top, bottom := 0, c.size.Y-1; top < bottom; top, bottom = top+1, bottom-1 {
		a, b := img.Pix[top*img.Stride:][:img.Stride], img.Pix[bottom*img.Stride:][:img.Stride]
		copy(spare, a)
		copy(a, b)
		copy(b, spare)
	}
	return img
}

func (c *canvas) close() {
	gl.DeleteFramebuffers(1, &c.framebuffer)
	gl.DeleteTextures(1, &c.texture)
	gl.DeleteTextures(1, &c.depths)
	*c = canvas{}
}
