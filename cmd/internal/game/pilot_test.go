package game

import (
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func overPlain(w *plain, radius int) Config {
	return Config{World: w, Levels: 1, Radius: &radius, Camera: &camera.Camera{Pos: streaming.Vec3{X: 16, Y: 20, Z: 16}}}
}

// takeOff presses a key and waits for the route, with no time passing.
func takeOff(g *Game, a Action) {
	for press(g, a); g.pilot.planning != nil; press(g) {
		time.Sleep(time.Millisecond)
	}
}

func TestFastFlightLandsOnResidentChunksThoughItsViewNeverFills(t *testing.T) {
	t.Parallel()
	for _, modular := range []bool{false, true} {
		c := overPlain(&plain{}, 6)
		c.Budget, c.Modular = 1, modular
		g := start(t, c)
		takeOff(g, FlyFar)
		end := g.pilot.flight.leg.to.Pos
		if d := end.Sub(c.Camera.Pos); d.Z != -farDistance || end.Y != clearance {
			t.Fatalf("the flight ends at %v", end)
		}
		if class := g.Streamer.Explain(g.view.grid.ChunkAt(g.pilot.flight.At(0.5))).Class; class != streaming.ClassPredicted {
			t.Errorf("the middle of the flight is %v", class)
		}
		// Halfway, the end is still far outside the view.
		for g.pilot.flight.Progress() < 0.5 {
			if g.Step(settleStep, Input{}).Stats.PendingCount == 0 {
				t.Fatal("the view filled, so this shows nothing")
			}
		}
		mid := g.view.grid.ChunkAt(end)
		for at := range (streaming.Box{Min: streaming.Coord{X: -1, Y: -1, Z: -1}, Max: streaming.Coord{X: 1, Y: 1, Z: 1}}).All() {
			// A modular slot may belong to a visible chunk, which no hint evicts.
			e := g.Streamer.Explain(streaming.Coord{X: mid.X + at.X, Y: mid.Y + at.Y, Z: mid.Z + at.Z})
			if e.Class != streaming.ClassUrgent || !modular && e.Residency != streaming.Resident {
				t.Errorf("modular %v: %v", modular, e)
			}
		}
		if settle(t, g); g.Camera.Pos != end {
			t.Errorf("landed at %v, want %v", g.Camera.Pos, end)
		}
	}
}

func TestMovingEndsAFlightAndItsHints(t *testing.T) {
	t.Parallel()
	g := start(t, overPlain(&plain{}, 1))
	takeOff(g, FlyFar)
	end := g.view.grid.ChunkAt(g.pilot.flight.leg.to.Pos)
	if g.Step(settleStep, Input{Yaw: 1}); !g.Flying() {
		t.Error("a nudge of the mouse ended the flight")
	}
	g.Step(settleStep, Input{Forward: 1})
	if class := g.Streamer.Explain(end).Class; g.Flying() || class < streaming.ClassCached {
		t.Errorf("flying: %v, and the end is %v", g.Flying(), class)
	}
}

func TestFlightClearsAWallNearItsStartAndStaysLow(t *testing.T) {
	t.Parallel()
	w := &plain{solid: func(c streaming.Coord) bool { return c.Z == -3 && c.Y < 4 }}
	g := start(t, overPlain(w, 0))
	for takeOff(g, FlyFar); g.Flying(); g.Step(settleStep, Input{}) {
		if pos := g.Camera.Pos; w.solid(g.view.grid.ChunkAt(pos)) || pos.Y > 5*voxel.ChunkSize {
			t.Fatalf("the camera is at %v", pos)
		}
	}
}

func TestFlightStaysOverABoundedWorldAndComesHome(t *testing.T) {
	t.Parallel()
	w := &plain{bounds: &streaming.Box{Min: streaming.Coord{Y: -1, Z: -9}}}
	g := start(t, overPlain(w, 1))
	takeOff(g, FlyFar)
	if settle(t, g); g.view.grid.ChunkAt(g.Camera.Pos).Z != -9 || g.Camera.Forward().Z <= 0 {
		t.Errorf("landed at %+v; want the last ground, looking back", g.Camera)
	}
	takeOff(g, FlyHome)
	if settle(t, g); g.Camera != g.view.start {
		t.Errorf("came home to %+v", g.Camera)
	}
}

func TestTourTravelsAndEndsWhereItBegan(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]Config{
		"landscape": overPlain(&plain{}, 1),
		"object":    {World: object(streaming.Vec3{Y: -64}, streaming.Vec3{X: 96, Z: 96})},
	} {
		g, farthest := start(t, c), 0.0
		for takeOff(g, FlyTour); g.Flying(); g.Step(time.Second/5, Input{}) {
			farthest = max(farthest, g.Camera.Pos.Sub(g.view.start.Pos).Len())
		}
		if g.Camera != g.view.start || farthest < 4*voxel.ChunkSize {
			t.Errorf("%s: went %.0f voxels away and ended at %+v", name, farthest, g.Camera)
		}
	}
}

func TestFlightsUnderARoofKeepToOpenSpace(t *testing.T) {
	t.Parallel()
	// A hall with a bend, one chunk high, in rock that ends three chunks up.
	open := func(c streaming.Coord) bool {
		return c.Y == 0 && (c.X == 0 && c.Z <= 0 && c.Z >= -4 || c.Z == -4 && c.X >= 0 && c.X <= 5)
	}
	w := &plain{solid: func(c streaming.Coord) bool { return c.Y < 3 && !open(c) }}
	w.focus = voxel.Focus{Inside: true, Target: streaming.Vec3{X: 16, Z: 16}, Facing: streaming.Vec3{Z: -1}}
	for _, action := range []Action{FlyFar, FlyTour} {
		g, farthest := start(t, Config{World: w, Levels: 1, Radius: new(0)}), 0.0
		for takeOff(g, action); g.Flying(); g.Step(time.Second/10, Input{}) {
			if !open(g.view.grid.ChunkAt(g.Camera.Pos)) {
				t.Fatalf("action %v: the camera left the hall at %v", action, g.Camera.Pos)
			}
			farthest = max(farthest, g.Camera.Pos.Sub(g.view.start.Pos).Len())
		}
		if farthest < 3*voxel.ChunkSize {
			t.Errorf("action %v: it went only %.0f voxels", action, farthest)
		}
		if action == FlyFar {
			for takeOff(g, FlyHome); g.Flying(); g.Step(time.Second/10, Input{}) {
				if g.Camera.Pos.Y > voxel.ChunkSize {
					t.Fatalf("the way home rises to %v", g.Camera.Pos)
				}
			}
		}
		if g.Camera != g.view.start {
			t.Errorf("action %v: it ended at %+v", action, g.Camera)
		}
	}
}

func TestATourWithNoRoomStaysWhereItIs(t *testing.T) {
	t.Parallel()
	w := &plain{solid: func(streaming.Coord) bool { return true }, focus: voxel.Focus{Inside: true, Facing: streaming.Vec3{Z: -1}}}
	g := start(t, Config{World: w, Levels: 1, Radius: new(0)})
	for takeOff(g, FlyTour); g.Flying(); g.Step(time.Second/10, Input{}) {
		if g.Camera.Pos != g.view.start.Pos {
			t.Fatalf("the camera moved to %v", g.Camera.Pos)
		}
	}
}
