package voxel_test

import (
	"math"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// stroll is a walker on a plain of stone at y = 0, with a lake from x = 32 on, and no chunks from z = 32 on.
type stroll struct {
	voxel.Walker
	eye streaming.Vec3
}

func (s *stroll) hold(way streaming.Vec3, up float64, dt time.Duration) (feet float64) {
	const stone, water = 1, 2
	get := func(c streaming.Coord) (*voxel.Chunk, bool) {
		switch {
		case c.Y >= 0:
			return voxel.Uniform(0), c.Z < 1
		case c.X > 0:
			return voxel.Uniform(water), c.Z < 1
		}
		return voxel.Uniform(stone), c.Z < 1
	}
	s.eye = s.Step(get, func(v voxel.Voxel) voxel.Material { return voxel.Material{Liquid: v == water} }, s.eye, way, up, dt)
	return math.Round((s.eye.Y-voxel.EyeHeight)*1000) / 1000
}

func TestAWalkerLandsAndGoesFiveVoxelsASecondUpToAMissingChunk(t *testing.T) {
	s := stroll{eye: streaming.Vec3{Y: 20}}
	if feet := s.hold(streaming.Vec3{}, 0, 2*time.Second); feet != 0 || !s.Standing {
		t.Fatalf("it came to %+v", s)
	}
	if feet := s.hold(streaming.Vec3{Y: 3, Z: 1}, 0, 2*time.Second); feet != 0 || math.Abs(s.eye.Z-10) > 1e-6 {
		t.Errorf("after two seconds it is at %v", s.eye)
	}
	if feet := s.hold(streaming.Vec3{Z: 2}, 0, 5*time.Second); feet != 0 || math.Abs(s.eye.Z-31.7) > 1e-3 {
		t.Errorf("it stopped at %v", s.eye)
	}
}

func TestAWalkerSwimsOnAfterInputThatIsNoNumber(t *testing.T) {
	s := stroll{eye: streaming.Vec3{X: 40, Y: -10}}
	low := s.hold(streaming.Vec3{X: math.NaN()}, math.NaN(), time.Second)
	if feet := s.hold(streaming.Vec3{}, math.Inf(1), time.Second); !s.Swimming || s.eye.X != 40 || !(feet > low+2 && feet < low+4) {
		t.Errorf("from %v it swam up to %+v", low, s)
	}
}

func TestAWalkerOccupiesItsOwnVoxelsAndNoneThatItTouches(t *testing.T) {
	eye := streaming.Vec3{X: -0.3, Y: voxel.EyeHeight, Z: 0} // against a wall at x = 0, and across z = 0
	for c := range (streaming.Box{Min: streaming.Coord{X: -2, Y: -2, Z: -2}, Max: streaming.Coord{X: 2, Y: 2, Z: 2}}).All() {
		want := c.X == -1 && (c.Y == 0 || c.Y == 1) && (c.Z == -1 || c.Z == 0)
		if got := (voxel.Walker{}).Occupies(eye, int64(c.X), int64(c.Y), int64(c.Z)); got != want {
			t.Errorf("at %v: %v", c, got)
		}
	}
}
