//go:build linux

package streaming_test

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	. "github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// newSaveFile returns the path of a save file with 20,000 chunks, all far from where the benchmarks go.
func newSaveFile(b *testing.B, g Grid) string {
	path := filepath.Join(b.TempDir(), "world.save")
	db := must(store.Open(path, g, "bench"))
	var records []Record
	for i := range int32(20_000) {
		records = append(records, Record{Pos: at(i%200-10_000, 0, i/200-10_000), Data: make([]byte, 4)})
	}
	ok(b, db.Save(b.Context(), records))
	ok(b, db.Close())
	return path
}

// countedSource does no work, and lets the tick's goroutine sleep until the workers have caught up.
type countedSource struct {
	calls, awaited atomic.Uint64
	reached        chan struct{}
	tickDue        *time.Timer
}

func (s *countedSource) Load(_ context.Context, c Coord) (int32, error) {
	if s.calls.Add(1) == s.awaited.Load() {
		select {
		case s.reached <- struct{}{}:
		default:
		}
	}
	return c.X, nil
}

// await returns after so many calls in all, or when a server's next tick would be due.
func (s *countedSource) await(calls uint64) {
	s.awaited.Store(calls)
	for s.calls.Load() < calls {
		s.tickDue.Reset(time.Second / 20)
		select {
		case <-s.reached:
		case <-s.tickDue.C:
			return
		}
	}
}

// tunedServer is a streamer with a server's settings: 4 workers, a TimeBudget too large to
// bind, a save file that lacks the chunks being loaded, and an outbox for each loader.
type tunedServer struct {
	*Streamer[int32]
	source   *countedSource
	outboxes []*Outbox[int32]

	frames, delivered int
	late              int // frames that began with loads of the one before still missing
}

// newTunedServer returns a server whose views are full.
func newTunedServer(b *testing.B, t *Tracker, c Config[int32]) *tunedServer {
	db := must(store.Open(newSaveFile(b, t.Grid()), t.Grid(), "bench"))
	s := &tunedServer{source: &countedSource{reached: make(chan struct{}, 1), tickDue: time.NewTimer(0)}}
	c.Source, c.Store, c.Codec, c.Workers, c.TimeBudget = s.source, db, &paddedCodec{}, 4, time.Minute
	s.Streamer = must(NewStreamer(t, c))
	b.Cleanup(func() {
		ok(b, s.Close())
		ok(b, db.Close())
	})
	s.outboxes = openOutboxes(s.Streamer)
	s.frame()
	for s.LastTick().Stats.State != Idle {
		s.frame()
	}
	return s
}

// frame is one turn of a server's loop. Its tick takes in the loads that the last one began.
func (s *tunedServer) frame() {
	missing := s.LastTick().Stats.PendingCount
	s.Tracker().Update()
	tick := s.Tick()
	s.delivered += sendAll(s.outboxes)
	s.source.await(tick.Totals.Generated + uint64(tick.Stats.InFlight))
	s.frames++
	if tick.Stats.LoadedThisTick < missing {
		s.late++
	}
}

// measure reports the work of the frames that run makes, and fails unless the server kept up with them.
func (s *tunedServer) measure(b *testing.B, run func()) {
	s.frames, s.delivered, s.late = 0, 0, 0
	before := s.LastTick().Totals.Generated
	run()
	last, frames := s.LastTick(), float64(s.frames)
	loads := float64(last.Totals.Generated-before) / frames
	if float64(last.Stats.PendingCount) > 4*loads || last.Totals.Read+last.Totals.Failed > 0 {
		b.Fatalf("fell behind, or not the work meant: %+v, %+v", last.Stats, last.Totals)
	}
	b.ReportMetric(loads, "loads/op")
	b.ReportMetric(float64(s.delivered)/frames, "deliveries/op")
	b.ReportMetric(100*float64(s.late)/frames, "%-late")
}

// A server's whole frame against the map tracker's update alone, in the processor time of the whole process.
func BenchmarkServer(b *testing.B) {
	compare := func(b *testing.B, baseline func(), s *tunedServer, move func()) {
		frame := func() {
			move()
			s.frame()
		}
		for range 200 { // long enough for nearly every loader to have left a slab behind
			baseline()
			frame()
		}
		s.measure(b, func() { bench.CompareCPU(b, baseline, frame) })
	}
	for _, variant := range []struct {
		name string
		cost func(int32) float64
	}{{"keeping_up", nil}, {"with_cost", func(int32) float64 { return 1 }}} {
		b.Run(farApart.name+"/"+variant.name, func(b *testing.B) {
			_, baseline := farApart.baseline()
			_, t, move := farApart.tracker(b, Grid{})
			compare(b, baseline, newTunedServer(b, t, Config[int32]{Budget: 20_000, Cost: variant.cost}), move)
		})
	}
	b.Run("1000_walkers", func(b *testing.B) {
		t, move := newWalkers(1000).tracker()
		compare(b, newWalkers(1000).baseline(), newTunedServer(b, t, Config[int32]{Budget: 4096}), move)
	})
}

// The aim is 20 ticks a second on two cores.
func BenchmarkServerOf100000Walkers(b *testing.B) {
	all := newWalkers(100_000)
	before := liveHeap()
	t, move := all.tracker()
	s := newTunedServer(b, t, Config[int32]{Budget: 1 << 16})
	for range 150 { // long enough for most to have left a slab behind
		move()
		s.frame()
	}
	var cpu, wall []float64
	s.measure(b, func() {
		for range 31 {
			start, used := time.Now(), bench.ProcessTime()
			move()
			s.frame()
			cpu, wall = append(cpu, float64(bench.ProcessTime()-used)), append(wall, time.Since(start).Seconds())
		}
	})
	b.ReportMetric(bench.Median(cpu), "ns/op")
	b.ReportMetric(1/bench.Median(wall), "ticks/s")
	b.ReportMetric(float64(liveHeap()-before)/float64(s.LastTick().Stats.TotalLoaded), "bytes/chunk")
}

// 1,000 players join at a Budget of 4,096. An op is one chunk, and the baseline is the last release.
func BenchmarkJoin(b *testing.B) {
	join := bench.Build(b, "testdata/join")
	b.Run("without_workers", func(b *testing.B) { join.Compare(b) })
	b.Run("as_a_server", func(b *testing.B) { join.Compare(b, "-save", newSaveFile(b, columns)) })
}
