package streaming_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	. "github.com/chunkstream/chunkstream/streaming"
)

func TestTheBudgetGoesToTheClosestChunks(t *testing.T) {
	tracker := must(NewTracker(Grid{Bounds: &Box{Max: at(9, 0, 0)}}))
	must(tracker.Add(Loader{Radius: 9}))
	s := must(NewStreamer(tracker, Config[int32]{Source: trivial, Budget: 2}))
	defer s.Close()
	tracker.Update()
	tick := s.Tick()
	equal(t, "visible", tick.Stats.TotalVisible, 10)
	equal(t, "changes", tick.Changes, []Change{{Kind: ChunkActivated}, {Kind: ChunkActivated, Pos: at(1, 0, 0)}})
}

func TestAColdStartTakes86TicksAndIsReadyAtTheLast(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{}, func(t *testing.T, r *rig) {
		ready, _ := r.Ready(r.id)
		equal(t, "ready before an update", ready, false)
		for tick := 1; tick <= 86; tick++ {
			st, resident := r.frame(), min(4*tick, 343)
			ready, fraction := r.Ready(r.id)
			equal(t, "pending, loaded and cached", [3]int{st.PendingCount, st.TotalLoaded, st.CachedCount}, [3]int{343 - resident, resident, 0})
			equal(t, "state", st.State, map[bool]StreamState{false: Loading, true: Idle}[tick == 86])
			equal(t, "ready", ready, tick == 86)
			equal(t, "fraction", fraction, float64(resident)/343)
		}
		equal(t, "loaded at", [3]bool{r.IsChunkLoadedAt(Vec3{X: -96}), r.IsChunkLoadedAt(Vec3{X: -97}), r.IsChunkLoadedAt(Vec3{X: math.NaN()})}, [3]bool{true})
	})
}

func TestPausingStallsForThatReason(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{}, func(_ *testing.T, r *rig) {
		r.SetPaused(true)
		r.wantState(r.frame(), Stalled, StallPaused)
		r.SetPaused(false)
		r.wantState(r.frame(), Loading, StallNone)
	})
}

func TestWaitingForWorkersIsLoadingFor30Ticks(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{Workers: 2}, func(t *testing.T, r *rig) {
		r.source.manual = true
		for range 29 {
			r.wantState(r.frame(), Loading, StallNone)
		}
		st := r.frame()
		r.wantState(st, Stalled, StallSlowSource)
		equal(t, "in flight", st.InFlight, 8)
		r.source.end(0, nil)
		r.wantState(r.frame(), Loading, StallNone)
	})
}

func TestFreeAndFailingChunksAreBoundedAt16TimesTheBudget(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{Cost: func(content) float64 { return 0 }}, func(t *testing.T, r *rig) {
		st := r.frame()
		equal(t, "loaded and spent", [2]float64{float64(st.LoadedThisTick), st.BudgetUsed}, [2]float64{64, 0})
		r.source.fail = func(Coord) error { return errSource }
		r.wantState(r.frame(), Stalled, StallFailingLoads)
		equal(t, "failures", len(r.changed(ChunkLoadFailed)), 64)
	})
}

func TestAFailingChunkFailsAloneUntilItIsMended(t *testing.T) {
	bad := at(1, 0, 0)
	for _, workers := range []int{0, 3} {
		for _, fault := range []func() error{func() error { return errSource }, func() error { panic(errSource) }} {
			withRig(t, usual(Coord{}), Config[content]{Workers: workers}, func(t *testing.T, r *rig) {
				r.source.fail = func(c Coord) error {
					if c == bad {
						return fault()
					}
					return nil
				}
				r.settle()
				for range 300 {
					r.wantState(r.frame(), Stalled, StallFailingLoads)
				}
				st := r.LastTick().Stats
				equal(t, "loaded and failed", [2]int{st.TotalLoaded, st.Failed}, [2]int{342, 1})
				equal(t, "failures, each after twice the wait", r.changed(ChunkLoadFailed), slices.Repeat([]Coord{bad}, 6))
				equal(t, "state", r.tracker.State(bad), ChunkLoaded)
				wantErr(t, r.Explain(bad).Err, errSource)

				r.source.fail = nil
				for range 256 {
					st = r.frame()
				}
				r.wantState(st, Idle, StallNone)
				equal(t, "failed", st.Failed, 0)
				ok(t, r.Explain(bad).Err)
			})
		}
	}
}

