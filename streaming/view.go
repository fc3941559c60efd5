package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// View is where a loader looks. The zero View looks nowhere, so its chunks load closest first.
type View struct {
	// Forward is the direction of view, of any length.
	Forward Vec3
	// Up is the direction of the top of the screen. Zero means +Y.
	Up Vec3
	// FOV is the vertical field of view in degrees, below 180. Zero means no frustum.
	FOV float64
	// Aspect is the screen's width divided by its height. Zero means 1.
	Aspect float64
}

func (v View) check() error {
	switch {
	case !v.Forward.finite() || !v.Up.finite():
		return fmt.Errorf("%w: view directions %v and %v must be finite", ErrInvalid, v.Forward, v.Up)
	case !(v.FOV >= 0 && v.FOV < 180):
		return fmt.Errorf("%w: field of view %v must be from 0 to below 180 degrees", ErrInvalid, v.FOV)
	case !space.Finite(v.Aspect) || v.Aspect < 0:
		return fmt.Errorf("%w: aspect %v must be finite and not negative", ErrInvalid, v.Aspect)
	}
	return nil
}

func (v View) inner() rank.View {
	return rank.View{Forward: space.Vec(v.Forward), Up: space.Vec(v.Up), FOV: v.FOV, Aspect: v.Aspect}
}
