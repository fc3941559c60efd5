package lod_test

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// underfoot reports whether k, or a sibling, holds some of the 3×3×3 around a base chunk.
func underfoot(k lod.Key, c cell, levels int) (near bool) {
	parent := min(int(k.Level)+1, levels-1)
	eachCell(cell{c[0] - 1, c[1] - 1, c[2] - 1}, cell{c[0] + 1, c[1] + 1, c[2] + 1}, func(c cell) {
		near = near || above(keyOf(0, c), parent) == above(k, parent)
	})
	return near
}

func TestAfterATeleportTheGroundUnderfootComesBeforeTheFarView(t *testing.T) {
	t.Parallel()
	const levels = 5
	for name, to := range map[string]cell{"past the horizon": {-9000, 3, 4001}, "within it": {40, -8, 17}} {
		r := newRig(t, lod.Config[*plot]{Levels: levels, Budget: 1000})
		id := r.add(loader{Radius: 3, View: streaming.View{Forward: vec{X: 1}, FOV: 60}})
		r.rest()
		own := keyOf(0, to)
		r.asked = nil
		ok(t, r.SetBudget(4))
		ok(t, r.Move(id, cubes.Center(own.Pos)))
		if r.Tick(); r.asked[0] != own || name == "past the horizon" && !r.IsShown(own) {
			t.Errorf("%s: the first load is %v; %v", name, r.asked[0], r.Explain(own))
		}
		for underfoot(r.asked[len(r.asked)-1], to, levels) {
			if slices.Contains(r.Tick().Hidden, own) {
				t.Errorf("%s: a coarser chunk took the ground's place", name)
			}
		}
		eachCell(cell{to[0] - 1, to[1] - 1, to[2] - 1}, cell{to[0] + 1, to[1] + 1, to[2] + 1}, func(c cell) {
			if !r.IsShown(keyOf(0, c)) {
				t.Errorf("%s: the far view has begun, and %v", name, r.Explain(keyOf(0, c)))
			}
		})
	}
}

// farOrder returns the loads of a first fill at the origin, less the ground underfoot.
func farOrder(t *testing.T, c lod.Config[*plot], l loader) []lod.Key {
	c.Levels, c.Budget = 4, 10_000
	r := newRig(t, c)
	r.add(l)
	r.rest()
	return slices.DeleteFunc(r.asked, func(k lod.Key) bool { return underfoot(k, cell{}, c.Levels) })
}

func coarserFirst(a, b lod.Key) int { return int(b.Level) - int(a.Level) }

func TestCoarseChunksLoadBeforeFineOnesAndPreloadsLastBelowTheTopLevel(t *testing.T) {
	t.Parallel()
	order := farOrder(t, lod.Config[*plot]{Grid: columns}, loader{Pos: vec{X: 1, Z: 1}, Radius: 5, PreloadRadius: 7})
	isPreload := func(k lod.Key) bool {
		return k.Level < 3 && (max(k.Pos.X, k.Pos.Z) > 5 || min(k.Pos.X, k.Pos.Z) < -6)
	}
	first := slices.IndexFunc(order, isPreload)
	if first < 0 || !slices.IsSortedFunc(order[:first], coarserFirst) || !slices.IsSortedFunc(order[first:], coarserFirst) ||
		slices.ContainsFunc(order[first:], func(k lod.Key) bool { return !isPreload(k) }) {
		t.Errorf("the order is %v", order)
	}
}

