package render

import (
	"fmt"
	"math"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/streaming"
)

// DepthRange has the near and far planes with which [camera.Camera.ViewProjection]
// places meshes. With the zero DepthRange no depth is written.
//
// The depth of a pixel is that of the first opaque surface, so a mesh shows through
// water and glass. The sky and all beyond Far get depth 1. The planes clip no voxel.
type DepthRange struct{ Near, Far float64 }

func (d DepthRange) on() bool { return d != DepthRange{} }

func (d DepthRange) check() error {
	if !d.on() || (d.Near > 0 && d.Near < d.Far && d.Near < math.MaxFloat32) {
		return nil
	}
	return fmt.Errorf("%w: the depth range from %v to %v must have 0 < Near < Far", streaming.ErrInvalid, d.Near, d.Far)
}

func hasDepthBuffer() bool {
	attachment, kind := uint32(gl.DEPTH_ATTACHMENT), int32(gl.NONE)
	if integer(gl.DRAW_FRAMEBUFFER_BINDING) == 0 {
		attachment = gl.DEPTH
	}
	gl.GetFramebufferAttachmentParameteriv(gl.DRAW_FRAMEBUFFER, attachment, gl.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &kind)
	return kind != gl.NONE
}

// depthState is the caller's depth function and mask.
type depthState struct {
	function uint32
	mask     bool
}

// overwriteDepth has every fragment write its depth. GL writes none unless the test is on.
func overwriteDepth() depthState {
	was := depthState{uint32(integer(gl.DEPTH_FUNC)), integer(gl.DEPTH_WRITEMASK) != 0}
	gl.Enable(gl.DEPTH_TEST)
	gl.DepthFunc(gl.ALWAYS)
	gl.DepthMask(true)
	return was
}

func (s depthState) restore() {
	gl.Disable(gl.DEPTH_TEST)
	gl.DepthFunc(s.function)
	gl.DepthMask(s.mask)
}
