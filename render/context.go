package render

import (
	"errors"
	"fmt"
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"
)

func checkContext() error {
	if err := gl.Init(); err != nil {
		return fmt.Errorf("no OpenGL 4.1: the driver lacks %w", err)
	}
	version := gl.GetString(gl.VERSION)
	if version == nil {
		return errors.New("no OpenGL context is current on this thread; make one current, on a locked thread, before render.New")
	}
	if major, minor := integer(gl.MAJOR_VERSION), integer(gl.MINOR_VERSION); major*10+minor < 41 {
		return fmt.Errorf("no OpenGL 4.1: the context is %s; ask for a 4.1 core one", gl.GoStr(version))
	}
	return nil
}

func integer(name uint32) int32 {
	var v int32
	gl.GetIntegerv(name, &v)
	return v
}

func viewport() image.Rectangle {
	var v [4]int32
	gl.GetIntegerv(gl.VIEWPORT, &v[0])
	return image.Rect(int(v[0]), int(v[1]), int(v[0]+v[2]), int(v[1]+v[3]))
}

func setViewport(r image.Rectangle) {
	gl.Viewport(int32(r.Min.X), int32(r.Min.Y), int32(r.Dx()), int32(r.Dy()))
}

// target is where the caller draws and reads.
type target struct {
	draw, read int32
	viewport   image.Rectangle
}

func currentTarget() target {
	return target{integer(gl.DRAW_FRAMEBUFFER_BINDING), integer(gl.READ_FRAMEBUFFER_BINDING), viewport()}
}

func (t target) restore() {
	gl.BindFramebuffer(gl.DRAW_FRAMEBUFFER, uint32(t.draw))
	gl.BindFramebuffer(gl.READ_FRAMEBUFFER, uint32(t.read))
	setViewport(t.viewport)
}

// resetPixelStore undoes whatever the caller has set that would make GL misread Go's memory.
func resetPixelStore() {
	gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, 0)
	gl.BindBuffer(gl.PIXEL_PACK_BUFFER, 0)
	gl.PixelStorei(gl.UNPACK_ALIGNMENT, 4)
	gl.PixelStorei(gl.PACK_ALIGNMENT, 4)
	for _, name := range [...]uint32{
		gl.UNPACK_ROW_LENGTH, gl.UNPACK_IMAGE_HEIGHT, gl.UNPACK_SKIP_PIXELS, gl.UNPACK_SKIP_ROWS, gl.UNPACK_SKIP_IMAGES,
		gl.PACK_ROW_LENGTH, gl.PACK_SKIP_PIXELS, gl.PACK_SKIP_ROWS,
	} {
		gl.PixelStorei(name, 0)
	}
}

// outOfMemory empties GL's list of errors and reports whether that was among them.
func outOfMemory() (found bool) {
	for range 8 { // a lost context reports errors for ever
		switch gl.GetError() {
		case gl.NO_ERROR:
			return found
		case gl.OUT_OF_MEMORY:
			found = true
		}
	}
	return found
}

// newTexture makes a texture without mipmaps and binds it to a unit.
func newTexture(unit, kind uint32, filter int32) (id uint32) {
	gl.GenTextures(1, &id)
	bindTexture(unit, kind, id)
	gl.TexParameteri(kind, gl.TEXTURE_MIN_FILTER, filter)
	gl.TexParameteri(kind, gl.TEXTURE_MAG_FILTER, filter)
	gl.TexParameteri(kind, gl.TEXTURE_MAX_LEVEL, 0)
	gl.TexParameteri(kind, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE)
	gl.TexParameteri(kind, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE)
	return id
}

func bindTexture(unit, kind, id uint32) {
	gl.ActiveTexture(gl.TEXTURE0 + unit)
	gl.BindTexture(kind, id)
	gl.BindSampler(unit, 0) // a caller's filtering would make integer textures read as zero
}
