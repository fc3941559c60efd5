package contract

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const slowLoad = 5 * time.Millisecond

// warmUp loads so much from a quick source that batches are as large as they get.
func (r *rig) warmUp() {
	id := r.join(at(-far.X, -far.Z), 12)
	r.rest()
	r.ok(r.Remove(id))
	r.rest()
	r.source.calls()
}

func distance(a, b coord) int32 { return max(a.X-b.X, b.X-a.X, a.Z-b.Z, b.Z-a.Z) }

func TestAQuickSourceIsLoadedInBatchesWithEverySetting(t *testing.T) {
	for name, c := range map[string]config{
		"plain": {}, "cost": {Cost: func(plot) float64 { return 1 }}, "time_budget": {TimeBudget: timeBudget},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				c.Budget, c.Store = 10_000, &indexedDisk{disk: r.disk}
				r.start(c)
				r.warmUp()
				before := r.last
				r.join(home, 12)
				r.join(far, 12)
				r.rest()
				loads, batches := r.last.Totals.Generated-before.Totals.Generated, r.last.Traffic.Batches-before.Traffic.Batches
				r.want(batches > 0 && loads >= 8*batches, "%d loads in %d batches", loads, batches)
				r.want(len(r.source.calls()) == int(loads), "some chunks were loaded twice")
			})
		})
	}
}

// The second source is too slow to keep up, so its chunks are first looked up in the store.
func TestACrowdThatJoinsIsLoadedInBatchesThoughItTakesManyTicks(t *testing.T) {
	for _, load := range []time.Duration{0, 100 * time.Microsecond} {
		t.Run(load.String(), func(t *testing.T) {
			each(t, []kind{{0, 4}}, func(r *rig) {
				r.start(config{Budget: 2048, Store: &indexedDisk{disk: r.disk}})
				r.source.during.set(takes[key](load))
				r.warmUp()
				before := r.last
				for i := range int32(40) {
					r.join(at(101*i, 0), 8)
				}
				r.rest()
				loads, batches := r.last.Totals.Generated-before.Totals.Generated, r.last.Traffic.Batches-before.Traffic.Batches
				r.want(loads == 40*17*17 && loads >= 3*batches, "%d loads in %d batches", loads, batches)
			})
		})
	}
}

func TestASlowSourceGetsTheOwnChunkFirstAndKeepsAllWorkersBusy(t *testing.T) {
	for _, wasQuick := range []bool{false, true} {
		t.Run(fmt.Sprintf("was_quick_%v", wasQuick), func(t *testing.T) {
			each(t, withWorkers, func(r *rig) {
				r.start(config{})
				if wasQuick {
					r.warmUp()
				}
				r.source.during.set(takes[key](slowLoad))
				ready := r.ready(r.join(home, 6))
				r.within(2, "the own chunk", r.has(home))
				asked := r.source.calls()
				r.want(slices.Contains(asked[:2*r.workers], base(home)), "the first loads are %v", asked)
				// It may take one tick to notice that the source has turned slow.
				r.within(2+r.levels*2, "the ground", func() bool {
					return !slices.ContainsFunc(slices.Collect(around(home, 1).All()), func(c coord) bool { return r.mark(c) < 0 })
				})
				perTick := r.workers * int(frameTime/slowLoad)
				r.within(r.last.Stats.PendingCount/perTick+3, "the view", func() bool {
					r.want(r.source.busy() == r.workers || r.last.Stats.PendingCount < 3*perTick, "%d workers are busy: %+v", r.source.busy(), r.last.Stats)
					return ready()
				})
			})
		})
	}
}

func TestASlowSourceGetsItsChunksInOrderOfPriority(t *testing.T) {
	each(t, []kind{{0, 4}, {1, 4}}, func(r *rig) {
		r.start(config{})
		r.source.during.set(takes[key](slowLoad))
		r.join(home, 8)
		r.rest()
		asked := r.source.calls()
		for i, k := range asked[:len(asked)-2*r.workers] { // those that are read or generated together end in any order
			later := asked[i+2*r.workers]
			r.want(distance(k.Pos, home) <= distance(later.Pos, home), "load %d is %v, and %v comes later", i, k, later)
		}
	})
}

