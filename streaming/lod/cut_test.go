package lod_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

func failing(k lod.Key, err error) func(lod.Key) error {
	return func(asked lod.Key) error {
		if asked == k {
			return err
		}
		return nil
	}
}

func wantWhy(t *testing.T, e lod.Explanation, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(e.String(), part) {
			t.Errorf("%q does not say %q", e, part)
		}
	}
}

func TestAChildThatKeepsFailingLeavesItsParentShownAndExplainSaysWhy(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Levels: 3, Budget: 64})
	child, sibling, parent := keyOf(0, cell{2, 0, -1}), keyOf(0, cell{3, 1, -2}), keyOf(1, cell{1, 0, -1})
	r.fail = failing(child, errSource)
	r.add(loader{Radius: 2})
	var failures []lod.Failure
	for range 300 {
		failures = append(failures, r.Tick().Failed...)
	}
	if _, resident := r.Get(sibling); !r.IsShown(parent) || r.IsShown(sibling) || !resident {
		t.Errorf("%v\n%v", r.Explain(parent), r.Explain(sibling))
	}
	// It is tried at once, and after 8, 16, 32, 64 and 128 ticks.
	if want := slices.Repeat([]lod.Failure{{Key: child, Err: errSource}}, 6); !slices.Equal(failures, want) {
		t.Errorf("the failures are %v, want %v", failures, want)
	}
	if st := r.LastTick().Stats; st.State != streaming.Stalled || st.Reason != streaming.StallFailingLoads || st.Failed != 1 || st.PendingCount != 1 {
		t.Errorf("the stats are %+v", st)
	}
	wantWhy(t, r.Explain(parent), "it is shown until level 0 (2, 0, -1) is there", "failed at attempt 6", errSource.Error())
	wantWhy(t, r.Explain(sibling), "level 1 (1, 0, -1) is shown in its place until level 0 (2, 0, -1)", errSource.Error())
	wantWhy(t, r.Explain(child), "level 1 (1, 0, -1) is shown in its place; it failed at attempt 6")
	if e := r.Explain(child); e.Residency != streaming.Failed || e.Attempts != 6 || !errors.Is(e.Err, errSource) {
		t.Errorf("got %+v", e)
	}

	r.fail = nil
	if last := r.rest(); !slices.Equal(last.Hidden, []lod.Key{parent}) || len(last.Shown) != 8 || last.Stats.Failed != 0 {
		t.Errorf("once it loads, the tick is %+v", last)
	}
}

func TestAParentThatIsNotReadyHidesNoChildAndIsNoFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 4, Budget: 64})
	r.fail = func(k lod.Key) error {
		if k.Level >= 2 {
			return errors.Join(errors.New("being reduced"), lod.ErrNotReady)
		}
		return nil
	}
	id := r.add(loader{Radius: 2})
	for range 100 {
		if last := r.Tick(); len(last.Failed) > 0 || last.Stats.Failed > 0 {
			t.Fatalf("got %+v", last)
		}
	}
	top := keyOf(3, cell{})
	if asked := len(slices.DeleteFunc(r.asked, func(k lod.Key) bool { return k != top })); asked != 4 {
		t.Errorf("in 100 ticks the source was asked %d times, want 4", asked)
	}
	if !r.IsShown(keyOf(0, cell{})) || !r.IsShown(keyOf(1, cell{2, 0, 2})) || r.LastTick().Stats.Reason != streaming.StallSlowSource {
		t.Errorf("%v; %+v", r.Explain(keyOf(0, cell{})), r.LastTick().Stats)
	}
	wantWhy(t, r.Explain(top), "not ready")

	// With no parent to take its place, a chunk stays far outside its own radius.
	ok(t, r.Move(id, vec{X: 16 * 20}))
	r.ticks(5)
	if k, _ := r.ShownAt(coord{}); k != keyOf(1, cell{}) {
		t.Errorf("%v is shown at the origin", k)
	}
	r.fail = nil
	r.rest()
	if k, _ := r.ShownAt(coord{}); k != top {
		t.Errorf("at rest, %v is shown at the origin", k)
	}
}

func TestPacingAcrossABorderLoadsNothingAfterTheFirstTime(t *testing.T) {
	t.Parallel()
	for _, grid := range []streaming.Grid{cubes, columns, flat} {
		for radius := range 4 {
			// A border at the origin is one at every level.
			for _, border := range []float64{0, 3, -6} {
				r := newRig(t, lod.Config[*plot]{Grid: grid, Levels: 3, Budget: 1000})
				id := r.add(loader{Radius: radius, PreloadRadius: radius + radius%2, UnloadRadius: radius + 1})
				for step := range 6 {
					if step == 2 {
						r.asked = nil
					}
					ok(t, r.Move(id, grid.ChunkSize.Scale(border+float64(step%2)-0.5)))
					r.rest()
					r.ticks(2)
				}
				if len(r.asked) > 0 {
					t.Errorf("radius %d on %v at %v: pacing loaded %v", radius, grid.ChunkSize, border, r.asked)
				}
			}
		}
	}
}

