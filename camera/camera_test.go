package camera_test

import (
	"errors"
	"math"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
)

type vec = streaming.Vec3

func near(a, b vec) bool { return a.Sub(b).Len() < 1e-9 }

func TestAxesFollowYawAndPitch(t *testing.T) {
	for _, c := range []struct {
		yaw, pitch         float64
		forward, right, up vec
	}{
		{0, 0, vec{Z: -1}, vec{X: 1}, vec{Y: 1}},
		{90, 0, vec{X: 1}, vec{Z: 1}, vec{Y: 1}},
		{0, -90, vec{Y: -1}, vec{X: 1}, vec{Z: -1}},
	} {
		cam := camera.Camera{Yaw: c.yaw, Pitch: c.pitch}
		if !near(cam.Forward(), c.forward) || !near(cam.Right(), c.right) || !near(cam.Up(), c.up) {
			t.Errorf("%+v: forward %v, right %v, up %v", cam, cam.Forward(), cam.Right(), cam.Up())
		}
	}
}

func TestViewAndRaysSpanTheFieldOfView(t *testing.T) {
	if v := (camera.Camera{}).View(2); v.FOV != camera.DefaultFOV || v.Aspect != 2 || !near(v.Forward, vec{Z: -1}) || !near(v.Up, vec{Y: 1}) {
		t.Errorf("the zero camera's view is %+v", v)
	}
	if got := (camera.Camera{FOV: 90}).Ray(1, 1, 2); !near(got, vec{X: 2, Y: 1, Z: -1}.Unit()) {
		t.Errorf("the ray through the top right corner is %v", got)
	}
}

func TestTurnWrapsYawAndStopsPitchAtTheVertical(t *testing.T) {
	cam := camera.Camera{Yaw: 170, Pitch: 80}
	if cam.Turn(30, 30); cam.Yaw != -160 || cam.Pitch != 90 {
		t.Errorf("got %+v", cam)
	}
}

func TestLookAtFacesTheTargetAndKeepsOpenAngles(t *testing.T) {
	cam := camera.Camera{Pos: vec{X: 1, Y: 2, Z: 3}}
	target := vec{X: -4, Y: 9, Z: 8}
	if cam.LookAt(target); !near(cam.Forward(), target.Sub(cam.Pos).Unit()) {
		t.Errorf("looks along %v", cam.Forward())
	}
	was := cam
	if cam.LookAt(cam.Pos); cam != was {
		t.Errorf("looking at itself turned it to %+v", cam)
	}
	if cam.LookAt(cam.Pos.Sub(vec{Y: 5})); cam.Yaw != was.Yaw || cam.Pitch != -90 {
		t.Errorf("looking down gave %+v", cam)
	}
}

func TestFramedBoxIsOnScreenAndTouchesItsEdge(t *testing.T) {
	properties := gopter.NewProperties(property.Parameters(t, 100))
	size := gen.Float64Range(1, 500)
	properties.Property("any box and angles", prop.ForAll(func(yaw, pitch, aspect, x, y, z float64) bool {
		cam, lo := camera.Camera{Yaw: yaw, Pitch: pitch, FOV: 90}, vec{X: -70, Y: 5, Z: 900}
		cam.Fit(lo, lo.Add(vec{X: x, Y: y, Z: z}), aspect)
		var farthest float64
		for i := range 8 {
			d := lo.Add(vec{X: x * float64(i&1), Y: y * float64(i>>1&1), Z: z * float64(i>>2)}).Sub(cam.Pos)
			depth := d.Dot(cam.Forward())
			if depth <= 0 {
				return false
			}
			farthest = max(farthest, math.Abs(d.Dot(cam.Right()))/depth/aspect, math.Abs(d.Dot(cam.Up()))/depth)
		}
		return math.Abs(farthest-1) < 1e-6
	}, gen.Float64Range(-180, 180), gen.Float64Range(-90, 90), gen.Float64Range(0.3, 3), size, size, size))
	properties.TestingRun(t)
}

func TestValidateRefusesWhatCannotBeDrawn(t *testing.T) {
	if err := (camera.Camera{}).Validate(); err != nil {
		t.Errorf("the zero camera: %v", err)
	}
	for _, cam := range []camera.Camera{{Pos: vec{Y: math.Inf(1)}}, {Pitch: math.NaN()}, {FOV: 180}, {FOV: -1}, {FOV: math.NaN()}} {
		if err := cam.Validate(); !errors.Is(err, streaming.ErrInvalid) {
			t.Errorf("%+v: got %v", cam, err)
		}
	}
}
