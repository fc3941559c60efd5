package streaming_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	. "github.com/chunkstream/chunkstream/streaming"
)

// workload is a seeded script of moves.
type workload struct {
	name    string
	loaders int
	radius  int
	movers  int // in each update
	start   func(i int, r *rand.Rand) Coord
	next    func(i int, c Coord, r *rand.Rand) Coord
}

func origin(int, *rand.Rand) Coord { return Coord{} }

func apart(i int, r *rand.Rand) Coord {
	return Coord{X: int32(i%32*4096) + r.Int32N(32), Y: r.Int32N(32), Z: int32(i/32*4096) + r.Int32N(32)}
}

// onward never steps back, so that every step loads a slab and unloads one.
func onward(_ int, c Coord, r *rand.Rand) Coord {
	*[]*int32{&c.X, &c.Y, &c.Z}[r.IntN(3)]++
	return c
}

var (
	farApart = workload{"1000_apart", 1000, 8, 50, apart, onward}
	crowd    = workload{"10000_crowded", 10_000, 8, 500,
		func(_ int, r *rand.Rand) Coord { return Coord{X: r.Int32N(32), Y: r.Int32N(32), Z: r.Int32N(32)} },
		func(_ int, c Coord, r *rand.Rand) Coord {
			axis, step := []*int32{&c.X, &c.Y, &c.Z}[r.IntN(3)], 2*r.Int32N(2)-1
			if *axis+step < 0 || *axis+step > 31 {
				step = -step
			}
			*axis += step
			return c
		}}
	workloads = []workload{
		{"step_r8", 1, 8, 1, origin, onward},
		{"step_r32", 1, 32, 1, origin, onward},
		{"teleport_r8", 1, 8, 1, origin, func(_ int, c Coord, _ *rand.Rand) Coord {
			return Coord{X: (c.X + 1001) % 500_000, Y: (c.Y + 3) % 64, Z: (c.Z + 5) % 56}
		}},
		farApart, crowd,
	}
)

// script replays a workload, and sums what its side reads.
type script struct {
	workload
	rand   *rand.Rand
	at     []Coord
	events int
	sum    float64
}

func (w workload) play() *script {
	s := &script{workload: w, rand: rand.New(rand.NewPCG(1, 2))}
	for i := range w.loaders {
		s.at = append(s.at, w.start(i, s.rand))
	}
	return s
}

func (s *script) step(move func(loader int, to Vec3)) {
	stride := s.loaders / s.movers
	for i := 0; i < s.loaders; i += stride {
		loader := i + s.rand.IntN(stride)
		s.at[loader] = s.next(loader, s.at[loader], s.rand)
		move(loader, mid(s.at[loader]))
	}
}

func (w workload) baseline() (*script, func()) {
	s, t := w.play(), &mapTracker{radius: int32(w.radius), chunks: map[uint64]uint64{}}
	for _, c := range s.at {
		t.add(c)
	}
	t.update()
	return s, func() {
		s.step(t.move)
		t.update()
		sum := 0.0
		for _, list := range [2][]UnloadChunk{t.loads, t.unloads} {
			for _, e := range list {
				sum += e.WorldPos.X + float64(e.Pos.Y+e.Pos.Z)
			}
			s.events += len(list)
		}
		s.sum += sum
	}
}

// tracker returns a tracker with the loaders in place, and a function that makes one update's moves.
func (w workload) tracker(tb testing.TB, g Grid) (*script, *Tracker, func()) {
	s, t := w.play(), must(NewTracker(g))
	var ids []LoaderID
	for _, c := range s.at {
		ids = append(ids, must(t.Add(Loader{Pos: g.Center(c), Radius: w.radius, UnloadRadius: w.radius + 1})))
	}
	t.Update()
	return s, t, func() {
		s.step(func(loader int, to Vec3) {
			if err := t.Move(ids[loader], to); err != nil {
				tb.Fatal(err)
			}
		})
	}
}

func (s *script) read(events *Events) {
	sum := 0.0
	for e := range events.Loads() {
		sum += e.WorldPos.X + float64(e.Pos.Y+e.Pos.Z)
	}
	for e := range events.Unloads() {
		sum += e.WorldPos.X + float64(e.Pos.Y+e.Pos.Z)
	}
	s.events += events.Len()
	s.sum += sum
}

func BenchmarkTracker(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			theirs, baseline := w.baseline()
			ours, t, move := w.tracker(b, Grid{})
			product := func() { move(); ours.read(t.Update()) }
			bench.Compare(b, baseline, product)
			if ours.events != theirs.events || ours.sum != theirs.sum {
				b.Fatalf("read %d events with sum %v; the baseline read %d with sum %v", ours.events, ours.sum, theirs.events, theirs.sum)
			}
			b.ReportMetric(testing.AllocsPerRun(200, product), "allocs/op")
		})
	}
}

// One round loader steps. The baseline makes the same moves with a box, so it reads more events.
func BenchmarkRoundStep(b *testing.B) {
	for _, w := range workloads[:2] {
		b.Run(w.name, func(b *testing.B) {
			theirs, baseline := w.baseline()
			ours, t, move := w.tracker(b, Grid{})
			for id := range t.Loaders() {
				l := must(t.Loader(id))
				l.Round = true
				ok(b, t.Set(id, l))
			}
			t.Update()
			product := func() { move(); ours.read(t.Update()) }
			for range 300 { // a ball's masks are worked out the first time that its centre is at each place in a page
				baseline()
				product()
			}
			bench.Compare(b, baseline, product)
			b.ReportMetric(100*float64(ours.events)/float64(theirs.events), "%-of-events")
			b.ReportMetric(testing.AllocsPerRun(200, product), "allocs/op")
		})
	}
}

func bytesPerActiveChunk(tb testing.TB, g Grid) float64 {
	before := float64(liveHeap())
	_, t, move := farApart.tracker(tb, g)
	for range 20 {
		move()
		t.Update()
	}
	return (float64(liveHeap()) - before) / float64(t.ActiveCount())
}

func BenchmarkTrackerMemory(b *testing.B) {
	for _, g := range []struct {
		name string
		size Vec3
	}{{"3D", Vec3{}}, {"2D", Vec3{X: 32, Z: 32}}} {
		b.Run(g.name, func(b *testing.B) {
			b.ReportMetric(bytesPerActiveChunk(b, Grid{ChunkSize: g.size}), "B/chunk")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// The baseline is the same call with one loader, so the ratio should be 1.
func BenchmarkIdleUpdate(b *testing.B) {
	idle := func(w workload) func() {
		_, t, _ := w.tracker(b, Grid{})
		return func() {
			for range 1000 {
				t.Update()
			}
		}
	}
	b.Run(fmt.Sprintf("%d_loaders_1000_calls", crowd.loaders), func(b *testing.B) { bench.Compare(b, idle(workloads[0]), idle(crowd)) })
}
