//go:build !js

package render

import (
	"image"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
)

func integer(name uint32) (v int32) {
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

// screen is a framebuffer of the caller's.
type screen struct {
	framebuffer uint32
	size        image.Point
}

// useScreen binds a new framebuffer with a depth buffer until the test ends.
func useScreen(t testing.TB, size image.Point) screen {
	s, before, area := screen{size: size}, integer(gl.FRAMEBUFFER_BINDING), viewport()
	gl.GenFramebuffers(1, &s.framebuffer)
	gl.BindFramebuffer(gl.FRAMEBUFFER, s.framebuffer)
	var buffers [2]uint32
	gl.GenRenderbuffers(2, &buffers[0])
	for i, kind := range [2][2]uint32{{gl.RGBA8, gl.COLOR_ATTACHMENT0}, {gl.DEPTH_COMPONENT32F, gl.DEPTH_ATTACHMENT}} {
		gl.BindRenderbuffer(gl.RENDERBUFFER, buffers[i])
		gl.RenderbufferStorage(gl.RENDERBUFFER, kind[0], int32(size.X), int32(size.Y))
		gl.FramebufferRenderbuffer(gl.FRAMEBUFFER, kind[1], gl.RENDERBUFFER, buffers[i])
	}
	setViewport(image.Rectangle{Max: size})
	t.Cleanup(func() {
		gl.BindFramebuffer(gl.FRAMEBUFFER, uint32(before))
		setViewport(area)
		gl.DeleteFramebuffers(1, &s.framebuffer)
		gl.DeleteRenderbuffers(2, &buffers[0])
	})
	return s
}

func (screen) dropDepth() {
	gl.FramebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.RENDERBUFFER, 0)
}

func (s screen) read() *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: s.size})
	gl.ReadPixels(0, 0, int32(s.size.X), int32(s.size.Y), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(img.Pix))
	rows := slices.Collect(slices.Chunk(img.Pix, img.Stride))
	slices.Reverse(rows)
	img.Pix = slices.Concat(rows...)
	return img
}

func mustDraw(t testing.TB, r *Renderer, cam camera.Camera, grid streaming.GridInfo) {
	t.Helper()
	if err := r.Draw(cam, grid); err != nil {
		t.Fatal(err)
	}
	gl.Finish()
}
