package lod_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

var trivial = lod.SourceFunc[int32](func(context.Context, lod.Key) (int32, error) { return 0, nil })

func liveHeap() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// BenchmarkTick times the pyramid's own work, with a source that costs nothing: seven
// levels of radius 8 in 3D, and a budget of 256.
func BenchmarkTick(b *testing.B) {
	before := liveHeap()
	p := must(lod.New(lod.Config[int32]{Levels: 7, Budget: 256, Source: trivial}))
	defer p.Close()
	view := streaming.View{Forward: vec{X: 1}, FOV: 60}
	id := must(p.Add(loader{Radius: 8, UnloadRadius: 9, View: view}))
	chunks := rest(b, p).Stats.TotalLoaded
	b.ReportMetric((liveHeap()-before)/float64(chunks), "bytes/chunk")

	fly := func(ticks int, step float64) (micros []float64) {
		for tick := range ticks {
			start := time.Now()
			ok(b, p.Move(id, vec{X: step * float64(tick)}))
			p.Tick()
			micros = append(micros, float64(time.Since(start))/1000)
		}
		slices.Sort(micros)
		return micros
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bench.Median(fly(1000, 0)), "idle-µs")
	flight, sum := fly(3000, 3.4), 0.0 // the tour's mean speed
	for _, micros := range flight {
		sum += micros
	}
	b.ReportMetric(sum/float64(len(flight)), "flying-mean-µs")
	b.ReportMetric(flight[len(flight)*99/100], "flying-p99-µs")
	b.ReportMetric(bench.Median(fly(21, 1e5)), "teleport-µs")
}

// The chunks that a round view of radius 8 has in memory at seven levels, as a share of a box's:
// once it has filled, and after a flight, which leaves chunks within the UnloadRadius.
func BenchmarkRoundView(b *testing.B) {
	resident := func(round bool) (filled, flown float64) {
		p := must(lod.New(lod.Config[int32]{Levels: 7, Budget: 1 << 20, Source: trivial}))
		defer p.Close()
		id := must(p.Add(loader{Radius: 8, UnloadRadius: 9, Round: round}))
		filled = float64(rest(b, p).Stats.TotalLoaded)
		for step := range 300 {
			ok(b, p.Move(id, vec{X: 23, Y: 3, Z: 11}.Scale(float64(step))))
			rest(b, p)
		}
		return filled, float64(p.Tick().Stats.TotalLoaded)
	}
	roundFilled, roundFlown := resident(true)
	boxFilled, boxFlown := resident(false)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(roundFilled, "chunks")
	b.ReportMetric(100*roundFilled/boxFilled, "%-of-box")
	b.ReportMetric(100*roundFlown/boxFlown, "%-of-box-in-flight")
}
