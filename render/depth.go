package render

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// DepthRange has the near and far planes with which [camera.Camera.ViewProjection]
// places meshes. With the zero DepthRange no depth is written.
//
// The depth of a pixel is that of the first opaque surface, so a mesh shows through
// water and glass. The sky and all beyond Far get depth 1. The planes clip no voxel.
type DepthRange struct{ Near, Far float64 }

// boxDepth is the range with which boxes are drawn if the options have none.
var boxDepth = DepthRange{Near: 0.05, Far: math.Inf(1)}

func (d DepthRange) on() bool { return d != DepthRange{} }

func (d DepthRange) check() error {
	if !d.on() || (d.Near > 0 && d.Near < d.Far && d.Near < math.MaxFloat32) {
		return nil
	}
	return fmt.Errorf("%w: the depth range from %v to %v must have 0 < Near < Far", streaming.ErrInvalid, d.Near, d.Far)
}