func TestPromotionKeepsTheRunningLoad(t *testing.T) {
	withRig(t, Loader{PreloadRadius: 1, UnloadRadius: 2}, Config[content]{Workers: 40}, func(t *testing.T, r *rig) {
		r.source.manual = true
		r.frame()
		r.moveTo(at(1, 0, 0))
		r.frame()
		r.source.release()
		r.settle()
		r.wantResident(cube(at(1, 0, 0), 1))
		equal(t, "source calls", len(r.source.calls), 27+9)
	})
}

func TestALoadThatEndsOnTheTickOfItsUnloadIsNeverActivated(t *testing.T) {
	withRig(t, Loader{}, Config[content]{Workers: 1}, func(t *testing.T, r *rig) {
		r.frame()
		r.moveTo(at(5, 0, 0))
		r.settle()
		equal(t, "source calls", len(r.source.calls), 2)
		equal(t, "changes", r.changes, []Change{{Kind: ChunkActivated, Pos: at(5, 0, 0)}})
	})
}

func TestGridInfoIsTheViewersBoxAlone(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{}, func(t *testing.T, r *rig) {
		far := at(1000, 1000, 1000)
		other := must(r.tracker.Add(usual(far)))
		grid := func() GridInfo { r.frame(); return r.LastTick().Grid }
		equal(t, "first loader", grid(), GridInfo{Box: cube(Coord{}, 3), Reach: at(3, 3, 3)})
		ok(t, r.SetViewer(other))
		equal(t, "named viewer", grid().Box, cube(far, 3))
		ok(t, r.tracker.Remove(other))
		equal(t, "after its removal", grid().Box, cube(Coord{}, 3))
		ok(t, r.tracker.Remove(r.id))
		equal(t, "empty with no loader", grid().Box.Empty(), true)
	})
}

func TestAFlightLoadsAfterTheViewAndBeforeAHint(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{}, func(t *testing.T, r *rig) {
		hint := must(r.PreloadView(Hint{Pos: mid(at(0, 50, 0)), Radius: 1}))
		flight := &line{from: mid(Coord{}), to: mid(at(80, 0, 0))}
		must(r.Predict(flight))
		must(r.PreloadView(Hint{Pos: mid(at(0, 0, 50)), Radius: 1, Urgent: true}))
		r.settle()
		order := r.puts()
		for _, part := range []struct {
			box Box
			n   int
		}{
			{cube(Coord{}, 1), 27}, {cube(at(0, 0, 50), 1), 27}, {cube(Coord{}, 3), 316},
			{cube(at(20, 0, 0), 1), 27}, {cube(at(40, 0, 0), 1), 27}, {cube(at(60, 0, 0), 1), 27}, {cube(at(80, 0, 0), 1), 27},
			{cube(at(0, 50, 0), 1), 27},
		} {
			for _, c := range order[:part.n] {
				equal(t, c.String()+" is in turn", part.box.Contains(c), true)
			}
			order = order[part.n:]
		}
		equal(t, "activated", len(r.changed(ChunkActivated)), 343)

		flight.progress = 0.5
		hint.Cancel()
		hint.Cancel()
		r.frame()
		for c, want := range map[Coord]Class{at(40, 0, 0): ClassCached, at(60, 0, 0): ClassPredicted, at(0, 50, 0): ClassCached} {
			equal(t, "class of "+c.String(), r.Explain(c).Class, want)
		}
	})
}

func TestStreamersOnOneTrackerGoAtTheirOwnPace(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{Budget: 400}, func(t *testing.T, r *rig) {
		r.frame()
		late := must(NewStreamer(r.tracker, Config[int32]{Source: trivial}))
		equal(t, "pending", late.Tick().Stats.PendingCount, 339)
		r.moveTo(at(20, 0, 0))
		r.frame()
		equal(t, "loaded", settle(t, late).TotalLoaded, 343+4)
		ok(t, late.Close())
		r.moveTo(at(40, 0, 0))
		r.wantState(r.frame(), Idle, StallNone)
	})
}

func TestAStreamersFeedWaitsUntilChunksAreResident(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{}, func(t *testing.T, r *rig) {
		feed := must(r.Feed(r.id))
		r.frame()
		equal(t, "first tick", feedCounts(feed), [2]int{Entered: 4})
		ok(t, r.tracker.Remove(r.id))
		r.frame()
		equal(t, "leaving", feedCounts(feed), [2]int{Left: 4})
	})
}