func TestTheViewLoadsBeforeTheRestButAfterTheTopLevel(t *testing.T) {
	t.Parallel()
	l := loader{Pos: vec{X: 1, Y: 1, Z: 1}, Radius: 5, View: streaming.View{Forward: vec{X: 1}, FOV: 60}}
	ahead := func(k lod.Key) bool { return k.Pos.X > 2*max(k.Pos.Y, -k.Pos.Y, k.Pos.Z, -k.Pos.Z) }
	behind := func(k lod.Key) bool { return k.Pos.X < -2 }
	stage := func(k lod.Key) int { // in the order that is wanted
		switch {
		case k.Level == 3 && ahead(k):
			return 0
		case k.Level == 3:
			return 1
		case ahead(k):
			return 10 - int(k.Level)
		}
		return 20 - int(k.Level)
	}
	plain := func(c lod.Config[*plot]) []lod.Key {
		return slices.DeleteFunc(farOrder(t, c, l), func(k lod.Key) bool { return !ahead(k) && !behind(k) })
	}
	order := plain(lod.Config[*plot]{})
	if len(order) < 1000 || !slices.IsSortedFunc(order, func(a, b lod.Key) int { return stage(a) - stage(b) }) {
		t.Errorf("the order is %v", order)
	}
	if order := plain(lod.Config[*plot]{Weights: streaming.PriorityWeights{Distance: 1}}); !slices.IsSortedFunc(order, coarserFirst) {
		t.Errorf("with no weight on visibility, the order is %v", order)
	}
}

func TestATurnOrNewWeightsReorderWhatIsWaiting(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Budget: 20})
	id := r.add(loader{Radius: 30, View: streaming.View{Forward: vec{X: 1}, FOV: 40}})
	r.ticks(3)
	next := func() (least, most int32) {
		r.asked, least, most = nil, math.MaxInt32, math.MinInt32
		for r.Tick(); len(r.asked) > 0; r.asked = r.asked[1:] {
			least, most = min(least, r.asked[0].Pos.X), max(most, r.asked[0].Pos.X)
		}
		return least, most
	}
	ok(t, r.Look(id, streaming.View{Forward: vec{X: -1}, FOV: 40}))
	if _, most := next(); most >= 0 {
		t.Errorf("after turning to -X it loaded at X = %d", most)
	}
	ok(t, r.SetWeights(streaming.PriorityWeights{Distance: 1}))
	if least, most := next(); least < -3 || most > 3 {
		t.Errorf("closest first, it loaded from X = %d to %d", least, most)
	}
}

func TestALoaderThatKeepsTeleportingStarvesNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 4, Budget: 16})
	restless, still := r.add(loader{Radius: 3}), r.add(loader{Pos: vec{X: -1e6}, Radius: 3})
	// It needs 241 chunks, and gets at least a quarter of the budget once the near chunks' lead of 512 is spent.
	for tick := range 100 {
		ok(t, r.Move(restless, vec{X: 1e4 * float64(tick)}))
		r.Tick()
	}
	if ready, fraction := r.Ready(still); !ready || fraction != 1 {
		t.Errorf("the loader that stands has %v of its chunks", fraction)
	}
	if ready, fraction := r.Ready(restless); ready || fraction == 0 {
		t.Errorf("the other has %v", fraction)
	}
}

func TestLoadersShareTheBudgetInProportion(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 4, Budget: 16})
	r.add(loader{Pos: vec{X: 1e6}, Radius: 30, Share: 3})
	r.add(loader{Pos: vec{X: -1e6}, Radius: 30})
	r.ticks(20) // the ground of both
	r.asked = nil
	r.ticks(100)
	if east := len(slices.DeleteFunc(r.asked, func(k lod.Key) bool { return k.Pos.X < 0 })); east < 1195 || east > 1205 {
		t.Errorf("a share of 3 against 1 got %d of 1,600 loads", east)
	}
}

func TestFailuresStarveNothingAndTheGroundIsRetriedFirst(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 3, MaxRetryTicks: 8})
	r.fail = func(lod.Key) error { return errSource }
	r.add(loader{Radius: 20})
	r.ticks(200)
	tried := keySet{}
	for _, k := range r.asked {
		tried[k] = true
	}
	if st := r.LastTick().Stats; len(tried) != st.TotalVisible || len(r.asked) > 200*16*4 || st.Reason != streaming.StallFailingLoads {
		t.Errorf("%d loads tried %d chunks; %+v", len(r.asked), len(tried), st)
	}
	r.fail = nil
	if r.ticks(8 + 36/4); !r.IsShown(lod.Key{}) {
		t.Error(r.Explain(lod.Key{}))
	}
}

