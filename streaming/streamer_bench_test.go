package streaming_test

import (
	"container/heap"
	"context"
	"math"
	"runtime"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	. "github.com/chunkstream/chunkstream/streaming"
)

var trivial = SourceFunc[int32](func(_ context.Context, c Coord) (int32, error) { return c.X, nil })

// A whole frame, Update and Tick, against the baseline's update alone. At the
// default budget far-apart loaders never catch up, so "keeping_up" also starts
// from a full world and has the budget to load and evict every chunk stepped over.
func BenchmarkFrame(b *testing.B) {
	for _, w := range []workload{farApart, crowd} {
		b.Run(w.name+"/budget_4", func(b *testing.B) { benchmarkFrame(b, w, false, false) })
		b.Run(w.name+"/keeping_up", func(b *testing.B) { benchmarkFrame(b, w, true, false) })
	}
	b.Run(farApart.name+"/with_outboxes", func(b *testing.B) { benchmarkFrame(b, farApart, true, true) })
}

func benchmarkFrame(b *testing.B, w workload, keepUp, send bool) {
	_, baseline := w.baseline()
	_, t, move := w.tracker(b, Grid{})
	s := must(NewStreamer(t, Config[int32]{Source: trivial}))
	defer s.Close()
	if keepUp {
		ok(b, s.SetBudget(20_000))
		settle(b, s)
	}
	var outboxes []*Outbox[int32]
	if send {
		outboxes = openOutboxes(s)
	}
	delivered := 0
	frame := func() {
		move()
		t.Update()
		if st := s.Tick().Stats; keepUp && st.State != Idle {
			b.Fatalf("fell behind: %+v", st)
		}
		delivered = sendAll(outboxes)
	}
	// Long enough for nearly every loader to have left a slab behind.
	for range 200 {
		baseline()
		frame()
	}
	bench.Compare(b, baseline, frame)
	b.ReportMetric(float64(s.LastTick().Stats.LoadedThisTick), "loads/op")
	if send {
		b.ReportMetric(float64(delivered), "deliveries/op")
	}
}

func openOutboxes(s *Streamer[int32]) (outboxes []*Outbox[int32]) {
	for id := range s.Tracker().Loaders() {
		outboxes = append(outboxes, must(s.Outbox(id)))
	}
	return outboxes
}

func sendAll(outboxes []*Outbox[int32]) (delivered int) {
	for _, o := range outboxes {
		for _, more := o.Next(); more; _, more = o.Next() {
			delivered++
		}
	}
	return delivered
}

// allocationsPerLoad walks a loader with workers, and counts on every goroutine.
func allocationsPerLoad(tb testing.TB) float64 {
	_, tracker, move := workload{"", 1, 3, 1, origin, onward}.tracker(tb, Grid{})
	s := must(NewStreamer(tracker, Config[int32]{Source: trivial, Budget: 64, Workers: 2}))
	defer s.Close()
	step := func() {
		move()
		tracker.Update()
		for s.Tick().Stats.State != Idle {
			runtime.Gosched()
		}
	}
	for range 200 {
		step()
	}
	return testing.AllocsPerRun(200, step) / 49
}

func BenchmarkLoadWithWorkers(b *testing.B) { b.ReportMetric(allocationsPerLoad(b), "allocs/load") }

// The baseline is the same call with 343 resident chunks, so the ratio should be 1.
func BenchmarkIdleTick(b *testing.B) {
	idle := func(radius int) func() {
		t := must(NewTracker(Grid{}))
		must(t.Add(Loader{Radius: radius}))
		t.Update()
		s := must(NewStreamer(t, Config[int32]{Source: trivial, Budget: 10_000}))
		settle(b, s)
		return func() {
			for range 1000 {
				s.Tick()
			}
		}
	}
	b.Run("274625_resident_1000_calls", func(b *testing.B) {
		large := idle(32)
		bench.Compare(b, idle(3), large)
		b.ReportMetric(testing.AllocsPerRun(10, large), "allocs/op")
	})
}

