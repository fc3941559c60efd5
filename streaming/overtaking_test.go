package streaming_test

import (
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

// oneATick runs frames in which the source ends one load each.
func (r *rig) oneATick(ticks int, result func(Coord) error) {
	r.source.manual = true
	for range ticks {
		r.frame()
		if len(r.source.waiting) > 0 {
			r.source.end(0, result(r.source.waiting[0].pos))
		}
	}
}

func succeed(Coord) error { return nil }

func TestAHintedLoadThatBecomesNearIsNotOvertaken(t *testing.T) {
	withRig(t, Loader{}, Config[content]{Workers: 1}, func(t *testing.T, r *rig) {
		far := at(50, 0, 0)
		must(r.PreloadView(Hint{Pos: mid(far), Radius: 1}))
		r.oneATick(3, succeed)
		ok(t, r.tracker.Set(r.id, usual(far)))
		r.oneATick(30, succeed)
		r.wantResident(cube(far, 1))
	})
}

func TestUrgentResultsAreTakenInBeforeVisibleOnes(t *testing.T) {
	withRig(t, Loader{Radius: 6}, Config[content]{Workers: 2}, func(_ *testing.T, r *rig) {
		must(r.PreloadView(Hint{Pos: mid(at(50, 0, 0)), Radius: 1, Urgent: true}))
		for range 15 {
			r.frame()
		}
		r.wantResident(cube(at(50, 0, 0), 1))
	})
}

func TestNearChunksThatAlwaysFailStarveNoOthers(t *testing.T) {
	failNear := func(c Coord) error { return map[bool]error{true: errSource}[distanceOf(c) <= 2] }
	for _, workers := range []int{0, 1} {
		withRig(t, usual(Coord{}), Config[content]{Workers: workers, Budget: 2, RetryTicks: 1, MaxRetryTicks: 1}, func(t *testing.T, r *rig) {
			if r.source.fail = failNear; workers > 0 {
				r.oneATick(1000, failNear)
			}
			for range 200 * (1 - workers) {
				r.frame()
			}
			equal(t, "loaded", r.frame().TotalLoaded, 343-125)
		})
	}
}

func TestManyEditsOverAHealthyStoreHoldBackNoLoad(t *testing.T) {
	withStore(t, Config[content]{MaxUnsaved: 100}, func(_ *testing.T, r *rig, _ *testStore) {
		r.edit(firstChunks(343)...)
		must(r.tracker.Add(usual(at(50, 0, 0))))
		r.wantState(r.frame(), Idle, StallNone)
	})
}

func TestACrowdOnOneSpotCostsABoundedEffortEachTick(t *testing.T) {
	var scores int
	c := countScores(&scores)
	c.Budget, c.Slots = 256, LRU(4913)
	withRig(t, Loader{Radius: 8}, c, func(t *testing.T, r *rig) {
		for range 2000 {
			must(r.tracker.Add(Loader{Radius: 8}))
		}
		bounded := func(what string, f func()) {
			t.Helper()
			scores = 0
			if f(); scores > 200_000 {
				t.Fatalf("%s scored %d chunks", what, scores)
			}
		}
		for range 19 {
			bounded("a tick", func() { equal(t, "loaded", r.frame().LoadedThisTick, 256) })
			bounded("Explain", func() { r.Explain(at(8, 8, 8)) })
		}
		r.wantState(r.frame(), Idle, StallNone)
		must(r.tracker.Add(Loader{Pos: mid(at(99, 0, 0)), Radius: 40}))
		bounded("joining a full LRU", func() { equal(t, "evicted", r.frame().UnloadedThisTick, 27) })
	})
}