func TestGridsSayWhatIsShownAtRest(t *testing.T) {
	t.Parallel()
	bounded := streaming.Grid{Bounds: &streaming.Box{Min: coord{X: -9, Y: -1, Z: -40}, Max: coord{X: 30, Y: 4, Z: 2}}}
	for _, grid := range []streaming.Grid{cubes, columns, bounded} {
		r := newRig(t, lod.Config[*plot]{Grid: grid, Levels: 4, Budget: 1000})
		first := r.add(loader{Pos: vec{X: 1e6}})
		viewer := r.add(loader{Pos: vec{X: -70, Y: 40, Z: 5}, Radius: 3, Cap: coord{Y: 2}})
		ok(t, r.SetViewer(viewer))
		if got := r.Tick().Grids[0].Reach; got.X != 3 || got.Y != int32(min(grid.Center(coord{}).Y, 2)) {
			t.Errorf("the reach is %v", got)
		}
		ok(t, r.Remove(first))
		grids, want := r.rest().Grids, 0
		for level, g := range grids {
			for c := range g.Box.All() {
				refined := level > 0 && slices.ContainsFunc(newModel(cubes, 0).children(keyOf(level, cellOf(c))),
					func(child lod.Key) bool { return grids[level-1].Box.Contains(child.Pos) })
				if r.Level(level).IsShown(c) == refined {
					t.Fatal(r.Explain(keyOf(level, cellOf(c))))
				}
				if !refined {
					want++
				}
			}
		}
		for k, p := range r.Shown() {
			if want--; p.Key != k || !r.sink.shown[k] {
				t.Errorf("Shown yields %v with the content of %v", k, p.Key)
			}
		}
		if want != 0 {
			t.Errorf("Shown yields %d too few", want)
		}
	}
}

func TestOneLevelShowsWhatAStreamerSees(t *testing.T) {
	t.Parallel()
	grid := streaming.Grid{Bounds: &streaming.Box{Min: coord{X: -3, Y: -9, Z: -9}, Max: coord{X: 9, Y: 9, Z: 9}}}
	l := loader{Pos: vec{X: -40, Y: 7, Z: 100}, Radius: 3, Cap: coord{Y: -1}}
	tracker := must(streaming.NewTracker(grid))
	must(tracker.Add(l))
	s := must(streaming.NewStreamer(tracker, streaming.Config[*plot]{Source: baseSource, Budget: 1000}))
	tracker.Update()
	defer s.Close()
	r := newRig(t, lod.Config[*plot]{Grid: grid, Budget: 1000})
	r.add(l)
	want, got := s.Tick(), r.Tick()
	if !slices.Equal(got.Grids, []streaming.GridInfo{want.Grid}) || got.Stats != want.Stats || got.Totals != want.Totals || len(got.Shown) != want.Stats.TotalVisible {
		t.Errorf("got %+v and %+v, want %+v and %+v", got.Grids, got.Stats, want.Grid, want.Stats)
	}
	frame := streaming.Frame{Time: 5e6, Pos: l.Pos, Yaw: 3, Pitch: 4, AtlasTotal: 9, AtlasUsed: 2}
	gotStats, wantStats := r.Level(0).FrameStats(frame), s.FrameStats(frame)
	if gotStats.WasmMemoryBytes, wantStats.WasmMemoryBytes = 0, 0; gotStats != wantStats {
		t.Errorf("the frame's stats are %+v, want %+v", gotStats, wantStats)
	}
}

func TestTheCutReachesTheEndsOfTheGrid(t *testing.T) {
	t.Parallel()
	for _, pos := range []vec{
		{X: 16 * (math.MaxInt32 - 2), Z: 16 * (math.MinInt32 + 2)},
		{X: -1e-321, Z: -1e-321}, // in chunk -1, but zero once divided by a coarse chunk's size
	} {
		r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: lod.MaxLevels, Budget: 1000})
		l, m := loader{Pos: pos, Radius: 2}, newModel(columns, lod.MaxLevels)
		m.grid.Bounds = &streaming.Box{Min: coord{X: math.MinInt32, Z: math.MinInt32}, Max: coord{X: math.MaxInt32, Z: math.MaxInt32}}
		m.loaders[r.add(l)] = l
		last := r.Tick()
		ok(t, m.follow(last, func(k lod.Key) bool { return r.sink.marks[k] != nil }))
		ok(t, m.checkSeams(last, r.Seams))
		if last.Stats.State != streaming.Idle {
			t.Errorf("the stats are %+v", last.Stats)
		}
	}
}