func TestExplainSaysWhyInOneLine(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{Budget: 1, Slots: LRU(2)}, func(t *testing.T, r *rig) {
		says := func(c Coord, want string) {
			t.Helper()
			if got := r.Explain(c).String(); !strings.Contains(got, want) || strings.Contains(got, "\n") {
				t.Errorf("got %q, want it to say %q", got, want)
			}
		}
		r.frame()
		says(Coord{}, "chunk (0, 0, 0): loaded, resident, class near, slot 0; loaders [0.1]; score 1.55 = distance 1.00 + direction 0.25 + lod 0.30")
		says(at(0, -1, 0), "number 2 in the queue")
		says(at(9, 0, 0), "no loader or hint covers it")
		r.source.fail = func(c Coord) error {
			if c.X < 0 {
				panic("two\nlines")
			}
			return nil
		}
		r.frame()
		says(at(-1, 0, 0), "it failed at attempt 1, with the next in 8 ticks; last error: load chunk (-1, 0, 0): panic: two lines")
		says(at(3, 0, 0), "no slot")
		r.SetPaused(true)
		says(at(3, 0, 0), "paused")
	})
}

func TestOpeningAndClosingLeavesNoGoroutine(t *testing.T) {
	tracker, _ := started(usual(Coord{}))
	for range 100 {
		s := must(NewStreamer(tracker, Config[int32]{Source: trivial, Workers: 4}))
		s.Tick()
		s.Tick()
		ok(t, s.Close())
		ok(t, s.Close())
		equal(t, "after Close", s.Tick().Stats.TotalLoaded, 0)
		wantErr(t, s.Edit(Coord{}, func(*int32) {}), ErrClosed)
	}
	goleak.VerifyNone(t)
}

func TestBadConfigurationsNameTheField(t *testing.T) {
	tracker, _ := started(Loader{})
	for want, c := range map[string]Config[content]{
		"Budget": {Budget: -1}, "Workers": {Workers: 1 << 20}, "TurnAngle": {TurnAngle: math.NaN()},
		"LRU(0)": {Slots: LRU(0)}, "Modular(8, 0, 8)": {Slots: Modular(8, 0, 8)}, "Unbounded(-1)": {Slots: Unbounded(-1)},
		"more than": {Slots: Modular(1<<30, 1<<30, 1<<30)}, "lod weight": {Weights: PriorityWeights{LOD: -1}},
		"Codec": {Store: &testStore{}}, "Source": {}, "Config.Size": {Slots: Bytes(1)}, "Bytes(0)": {Slots: Bytes(0)},
		"TimeBudget": {TimeBudget: -1}, "SaveGenerated": {SaveGenerated: true},
	} {
		if want != "Source" {
			c.Source = &testSource{}
		}
		if _, err := NewStreamer(tracker, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestAWalkAllocatesNothingAndHoldsNoMoreAsItGoes(t *testing.T) {
	for _, slots := range []Slots{Unbounded(100), LRU(500), Modular(8, 8, 8)} {
		_, tracker, move := workload{"", 1, 3, 1, origin, onward}.tracker(t, Grid{})
		s := must(NewStreamer(tracker, Config[int32]{Source: trivial, Budget: 50, Slots: slots}))
		var packed []float32
		frame := func() {
			move()
			tracker.Update()
			s.Tick()
			s.Tick()
			packed = s.FrameStats(Frame{}).Pack(packed)
		}
		for range 500 {
			frame()
		}
		equal(t, "allocations", testing.AllocsPerRun(500, frame), 0)
		equal(t, "allocations when idle", testing.AllocsPerRun(100, func() { s.Tick() }), 0)
		if n := s.Footprint(); n > 700 {
			t.Errorf("holds %d pages and rows", n)
		}
	}
}

func TestALoadWithWorkersAllocatesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("the short tests also run with the race detector, whose builds allocate")
	}
	equal(t, "allocations", allocationsPerLoad(t), 0)
}

func TestFrameStatsPackAtTheirFixedIndexes(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{}, func(t *testing.T, r *rig) {
		r.frame()
		frame := Frame{Time: 16 * time.Millisecond, Pos: Vec3{X: 70, Y: 1, Z: -2}, Yaw: 90, Pitch: -10, AtlasTotal: 64, AtlasUsed: 3}
		got := r.FrameStats(frame).Pack(nil)
		equal(t, "memory is counted", got[9] > 1e5, true)
		equal(t, "frame", got[:20], []float32{16, 70, 1, -2, 90, -10, 4, 64, 3, got[9], 339, 1, 4, 0, 4, 0, 2, 0, -1, 4})
	})
}
