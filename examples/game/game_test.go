package main

import (
	"go/build"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, save string) *game {
	t.Helper()
	g, err := newGame(save, nil)
	must(t, err)
	t.Cleanup(func() { _ = g.close() })
	return g
}

// until plays with the same keys held until something has happened.
func until(t *testing.T, g *game, in input, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); {
		tick, err := g.step(0.02, in, 1)
		must(t, err)
		if tick.Stats.LoadedThisTick == 0 && tick.Stats.InFlight > 0 {
			time.Sleep(time.Millisecond) // the workers need the processor
		}
		if time.Now().After(deadline) {
			t.Fatalf("at %v, gave up waiting until %s", g.eye.Pos, what)
		}
	}
}

// stand waits for the ground, and returns the height of the feet.
func stand(t *testing.T, g *game) float64 {
	t.Helper()
	g.walker.Standing = false
	until(t, g, input{}, "the player stands", func() bool {
		lo, hi := g.walker.Body(g.eye.Pos)
		under := voxel.Sweep(g.world.Level(0).Get, lo, hi, streaming.Vec3{Y: -0.1}, solid)
		return g.walker.Standing && under.Kind == voxel.Blocked
	})
	return math.Round(g.eye.Pos.Y - voxel.EyeHeight)
}

func TestPlayerDigsJumpsBuildsAndFindsItThereNextTime(t *testing.T) {
	t.Parallel()
	save := filepath.Join(t.TempDir(), "edits")
	g := start(t, save)
	ground := stand(t, g)
	g.eye.Pitch = -90
	if g.edit(true) == nil {
		t.Error("built inside the player")
	}
	must(t, g.edit(false))
	if got := stand(t, g); got != ground-1 {
		t.Fatalf("stands at %v after digging at %v", got, ground)
	}
	for range 3 {
		top := g.eye.Pos.Y + 1.05
		until(t, g, input{up: 1}, "the jump clears a voxel", func() bool { return g.eye.Pos.Y > top })
		must(t, g.edit(true))
		stand(t, g)
	}
	must(t, g.close())
	if got := stand(t, start(t, save)); got != ground+2 || g.stats.Edits != 4 {
		t.Errorf("stands at %v after a restart and %d edits; the ground was at %v", got, g.stats.Edits, ground)
	}
}

func TestPlayerWalksIntoTheLakeSinksAndSwimsOut(t *testing.T) {
	t.Parallel()
	g := start(t, filepath.Join(t.TempDir(), "edits"))
	g.eye.Yaw = -90
	until(t, g, input{forward: 1}, "the player is under water", func() bool { return g.stats.Swimming && g.eye.Pos.Y < -3 })
	g.eye.Yaw = 90
	until(t, g, input{forward: 1, up: 1}, "the player is ashore", func() bool { return g.walker.Standing && g.eye.Pos.Y > 3 })
}

func TestGameNeedsOnlyThePublicAPI(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	must(t, err)
	for _, path := range pkg.Imports {
		if strings.Contains(path, "/internal/") {
			t.Errorf("it imports %s", path)
		}
	}
}