func TestAJoinersGroundOvertakesTheLoadsThatWaitForAWorker(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{})
		r.source.during.set(takes[key](slowLoad))
		r.join(home, 8)
		r.want(r.frames(10).PendingCount > 100, "too little is left to overtake: %+v", r.last.Stats)
		r.join(far, 1)
		r.within(3, "the joiner's own chunk", r.has(far))
	})
}

func TestALoadInFlightIsPromotedWhenALoaderComesNear(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{})
		r.source.during.set(takes[key](slowLoad))
		id, corner := r.join(home, 10), at(10, 10)
		r.frames(10)
		r.want(r.mark(corner) < 0, "the corner is there already")
		r.moveTo(id, corner)
		r.within(3+r.levels, "the new own chunk, among the ground of every level", r.has(corner))
		r.want(occurrences(r.source.calls(), base(corner)) == 1, "it was loaded twice")
	})
}

func TestALoadThatHangsHoldsUpNoOtherOfItsBatch(t *testing.T) {
	for name, hang := range map[string]func(*rig, coord){
		"source": func(r *rig, c coord) { r.source.during.set(only(base(c), takes[key](forever))) },
		"store":  func(r *rig, c coord) { r.disk.loading.set(only(c, takes[coord](forever))) },
	} {
		for _, stuck := range []coord{home, at(3, 3), at(-8, -8)} {
			t.Run(fmt.Sprint(name, stuck), func(t *testing.T) {
				each(t, withWorkers, func(r *rig) {
					r.start(config{Budget: 10_000})
					r.warmUp()
					hang(r, stuck)
					r.join(home, 8)
					r.frame()
					r.within(10, "all the others", func() bool { return r.last.Stats.PendingCount == 1 })
					r.want(r.mark(stuck) < 0 && r.last.Stats.InFlight == 1, "%+v", r.last.Stats)
					r.want(r.frames(40).Reason == streaming.StallSlowSource, "%+v", r.last.Stats)
					asked := r.source.calls()
					for _, k := range asked {
						r.want(occurrences(asked, k) == 1, "%v was loaded twice", k)
					}
				})
			})
		}
	}
}

func TestALoadThatHangsHoldsUpNoOtherWhileTheStoreKeepsAnswering(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{Budget: 10_000})
		r.warmUp()
		r.source.during.set(only(base(home), takes[key](forever)))
		r.join(home, 2)
		flier, x := r.join(far, 8), far.X
		r.within(10, "the chunk beside the one that hangs", func() bool {
			x += 4
			r.moveTo(flier, at(x, far.Z))
			return r.mark(at(2, 2)) >= 0
		})
	})
}

func TestOneLoadOfABatchFailsAlone(t *testing.T) {
	for name, fail := range map[string]func(context.Context, key) error{
		"error": always[key](errSource),
		"panic": func(context.Context, key) error { panic(errSource) },
		"goexit": func(context.Context, key) error {
			runtime.Goexit()
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			kinds := everyKind
			if name == "goexit" {
				kinds = withWorkers
			}
			each(t, kinds, func(r *rig) {
				r.start(config{Budget: 10_000})
				r.warmUp()
				bad := at(3, 3)
				r.source.during.set(only(base(bad), fail))
				r.join(home, 8)
				r.join(far, 8)
				stats := r.frames(5)
				r.want(stats.PendingCount == 1 && stats.Failed == 1 && stats.InFlight == 0 && r.last.Totals.Failed == 1, "%+v", r.last)
				r.want(r.count(streaming.ChunkLoadFailed, bad) == 1, "the failure is not among the changes")
				r.source.during.set(nil)
				r.within(8, "the retry", r.has(bad))
			})
		})
	}
}