// The baseline is as many fetches in thirty rounds of a thousand, so the ratio should be about 1.
func BenchmarkFetchesOfOneChunk(b *testing.B) {
	s := must(NewStreamer(must(NewTracker(Grid{})), Config[int32]{Source: trivial, Budget: 4096}))
	defer s.Close()
	fetch := func(rounds, each int) func() {
		return func() {
			for range rounds {
				var last *Request
				for range each {
					last = s.Fetch(Coord{}, nil)
				}
				for !last.Done() {
					s.Tick()
				}
			}
		}
	}
	bench.Compare(b, fetch(30, 1000), fetch(1, 30_000))
}

type scored struct {
	pos   Coord
	score float32
}

type scoredHeap []*scored

func (h scoredHeap) Len() int           { return len(h) }
func (h scoredHeap) Less(i, j int) bool { return h[i].score > h[j].score }
func (h scoredHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *scoredHeap) Push(v any)        { *h = append(*h, v.(*scored)) }
func (h *scoredHeap) Pop() any {
	v := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return v
}

// coneScore scores a chunk for a loader at the origin, with a cone as a cheap frustum.
func coneScore(c Coord, forward Vec3) float32 {
	x, y, z := float64(c.X), float64(c.Y), float64(c.Z)
	dot := float32((x*forward.X + y*forward.Y + z*forward.Z) / math.Sqrt(max(x*x+y*y+z*z, 1)))
	distance := uint32(max(c.X, -c.X, c.Y, -c.Y, c.Z, -c.Z))
	return ComputePriority(PriorityInput{Distance: distance, MaxDistance: 8, DirectionDot: dot, InFrustum: dot > 0.7}, DefaultWeights())
}

// turning returns a function that gives a new direction at each call.
func turning() func() Vec3 {
	angle := 0.0
	return func() Vec3 {
		angle++
		return Vec3{X: math.Sin(angle), Z: math.Cos(angle)}
	}
}

// The view turns, 4,913 pending chunks are ranked anew, and the first 4 are taken.
func BenchmarkRescore(b *testing.B) {
	var pending []scored
	for c := range cube(Coord{}, 8).All() {
		pending = append(pending, scored{pos: c})
	}
	var h scoredHeap
	turn := turning()
	baseline := func() {
		forward := turn()
		h = h[:0]
		for i := range pending {
			pending[i].score = coneScore(pending[i].pos, forward)
			heap.Push(&h, &pending[i])
		}
		for range 4 {
			heap.Pop(&h)
		}
	}

	b.Run("streamer", func(b *testing.B) {
		// Each call starts from a streamer of its own that has loaded only the nearest
		// 28, since those need no ranking. A tick also loads the 4 that it takes.
		const streamers = 4000
		var frames []func()
		turn := turning()
		for range streamers {
			t := must(NewTracker(Grid{}))
			id := must(t.Add(Loader{Radius: 8}))
			t.Update()
			s := must(NewStreamer(t, Config[int32]{Source: trivial}))
			for range 9 {
				s.Tick()
			}
			frames = append(frames, func() {
				ok(b, t.Look(id, View{Forward: turn(), FOV: 70, Aspect: 16.0 / 9}))
				t.Update()
				if st := s.Tick().Stats; st.LoadedThisTick != 4 || st.PendingCount < 4800 {
					b.Fatalf("not the work meant: %+v", st)
				}
			})
		}
		next := 0
		product := func() { frames[next%streamers](); next++ }
		bench.Compare(b, baseline, product)
		b.ReportMetric(testing.AllocsPerRun(10, frames[0]), "allocs/op")
	})

	b.Run("LoadQueue", func(b *testing.B) {
		var q LoadQueue
		for _, p := range pending {
			q.Enqueue(p.pos, 0)
		}
		turn := turning()
		product := func() {
			forward := turn()
			q.Rebuild(func(c Coord) float32 { return coneScore(c, forward) })
			var taken [4]Coord
			for i := range taken {
				taken[i], _ = q.Dequeue()
			}
			for _, c := range taken {
				q.Enqueue(c, 0)
			}
		}
		bench.Compare(b, baseline, product)
		b.ReportMetric(testing.AllocsPerRun(10, product), "allocs/op")
	})
}
