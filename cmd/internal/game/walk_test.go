package game

import (
	"math"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
)

// onFoot stands at x = 28.5, facing +x, once it has fallen or climbed from the height y.
func onFoot(t *testing.T, w *plain, y float64) *Game {
	t.Helper()
	return settle(t, start(t, Config{
		World: w, Levels: 1, Radius: new(1), Walk: true, Camera: &camera.Camera{Pos: streaming.Vec3{X: 28.5, Y: y, Z: 0.5}, Yaw: 90},
	}))
}

func feet(g *Game) float64 { return math.Round((g.Camera.Pos.Y-eyeHeight)*1000) / 1000 }

func hold(g *Game, in Input, seconds int) {
	for range 10 * seconds {
		g.Step(time.Second/10, in)
	}
}

func TestWalkerComesToTheGroundFromAboveOrBelow(t *testing.T) {
	t.Parallel()
	for _, y := range []float64{3000, 2, 1, -40} {
		if g := onFoot(t, &plain{}, y); feet(g) != 0 {
			t.Errorf("from %v its feet came to %v", y, feet(g))
		}
	}
}

func TestJumpClearsOneVoxelAndNotTwoAtAnyFrameRate(t *testing.T) {
	t.Parallel()
	for _, fps := range []int{6, 30, 500} {
		g, highest := onFoot(t, &plain{}, 2), 0.0
		for i := range fps {
			g.Step(time.Second/time.Duration(fps), Input{Up: float64(max(1-i, 0))})
			highest = max(highest, feet(g))
		}
		if highest < 1.3 || highest > 1.6 || feet(g) != 0 {
			t.Errorf("at %d frames a second it reached %v and ended at %v", fps, highest, feet(g))
		}
	}
}

func TestWalkerStepsOntoALedgeAndStopsAtAWall(t *testing.T) {
	t.Parallel()
	g := onFoot(t, &plain{}, 2)
	g.brush = 0
	for _, at := range []cell{{30, 0, 0}, {31, 0, 0}, {32, 0, 0}, {32, 1, 0}, {32, 2, 0}} {
		g.fill(at, stone)
	}
	if hold(g, Input{Forward: 1, Sprint: true}, 2); feet(g) != 1 || math.Abs(g.Camera.Pos.X-31.7) > 1e-3 {
		t.Errorf("it came to %v", g.Camera.Pos)
	}
	g.Camera.Pitch, g.brush = -90, 2
	if press(g, Build); voxelAt(t, g, 31, 1, 0) != 0 || voxelAt(t, g, 31, 2, 0) != 0 || voxelAt(t, g, 30, 1, 0) != stone {
		t.Error("want a ball around the walker, and none of it in its body")
	}
}

func TestWalkerSinksSlowlySwimsUpAndClimbsAshore(t *testing.T) {
	t.Parallel()
	g := onFoot(t, &plain{lake: func(c streaming.Coord) bool { return c.X > 0 }}, 2)
	hold(g, Input{Forward: 1}, 2)
	if hold(g, Input{}, 3); feet(g) > -3 || feet(g) < -7 {
		t.Errorf("it sank to %v", feet(g))
	}
	if g.Camera.Pitch = -90; g.aim().Voxel != stone {
		t.Errorf("under water it aims at %+v", g.aim())
	}
	if hold(g, Input{Up: 1}, 3); g.Camera.Pos.Y < 0 || feet(g) > 0.5 {
		t.Errorf("it swam up to %v", feet(g))
	}
	hold(g, Input{Forward: -1, Up: 1}, 3)
	if settle(t, g); feet(g) != 0 || g.Camera.Pos.X > 32 {
		t.Errorf("it ended at %v", g.Camera.Pos)
	}
}

func TestWalkerWhoFallsOffTheWorldFliesAgain(t *testing.T) {
	t.Parallel()
	g := onFoot(t, &plain{bounds: &streaming.Box{Min: streaming.Coord{Y: -1}}}, 2)
	if hold(g, Input{Forward: 1}, 6); g.walker != nil {
		t.Errorf("it is still falling, at %v", g.Camera.Pos)
	}
	wantNews(t, g, "flying again")
}