func TestLeavingCancelsTheRunningLoadsAndBeginsNoOther(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{Budget: 10_000})
		r.warmUp()
		r.source.during.set(takes[key](forever))
		id := r.join(home, 8)
		r.frames(2)
		r.want(len(r.source.calls()) == r.workers, "not every worker has a load")
		r.ok(r.Remove(id))
		r.tickOnly() // a freed worker may begin a load that this tick has yet to cancel
		r.frame()
		r.source.calls()
		stats := r.frames(2)
		r.want(r.source.busy() == 0 && len(r.source.calls()) == 0, "%d loads still run", r.source.busy())
		r.want(stats.InFlight+stats.TotalLoaded+stats.Failed == 0 && r.last.Totals.Failed == 0, "%+v", r.last)
	})
}

func TestCancellingSomeLoadsOfABatchLeavesTheOthers(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{Budget: 10_000})
		r.warmUp()
		g := make(gate)
		var cancelled atomic.Int32
		r.source.during.set(func(ctx context.Context, k key) error {
			err := waitsAt[key](g)(ctx, k)
			if err != nil && k.Level == 0 && around(at(6, 0), 8).Contains(k.Pos) {
				cancelled.Add(1)
			}
			return err
		})
		id := r.join(home, 8)
		r.frame()
		r.moveTo(id, at(6, 0))
		r.frame()
		close(g)
		r.rest()
		r.want(cancelled.Load() == 0 && r.last.Totals.Failed == 0, "%d loads of wanted chunks were cancelled: %+v", cancelled.Load(), r.last.Totals)
		r.want(r.mark(at(-8, 0)) < 0 && !r.activated[at(-8, 0)], "a cancelled load arrived")
	})
}

func TestBatchesKeepWithinTheBudget(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{Cost: func(p plot) float64 { return float64(p.key.Pos.X & 1) }})
		r.warmUp()
		r.ok(r.SetBudget(10))
		r.join(far, 6)
		ready := r.ready(r.join(home, 6))
		r.frames(r.loadTicks())
		r.within(100, "the view", func() bool {
			stats := r.last.Stats
			r.want(stats.BudgetUsed == 10 || stats.BudgetUsed < 10 && stats.PendingCount == 0, "%+v", stats)
			return ready()
		})
	})
}

func TestABatchThatOutgrowsTheBudgetIsTakenInOverSeveralTicks(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{})
		r.warmUp()
		r.join(far, 3)
		r.join(home, 3)
		r.frame()
		r.ok(r.SetBudget(5))
		for range 15 {
			r.want(r.frame().LoadedThisTick == 5, "%+v", r.last.Stats)
		}
	})
}

func TestACostThatIsNoNumberCountsAsOne(t *testing.T) {
	for cost, perTick := range map[float64]int{math.NaN(): 4, math.Inf(1): 4, math.Inf(-1): 4, -1: 64, math.MaxFloat64: 1} {
		t.Run(fmt.Sprint(cost), func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				r.start(config{Budget: 4, Cost: func(plot) float64 { return cost }})
				r.join(home, 10)
				r.frames(r.loadTicks())
				for range 3 {
					loaded := r.frame().LoadedThisTick // some of the loads in flight may only have looked in the store
					r.want(loaded <= perTick && loaded > perTick*3/4, "want %d loads: %+v", perTick, r.last.Stats)
				}
			})
		})
	}
}

func TestAPanicInCostReachesTheCallerAndLosesNoChunk(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		calls := 0
		r.start(config{Cost: func(plot) float64 {
			calls++
			if calls == 12 {
				panic("too dear")
			}
			return 1
		}})
		r.join(home, 2)
		value := panicOf(func() { r.frames(3) })
		r.want(value == "too dear", "Tick panicked with %v", value)
		r.rest()
		for c := range around(home, 2).All() {
			r.want(r.activated[c], "%v was never reported", c)
		}
		r.want(r.last.Totals.Failed == 0, "%+v", r.last.Totals)
	})
}

