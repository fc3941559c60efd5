package game

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
)

func TestKeysMoveTheCameraAlongItsOwnAxes(t *testing.T) {
	t.Parallel()
	for want, in := range map[streaming.Vec3]Input{
		{X: 40}:  {Forward: 1},
		{Z: -40}: {Right: -1},
		{Y: 160}: {Up: 1, Sprint: true},
		{X: -50}: {Forward: -1, Wheel: 1},
		{Z: 40}:  {Forward: 1, Yaw: 90},
	} {
		g := start(t, Config{World: &plain{}, Radius: new(0), Camera: &camera.Camera{Yaw: 90}})
		g.Step(time.Second, in)
		if tick := g.Streamer.LastTick(); g.Camera.Pos.Sub(want).Len() > 1e-9 || tick.Grid.Center != g.view.grid.ChunkAt(g.Camera.Pos) {
			t.Errorf("%+v led to %v in chunk %v, want %v", in, g.Camera.Pos, tick.Grid.Center, want)
		}
	}
}

func TestCameraStopsAtTheEndOfTheGrid(t *testing.T) {
	t.Parallel()
	g := start(t, Config{World: &plain{}, Radius: new(0), Camera: &camera.Camera{Pos: streaming.Vec3{X: 32 * (1<<31 - 5000)}, Yaw: 90}})
	before := g.Camera
	if g.Step(24*time.Hour, Input{Forward: 1}); g.Camera != before {
		t.Errorf("the camera went on to %v", g.Camera.Pos)
	}
	wantNews(t, g, "The grid ends here")
}

func TestUniformChunksAreFreeInTheBudget(t *testing.T) {
	t.Parallel()
	c := overCorner()
	c.Budget = 2
	if s := press(start(t, c)).Stats; s.LoadedThisTick <= c.Budget || s.BudgetUsed != 0 {
		t.Errorf("loaded %d for %v", s.LoadedThisTick, s.BudgetUsed)
	}
}

func TestWeightsOfZeroAreNotTakenForTheDefault(t *testing.T) {
	t.Parallel()
	c := overCorner()
	c.Weights = &streaming.PriorityWeights{}
	if w := start(t, c).Streamer.Weights(); w != *c.Weights {
		t.Errorf("the weights are %+v", w)
	}
}

func TestPauseStallsUntilPressedAgain(t *testing.T) {
	t.Parallel()
	g := start(t, overCorner())
	if s := press(g, TogglePause).Stats; s.Reason != streaming.StallPaused {
		t.Errorf("paused: %+v", s)
	}
	if s := press(g, TogglePause).Stats; s.LoadedThisTick == 0 {
		t.Errorf("resumed: %+v", s)
	}
}

func TestSettleNamesTheChunksThatKeepFailing(t *testing.T) {
	t.Parallel()
	broken := errors.New("bad sector")
	for _, workers := range []int{0, 2} {
		c := overCorner()
		c.Workers = workers
		c.World = &plain{fault: func(c streaming.Coord) error {
			if c.X > 0 && c.Y == 0 && c.Z == -1 { // (3, 0, -1) fails too, but is only preloaded
				return broken
			}
			return nil
		}}
		err := start(t, c).Settle(t.Context(), func(Tick) {})
		if !errors.Is(err, broken) || !strings.Contains(err.Error(), "2 chunks keep failing to load: (1, 0, -1), (2, 0, -1);") {
			t.Errorf("%d workers: got %v", workers, err)
		}
	}
}

func TestAWorldsPanicIsReportedInOneLine(t *testing.T) {
	t.Parallel()
	c := overCorner()
	c.Radius, c.World = new(0), &plain{fault: func(streaming.Coord) error { panic("bad index") }}
	if err := start(t, c).Settle(t.Context(), func(Tick) {}); err == nil || !strings.Contains(err.Error(), "bad index") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}

func TestSettleOutlastsAPassingFault(t *testing.T) {
	t.Parallel()
	c, faults := overCorner(), hopeless-1
	c.World = &plain{fault: func(c streaming.Coord) error {
		if c == (streaming.Coord{}) && faults > 0 {
			faults--
			return errors.New("busy")
		}
		return nil
	}}
	if g := settle(t, start(t, c)); faults > 0 || len(g.Failures()) > 0 {
		t.Errorf("%d faults are left, and failures %v", faults, g.Failures())
	}
}

func TestSettleEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := overCorner()
	c.Budget = 1
	if err := start(t, c).Settle(ctx, func(Tick) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
