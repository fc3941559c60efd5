//go:build linux

package streaming_test

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	. "github.com/chunkstream/chunkstream/streaming"
)

// nowhere is a store that forgets.
type nowhere struct{}

func (nowhere) Load(context.Context, Coord) ([]byte, bool, error) { return nil, false, nil }
func (nowhere) Save(context.Context, []Record) error              { return nil }

// The worst tick from a burst until the streamer has caught up, over the TimeBudget.
// Each burst happens five times; "x-budget" is the median of the worst ticks, and
// "x-budget-max" the worst of all.
func BenchmarkWorstTick(b *testing.B) {
	const budget = 2 * time.Millisecond
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tracker := must(NewTracker(columns))
	s := must(NewStreamer(tracker, Config[int32]{
		Source: trivial, Budget: 1 << 20, TimeBudget: budget, Store: nowhere{}, Codec: &paddedCodec{}, AutosaveTicks: 50, MaxUnsaved: 1 << 20,
	}))
	defer s.Close()
	next := 0
	place := func() Vec3 { next++; return spot(next) }
	var ids []LoaderID
	join := func(n int) {
		for range n {
			ids = append(ids, must(tracker.Add(Loader{Pos: place(), Radius: 8, UnloadRadius: 9})))
		}
	}
	catchUp := func() (worst time.Duration) {
		tracker.Update()
		for quiet := 0; quiet < 20; quiet++ {
			start := bench.ThreadTime()
			tick := s.Tick()
			worst = max(worst, bench.ThreadTime()-start)
			if st := tick.Stats; st.State != Idle || st.Unsaved+st.UnloadedThisTick+len(tick.Changes) > 0 {
				quiet = 0
			}
		}
		return worst
	}
	join(9000)
	catchUp()
	bursts := []struct {
		name string
		do   func()
	}{
		{"join", func() { join(1000) }},
		{"teleport", func() {
			for _, id := range ids[:1000] {
				ok(b, tracker.Move(id, place()))
			}
		}},
		{"autosave", func() {
			for _, id := range ids[:2000] {
				c := must(tracker.Region(id)).Center
				for x := range int32(10) {
					ok(b, s.Edit(at(c.X+x-5, 0, c.Z), func(v *int32) { *v++ }))
				}
			}
		}},
		{"leave", func() {
			for _, id := range ids[:1000] {
				ok(b, tracker.Remove(id))
			}
			ids = ids[1000:]
		}},
	}
	worst := map[string][]float64{}
	for range 5 {
		for _, burst := range bursts {
			burst.do()
			worst[burst.name] = append(worst[burst.name], float64(catchUp())/float64(budget))
		}
	}
	for name, ratios := range worst {
		b.ReportMetric(bench.Median(ratios), name+"-x-budget")
		b.ReportMetric(slices.Max(ratios), name+"-x-budget-max")
	}
}

// walker goes in a straight line over the columns, at a player's pace and far from all others.
type walker struct{ pos, step Vec3 }

type walkers []walker

func newWalkers(n int) walkers {
	all, random := make(walkers, n), rand.New(rand.NewPCG(1, 2))
	for i := range all {
		angle := 2 * math.Pi * random.Float64()
		all[i].pos = spot(i).Add(Vec3{X: 512 * random.Float64(), Z: 512 * random.Float64()})
		all[i].step = Vec3{X: 0.215 * math.Cos(angle), Z: 0.215 * math.Sin(angle)}
	}
	return all
}

// tracker returns a tracker with a loader of radius 8 for each walker, and a function that makes a frame's moves.
func (all walkers) tracker() (*Tracker, func()) {
	t, ids := must(NewTracker(columns)), make([]LoaderID, len(all))
	for i, w := range all {
		ids[i] = must(t.Add(Loader{Pos: w.pos, Radius: 8, UnloadRadius: 9}))
	}
	return t, func() {
		for i := range all {
			w := &all[i]
			w.pos = w.pos.Add(w.step)
			_ = t.Move(ids[i], w.pos) // the loader exists, and the position is finite
		}
	}
}

// baseline returns a function that makes a frame's moves on the map tracker, and updates it.
func (all walkers) baseline() func() {
	t := &mapTracker{grid: columns, columns: true, radius: 8, chunks: map[uint64]uint64{}}
	for _, w := range all {
		t.add(columns.ChunkAt(w.pos))
	}
	t.update()
	return func() {
		for i := range all {
			w := &all[i]
			w.pos = w.pos.Add(w.step)
			t.move(i, w.pos)
		}
		t.update()
	}
}

// Far-apart walkers on one core, each with an outbox that is drained each frame.
func BenchmarkWalkers(b *testing.B) {
	for name, n := range map[string]int{"10000": 10_000, "100000": 100_000} {
		b.Run(name, func(b *testing.B) {
			all := newWalkers(n)
			before := liveHeap()
			tracker, move := all.tracker()
			s := must(NewStreamer(tracker, Config[int32]{Source: trivial, Budget: 1 << 20}))
			defer s.Close()
			outboxes := openOutboxes(s)
			frame := func() TickStats {
				move()
				tracker.Update()
				st := s.Tick().Stats
				sendAll(outboxes)
				return st
			}
			for range 300 { // long enough to fill, and for most to have left a slab behind
				frame()
			}
			var times []float64
			var st TickStats
			for range 31 {
				start := time.Now()
				st = frame()
				if st.State != Idle {
					b.Fatalf("fell behind: %+v", st)
				}
				times = append(times, float64(time.Since(start)))
			}
			b.ReportMetric(bench.Median(times), "ns/op")
			b.ReportMetric(float64(st.LoadedThisTick), "loads/op")
			b.ReportMetric(float64(liveHeap()-before)/float64(st.TotalLoaded), "bytes/chunk")
			runtime.KeepAlive(frame)
		})
	}
}
