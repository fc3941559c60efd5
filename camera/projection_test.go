package camera

import (
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestViewProjectionPutsAPointOfARayAtThatRaysPixel(t *testing.T) {
	t.Parallel()
	const aspect, near = 1.6, 0.25
	for _, cam := range []Camera{{}, {Pos: streaming.Vec3{X: 30, Y: -4, Z: 9}, Yaw: 130, Pitch: -35, FOV: 95}, {Pitch: 90, Yaw: 10}} {
		for _, far := range []float64{400, math.Inf(1)} {
			m := cam.ViewProjection(aspect, near, far)
			// Each is a place on the screen, a distance ahead, and the depth that it must get.
			for _, want := range [][4]float64{{0, 0, near, -1}, {1, -1, min(far, 1e9), 1}, {-0.3, 0.8, 2 / (1/near + 1/far), 0}} {
				ray := cam.Ray(want[0], want[1], aspect)
				p := cam.Pos.Add(ray.Scale(want[2] / ray.Dot(cam.Forward())))
				var clip [4]float64
				for row := range clip {
					clip[row] = float64(m[row])*p.X + float64(m[4+row])*p.Y + float64(m[8+row])*p.Z + float64(m[12+row])
				}
				x, y, z := clip[0]/clip[3], clip[1]/clip[3], clip[2]/clip[3]
				if same := max(math.Abs(x-want[0]), math.Abs(y-want[1]), math.Abs(z-want[3])) < 1e-4; !same || clip[3] <= 0 {
					t.Errorf("%+v with far %v puts %v at (%v, %v, %v); want %v", cam, far, p, x, y, z, want)
				}
			}
		}
	}
}