func TestAViewFillsAfterItsLoaderWentAwayAndBackDuringAPause(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{Budget: 8})
		id := r.join(home, 3)
		r.join(at(-far.X, 0), 3)
		r.rest()
		r.SetPaused(true)
		for _, c := range []coord{far, home} {
			r.moveTo(id, c)
			r.frames(3)
		}
		r.want(r.last.Stats.Reason == streaming.StallPaused, "%+v", r.last.Stats)
		r.SetPaused(false)
		r.within(40, "the view", r.ready(id))
	})
}

// The work is the number of chunks that are scored, which Config.LOD can count.
func TestUrgentHintsOnOneSpotCostAboutWhatLoadersThereDo(t *testing.T) {
	each(t, streamers, func(r *rig) {
		work := func(add func()) (scored int) {
			r.start(config{Budget: 4, LOD: func(coord, int) uint8 {
				scored++
				return 0
			}})
			for range 1000 {
				add()
			}
			r.frame()
			r.within(100, "every chunk", func() bool { return r.last.Stats.TotalLoaded == 17*17 })
			return scored
		}
		loaders := work(func() { r.join(home, 8) })
		hints := work(func() {
			must(r.streamer().PreloadView(streaming.Hint{Pos: columns.Center(home), Radius: 8, Urgent: true}))
		})
		r.Logf("scores for the loaders: %d; for the hints: %d", loaders, hints)
		r.want(hints <= 2*loaders, "the hints took over twice the work")
	})
}

// In a crowd with a large budget, a loader's turn is many chunks.
func TestLongTurnsKeepToTheSharesTheBudgetAndEachLoadersOrder(t *testing.T) {
	each(t, streamers, func(r *rig) {
		const crowd, radius, budget = 64, 8, 1024
		r.start(config{Budget: budget})
		r.warmUp()
		place := func(i int) coord { return at(int32(100*i), 0) }
		var ids []streaming.LoaderID
		for i := range crowd {
			ids = append(ids, must(r.Add(loader{Pos: columns.Center(place(i)), Radius: radius, Share: float64(1 + i%2*2)})))
		}
		for r.last.Stats.TotalLoaded < 6*budget {
			r.want(r.frame().LoadedThisTick <= budget, "%+v", r.last.Stats)
		}
		var loaded [2]float64 // beyond the nine underfoot, by share
		for i, id := range ids {
			_, fraction := r.Ready(id)
			has, due := fraction*17*17-9, float64(r.last.Stats.TotalLoaded-9*crowd)/(2*crowd)*float64(1+i%2*2)
			r.want(math.Abs(has-due) <= 32, "loader %d has %.0f chunks, and its share is %.0f", i, has, due)
			loaded[i%2] += has
			nearestHole, farthest := int32(radius), int32(0)
			for c := range around(place(i), radius).All() {
				if r.mark(c) < 0 {
					nearestHole = min(nearestHole, distance(c, place(i)))
				} else {
					farthest = max(farthest, distance(c, place(i)))
				}
			}
			r.want(farthest <= nearestHole+1, "loader %d has a chunk at %d, and a hole at %d", i, farthest, nearestHole)
		}
		r.want(math.Abs(loaded[1]/loaded[0]-3) < 0.6, "the loads were %v", loaded)
		r.want(r.rest().TotalLoaded == crowd*17*17 && len(r.source.calls()) == crowd*17*17, "%+v", r.last.Stats)
	})
}

func TestARoundViewHasTheChunksWithinItsRadius(t *testing.T) {
	each(t, []kind{{0, 0}, {0, 4}, {1, 0}, {1, 4}}, func(r *rig) {
		r.start(config{})
		id := must(r.Add(loader{Radius: 8, Round: true}))
		c := r.connect(id)
		for _, place := range []coord{home, beside, at(2, 1)} {
			r.moveTo(id, place)
			stats := r.rest()
			c.pull()
			r.want(r.ready(id)() && stats.TotalLoaded == 225 && len(c.plots) == 225, "the client has %d chunks: %+v", len(c.plots), stats)
		}
	})
}
