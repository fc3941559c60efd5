package game

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// overFlatland looks down from the height y.
func overFlatland(levels int, y float64) Config {
	return Config{World: &flatland{}, Levels: levels, Radius: new(2), Camera: &camera.Camera{Pos: streaming.Vec3{X: 0.5, Y: y, Z: 0.5}, Pitch: -90}}
}

func TestEditsReachEveryLevelAlsoFromTheSaveFileOfOneLevel(t *testing.T) {
	t.Parallel()
	const levels = 4
	wantBall := func(g *Game, x int64) {
		t.Helper()
		for n := range levels {
			c, lx, ly, lz := voxel.Locate(x>>n, 8>>n, 0)
			if chunk, ok := g.Pyramid.Get(lod.Key{Level: uint8(n), Pos: c}); !ok || chunk.At(lx, ly, lz) != stone {
				t.Errorf("level %d lacks the ball at x = %d", n, x)
			}
		}
	}
	c := overFlatland(1, 40)
	c.Save = filepath.Join(t.TempDir(), "edits")
	g := settle(t, start(t, c))
	g.brush = maxBrush
	press(g, Build)
	if err := g.Close(); err != nil {
		t.Fatal(err)
	}

	c.Levels, c.Camera.Pos.X = levels, 40.5
	g = settle(t, start(t, c))
	wantBall(g, 0)
	g.brush = maxBrush
	press(g, Build)
	wantBall(settle(t, g), 40)
}

func TestSpeedGrowsWithHeightOnlyUnderAFarHorizon(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		levels       int
		height, want float64
	}{{1, 640, 40}, {6, 20, 40}, {6, 640, 400}, {6, 1e6, 40 * 2048 / 64}} {
		g := settle(t, start(t, overFlatland(c.levels, c.height)))
		if g.Step(time.Second, Input{Right: 1}); math.Abs(g.Camera.Pos.X-0.5-c.want) > 1e-6 {
			t.Errorf("%d levels, %v up: went to %v in a second, want %v on", c.levels, c.height, g.Camera.Pos.X, c.want)
		}
	}
}

func TestFlightGoesHalfwayToTheHorizonAndClearsTheRanges(t *testing.T) {
	t.Parallel()
	w := terrain.NewHighlands(1)
	v := chooseView(Config{World: w})
	from := v.start
	for i, l := range (planner{t.Context(), w, v, 1}).plan(FlyTour, from) {
		if way := l.to.Pos.Sub(from.Pos); i == 0 && math.Round(math.Hypot(way.X, way.Z)) != 8192 {
			t.Errorf("the first leg goes %v", way)
		}
		for f := newFlight(from, l); f.IsAnimating(); {
			if from = f.Advance(settleStep); from.Pos.Y < float64(w.Height(int64(from.Pos.X), int64(from.Pos.Z))) {
				t.Fatalf("leg %d goes through the ground at %v", i, from.Pos)
			}
		}
	}
}

func remarksOf(g *Game) string { return strings.Join(g.TakeRemarks(), "\n") }

func TestAViewOfNothingSaysSoOnceAndFliesToTheWorld(t *testing.T) {
	t.Parallel()
	c := overFlatland(1, 700)
	c.World = &plain{bounds: &streaming.Box{Min: streaming.Coord{X: -3, Y: -1, Z: -3}, Max: streaming.Coord{X: 3, Z: 3}}}
	g := settle(t, start(t, c))
	if hold(g, Input{Up: 1}, 3); strings.Count(remarksOf(g), "Nothing is within the radius of 64 voxels") != 1 {
		t.Error("want one remark")
	}
	takeOff(g, FlyFar)
	if settle(t, g); g.viewIsEmpty() || remarksOf(g) != "" {
		t.Errorf("F led to %v", g.Camera.Pos)
	}
	for levels, want := range map[int]bool{3: true, 5: false} {
		if got := remarksOf(settle(t, start(t, overFlatland(levels, 700)))); (got != "") != want {
			t.Errorf("%d levels: %q", levels, got)
		}
	}
}

func TestColumnsThatAreLeftOutAreCountedWithTheirReason(t *testing.T) {
	t.Parallel()
	w, err := world.Open(samples.Path(t, "anvil/prismarine-1.21.1"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	g := settle(t, start(t, Config{World: world.Describe(w), Levels: 1, Radius: new(4)}))
	if got := remarksOf(g); !strings.Contains(got, "Left out") || !strings.Contains(got, " columns unfinished") {
		t.Errorf("the remarks are %q", got)
	}
	if hold(g, Input{}, 1); remarksOf(g) != "" {
		t.Error("the remark came again")
	}
}

func TestSettleNamesFailingChunksAtEveryLevel(t *testing.T) {
	t.Parallel()
	broken := errors.New("bad sector")
	fault := func(c streaming.Coord) error {
		if c == (streaming.Coord{X: 1, Y: -1}) {
			return broken
		}
		return nil
	}
	bounds := &streaming.Box{Min: streaming.Coord{X: -4, Y: -1, Z: -4}, Max: streaming.Coord{X: 4, Z: 4}}
	for want, w := range map[string]world.World{
		"3 chunks keep failing to load: (1, -1, 0), (1, -1, 0) of level 1, (1, -1, 0) of level 2;": &flatland{plain{fault: fault}},
		"(1, -1, 0)": &plain{fault: fault, bounds: bounds}, // its coarse chunks are reduced from the fine ones
	} {
		c := overFlatland(3, 20)
		c.World = world.Describe(w)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		if err := start(t, c).Settle(ctx, func(Tick) {}); !errors.Is(err, broken) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		cancel()
	}
}

func TestPauseWeightsAndFlightsWorkWithLevels(t *testing.T) {
	t.Parallel()
	c := overFlatland(3, 20)
	c.Weights = &streaming.PriorityWeights{Direction: 2}
	g := start(t, c)
	if s := press(g, TogglePause).Stats; s.Reason != streaming.StallPaused || g.Pyramid.Weights() != *c.Weights {
		t.Errorf("paused: %+v, with the weights %+v", s, g.Pyramid.Weights())
	}
	press(g, TogglePause)
	takeOff(g, FlyFar)
	if settle(t, g); g.Camera.Pos.Z > 1-farDistance {
		t.Errorf("F led to %v", g.Camera.Pos)
	}
	takeOff(g, FlyHome)
	if settle(t, g); g.Camera != *c.Camera {
		t.Errorf("R led to %v", g.Camera.Pos)
	}
}