func TestOneBudgetServesAllLevels(t *testing.T) {
	t.Parallel()
	for cost, want := range map[float64]int{1: 3, 0.5: 6, 0: 48, -1: 48, math.NaN(): 3, math.Inf(1): 3, 1e9: 1} {
		r := newRig(t, lod.Config[*plot]{Levels: 4, Budget: 3, Cost: func(*plot) float64 { return cost }})
		r.add(loader{Radius: 3})
		if r.ticks(20); len(r.asked) != 20*want {
			t.Errorf("at a cost of %v, 20 ticks loaded %d chunks, want %d each", cost, len(r.asked), want)
		}
	}
}

func TestOnePoolServesAllLevelsAndLeavingCancelsLoads(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var running, cancelled atomic.Int32
		source := lod.SourceFunc[int](func(ctx context.Context, _ lod.Key) (int, error) {
			running.Add(1)
			defer running.Add(-1)
			<-ctx.Done()
			cancelled.Add(1)
			return 0, ctx.Err()
		})
		p := must(lod.New(lod.Config[int]{Levels: 5, Source: source, Workers: 3, Budget: 200}))
		id := must(p.Add(loader{Radius: 1}))
		for range 40 {
			p.Tick()
			synctest.Wait()
		}
		if st := p.LastTick().Stats; running.Load() != 3 || st.InFlight != st.TotalVisible || st.Reason != streaming.StallSlowSource {
			t.Errorf("%d loads are running; %+v", running.Load(), st)
		}
		ok(t, p.Remove(id))
		p.Tick()
		synctest.Wait()
		if last := p.Tick(); running.Load() != 0 || cancelled.Load() < 3 || len(last.Failed)+last.Stats.InFlight > 0 {
			t.Errorf("%d loads are running; %+v", running.Load(), last)
		}
		ok(t, p.Close())
	})
}

func TestATickStopsAtItsTimeBudget(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 3, Budget: 1000, TimeBudget: 5 * time.Millisecond})
		r.fail = func(lod.Key) error { time.Sleep(2 * time.Millisecond); return nil }
		r.add(loader{Radius: 3})
		start := time.Now()
		if r.ticks(20); time.Since(start) != 100*time.Millisecond {
			t.Errorf("20 ticks took %v", time.Since(start))
		}
		r.rest()
	})
}

func TestEvictionsAfterATeleportAreSpreadOverTicks(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Levels: 3, Budget: 10_000})
	id := r.add(loader{Radius: 4})
	left := r.rest().Stats.TotalLoaded
	ok(t, r.SetBudget(1))
	ok(t, r.Remove(id))
	for range 30 {
		st := r.Tick().Stats
		if left -= st.UnloadedThisTick; st.UnloadedThisTick > 140 {
			t.Fatalf("a tick evicted %d chunks", st.UnloadedThisTick)
		}
	}
	if left != 0 || lod.Families(r.Pyramid) != 0 {
		t.Errorf("%d chunks and %d families are left", left, lod.Families(r.Pyramid))
	}
}

// It is not parallel, since it counts the whole process's allocations.
func TestAnIdleTickAllocatesNothing(t *testing.T) {
	for _, workers := range []int{0, 2} {
		p := must(lod.New(lod.Config[*plot]{
			Levels: 4, Source: lod.SourceFunc[*plot](newPlot), Workers: workers, Budget: 1000, Fold: foldPlot, TimeBudget: time.Hour,
		}))
		id, turn := must(p.Add(loader{Radius: 2})), 0.0
		for p.Tick().Stats.State != streaming.Idle {
			time.Sleep(time.Millisecond)
		}
		ok(t, p.Edit(coord{}, func(**plot) {}))
		frame := func() { // it moves inside its chunk, and turns
			turn += 0.1
			ok(t, p.Move(id, vec{X: 16 + math.Sin(turn)}))
			ok(t, p.Look(id, streaming.View{Forward: vec{X: math.Sin(turn), Z: math.Cos(turn)}, FOV: 60}))
			p.Tick()
			p.FrameStats(streaming.Frame{})
		}
		if n := testing.AllocsPerRun(100, frame); n > 0 {
			t.Errorf("with %d workers a frame allocates %v times", workers, n)
		}
		ok(t, p.Close())
	}
}
