//go:build !js

package gpu

import (
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"
)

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

// resetPipeline undoes whatever the caller has set that would keep a fragment from its pixel, or change it on the way.
func resetPipeline() {
	for _, feature := range [...]uint32{
		gl.BLEND, gl.COLOR_LOGIC_OP, gl.CULL_FACE, gl.DEPTH_TEST, gl.STENCIL_TEST, gl.SCISSOR_TEST, gl.RASTERIZER_DISCARD,
		gl.POLYGON_OFFSET_FILL, gl.POLYGON_SMOOTH, gl.SAMPLE_COVERAGE, gl.SAMPLE_MASK,
	} {
		gl.Disable(feature)
	}
	const clipDistances = 8
	for i := range uint32(clipDistances) {
		gl.Disable(gl.CLIP_DISTANCE0 + i)
	}
	gl.PolygonMode(gl.FRONT_AND_BACK, gl.FILL)
	gl.ColorMask(true, true, true, true)
}

// depthState is the caller's depth function and mask.
type depthState struct {
	function uint32
	mask     bool
}

// useDepth turns the depth test on, without which GL writes no depth either.
func useDepth(use DepthUse) depthState {
	was := depthState{uint32(integer(gl.DEPTH_FUNC)), integer(gl.DEPTH_WRITEMASK) != 0}
	gl.Enable(gl.DEPTH_TEST)
	gl.DepthFunc([...]uint32{OverwriteDepth: gl.ALWAYS, TestDepth: gl.LESS}[use])
	gl.DepthMask(true)
	return was
}

func (s depthState) restore() {
	gl.Disable(gl.DEPTH_TEST)
	gl.DepthFunc(s.function)
	gl.DepthMask(s.mask)
}

// resetPixelStore undoes whatever the caller has set that would make GL misread Go's memory.
func resetPixelStore() {
	gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, 0)
	gl.BindBuffer(gl.PIXEL_PACK_BUFFER, 0)
	gl.PixelStorei(gl.PACK_ALIGNMENT, 4)
	for _, name := range [...]uint32{gl.PACK_ROW_LENGTH, gl.PACK_SKIP_PIXELS, gl.PACK_SKIP_ROWS} {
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
