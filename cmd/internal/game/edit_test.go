package game

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestDigReachesTheSinkInTheSameFrameAcrossChunkBorders(t *testing.T) {
	t.Parallel()
	c, sink := overCorner(), puts{}
	c.Sink = sink
	g := settle(t, start(t, c))
	press(g, Dig)
	for at, n := range sink {
		want := 1
		if at.Y == -1 && (at.X == 0 || at.X == -1) && (at.Z == 0 || at.Z == -1) {
			want = 2 // the air above is within the ball, but does not change
		}
		if n != want {
			t.Errorf("chunk %v was put %d times, want %d", at, n, want)
		}
	}
	for at, want := range map[cell]voxel.Voxel{{0, -4, 0}: 0, {-3, -1, 0}: 0, {-2, -1, -2}: 0, {0, -5, 0}: stone, {-4, -1, 0}: stone} {
		if got := voxelAt(t, g, at[0], at[1], at[2]); got != want {
			t.Errorf("voxel %v is %d, want %d", at, got, want)
		}
	}
	wantNews(t, g, "-save FILE")
	if n := g.Forgotten(); n != 4 {
		t.Errorf("%d chunks would be forgotten, want 4", n)
	}
}

func TestSmallestBrushBuildsOneVoxelOnTheFaceAndNeverOverTheCamera(t *testing.T) {
	t.Parallel()
	g := settle(t, start(t, overCorner()))
	press(g, ShrinkBrush, ShrinkBrush, ShrinkBrush, ShrinkBrush, Build)
	if voxelAt(t, g, 0, 0, 0) != stone || voxelAt(t, g, 0, 1, 0) != 0 || voxelAt(t, g, 1, 0, 0) != 0 {
		t.Error("want one voxel, at the origin")
	}
	for range 30 {
		press(g, Build)
	}
	if voxelAt(t, g, 0, 19, 0) != stone || voxelAt(t, g, 0, 20, 0) != 0 {
		t.Error("want a pillar up to the camera's cell")
	}
}

func TestEditThatTouchesAMissingChunkChangesNothing(t *testing.T) {
	t.Parallel()
	c := overCorner()
	c.World = &plain{fault: func(c streaming.Coord) error {
		if c == (streaming.Coord{X: -1, Y: -1}) {
			return os.ErrInvalid
		}
		return nil
	}}
	g := start(t, c)
	_ = g.Settle(t.Context(), func(Tick) {})
	if s := press(g, Dig).Stats; s.Unsaved != 0 {
		t.Errorf("%d chunks changed", s.Unsaved)
	}
	wantNews(t, g, "Chunk (-1, -1, 0) is not loaded yet")
}

func TestDiggingTheSkySaysSo(t *testing.T) {
	t.Parallel()
	c := overCorner()
	c.Camera.Pitch = 10
	g := settle(t, start(t, c))
	press(g, Dig)
	wantNews(t, g, "Nothing in range")
}

func TestHoleSurvivesAFlightOutOfRangeAndARestart(t *testing.T) {
	t.Parallel()
	for _, modular := range []bool{false, true} {
		c := overCorner()
		c.Save, c.Modular, c.Workers = filepath.Join(t.TempDir(), "edits"), modular, 2
		g := settle(t, start(t, c))
		press(g, Dig, FlyFar)
		if settle(t, g); g.Streamer.Tracker().State(streaming.Coord{Y: -1}) != streaming.ChunkInactive {
			t.Fatal("the hole is still in range")
		}
		if err := g.Close(); err != nil || g.Forgotten() != 0 {
			t.Fatal(err, g.Forgotten())
		}
		if voxelAt(t, settle(t, start(t, c)), -1, -2, -1) != 0 {
			t.Errorf("modular %v: the hole is gone", modular)
		}
	}
}

// brokenSave returns a game with one hole in its save file, and a second that the file will not take.
func brokenSave(t *testing.T, levels int) (*Game, Config) {
	t.Helper()
	c := overFlatland(levels, 20.5)
	c.Save = filepath.Join(t.TempDir(), "edits")
	g := settle(t, start(t, c))
	press(g, Dig)
	if err := g.Flush(); err != nil {
		t.Fatal(err)
	}
	if err := g.save.Close(); err != nil {
		t.Fatal(err)
	}
	g.Camera.Pos.X += 48
	if press(g, Dig); g.Flush() == nil {
		t.Fatal("saving still works")
	}
	return g, c
}

func setTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestCloseRescuesEditsThatTheSaveFileWillNotTake(t *testing.T) {
	for _, levels := range []int{1, 3} {
		checkRescue(t, levels)
	}
}

func checkRescue(t *testing.T, levels int) {
	t.Helper()
	g, c := brokenSave(t, levels)
	setTempDir(t, t.TempDir())
	err := g.Close()
	if err == nil {
		t.Fatal("Close reported nothing")
	}
	where := regexp.MustCompile(`all edits are now in (.*): move it`).FindStringSubmatch(err.Error())
	if where == nil {
		t.Fatal(err)
	}
	c.Save = where[1]
	g = settle(t, start(t, c))
	if voxelAt(t, g, 0, -1, 0) != 0 || voxelAt(t, g, 48, -1, 0) != 0 {
		t.Errorf("%d levels: a hole is missing from the copy", levels)
	}
}

func TestCloseSaysSoWhenEditsAreLost(t *testing.T) {
	g, _ := brokenSave(t, 1)
	setTempDir(t, filepath.Join(t.TempDir(), "missing"))
	if err := g.Close(); err == nil || !strings.Contains(err.Error(), "the latest edits are lost") {
		t.Errorf("got %v", err)
	}
}
