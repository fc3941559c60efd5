//go:build linux

package lod_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// crowd is 200 loaders of radius 8, far apart, on a streamer or on a pyramid of one level.
type crowd struct {
	grid streaming.Grid
	move func(streaming.LoaderID, vec) error
	tick func() streaming.TickStats

	random *rand.Rand
	ids    []streaming.LoaderID
	places []coord
	loads  int
}

func streamerCrowd(b *testing.B, g streaming.Grid) *crowd {
	t := must(streaming.NewTracker(g))
	s := must(streaming.NewStreamer(t, streaming.Config[int32]{
		Source: streaming.SourceFunc[int32](func(context.Context, coord) (int32, error) { return 0, nil }), Budget: 1 << 20,
	}))
	b.Cleanup(func() { ok(b, s.Close()) })
	c := &crowd{grid: g, move: t.Move, tick: func() streaming.TickStats {
		t.Update()
		return s.Tick().Stats
	}}
	return c.join(t.Add)
}

func pyramidCrowd(b *testing.B, g streaming.Grid) *crowd {
	p := must(lod.New(lod.Config[int32]{Grid: g, Source: trivial, Budget: 1 << 20}))
	b.Cleanup(func() { ok(b, p.Close()) })
	c := &crowd{grid: g, move: p.Move, tick: func() streaming.TickStats { return p.Tick().Stats }}
	return c.join(p.Add)
}

func (c *crowd) join(add func(loader) (streaming.LoaderID, error)) *crowd {
	c.random = rand.New(rand.NewPCG(1, 2))
	for i := range int32(200) {
		place := coord{X: i%16*4096 + c.random.Int32N(32), Z: i/16*4096 + c.random.Int32N(32)}
		c.places = append(c.places, place)
		c.ids = append(c.ids, must(add(loader{Pos: c.grid.Center(place), Radius: 8, UnloadRadius: 9})))
	}
	for idle := false; !idle; {
		idle = c.tick().State == streaming.Idle
	}
	return c
}

// step moves one loader in ten onward by a chunk, and ticks.
func (c *crowd) step() {
	for i := 0; i < len(c.ids); i += 10 {
		n := i + c.random.IntN(10)
		place := &c.places[n]
		*[]*int32{&place.X, &place.Z}[c.random.IntN(2)]++
		_ = c.move(c.ids[n], c.grid.Center(*place)) // the loader exists, and the position is finite
	}
	c.loads += c.tick().LoadedThisTick
}

// What a pyramid of one level costs, as a multiple of a streamer with the same 200 loaders.
func BenchmarkOneLevel(b *testing.B) {
	for name, grid := range map[string]streaming.Grid{"3D": cubes, "columns": columns} {
		b.Run(name, func(b *testing.B) {
			// The heap is weighed once the lists of the first fill have been given back.
			walked := func(build func(*testing.B, streaming.Grid) *crowd) (c *crowd, bytesPerChunk float64) {
				before := liveHeap()
				c = build(b, grid)
				for range 600 {
					c.step()
				}
				return c, (liveHeap() - before) / float64(c.tick().TotalLoaded)
			}
			streamer, streamerBytes := walked(streamerCrowd)
			pyramid, pyramidBytes := walked(pyramidCrowd)
			timeOfALoad := func(c *crowd) float64 {
				start, before := bench.ProcessTime(), c.loads
				for c.loads < before+200_000 {
					c.step()
				}
				return float64(bench.ProcessTime()-start) / float64(c.loads-before)
			}
			var base, own, ratios []float64
			for i := range 9 {
				base, own = append(base, timeOfALoad(streamer)), append(own, timeOfALoad(pyramid))
				ratios = append(ratios, own[i]/base[i])
			}
			if pyramid.loads != streamer.loads {
				b.Fatalf("the pyramid loaded %d chunks, and the streamer %d", pyramid.loads, streamer.loads)
			}
			b.ReportMetric(bench.Median(own), "ns/op")
			b.ReportMetric(bench.Median(base), "baseline-ns/op")
			b.ReportMetric(bench.Median(ratios), "x-time")
			b.ReportMetric(pyramidBytes, "bytes/chunk")
			b.ReportMetric(pyramidBytes/streamerBytes, "x-bytes")
		})
	}
}

// A loader of radius 8 teleports at seven levels, nine times. In the thread's processor time
// over a TimeBudget of 2 ms, "x-budget" is the median of the ticks after the teleports, and
// "worst-x-budget" that of the longest ticks until the view is full.
func BenchmarkTeleport(b *testing.B) {
	const budget = 2 * time.Millisecond
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	p := must(lod.New(lod.Config[int32]{Levels: 7, Source: trivial, Budget: 4096, TimeBudget: budget}))
	defer p.Close()
	id := must(p.Add(loader{Radius: 8, UnloadRadius: 9, View: streaming.View{Forward: vec{X: 1}, FOV: 60}}))
	rest(b, p)
	var first, worst, groundTicks []float64
	for n := range 9 {
		to := vec{X: 100_003 * float64(n+1), Z: 777 * float64(n)}
		ok(b, p.Move(id, to))
		var ticks []float64
		for quiet := 0; quiet < 20; quiet++ {
			start := bench.ThreadTime()
			st := p.Tick().Stats
			ticks = append(ticks, float64(bench.ThreadTime()-start)/float64(budget))
			if st.State != streaming.Idle || st.UnloadedThisTick > 0 {
				quiet = 0
			}
			if len(groundTicks) == n && p.IsShown(lod.Key{Pos: cubes.ChunkAt(to)}) {
				groundTicks = append(groundTicks, float64(len(ticks)))
			}
		}
		first, worst = append(first, ticks[0]), append(worst, slices.Max(ticks))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bench.Median(first), "x-budget")
	b.ReportMetric(bench.Median(worst), "worst-x-budget")
	b.ReportMetric(slices.Max(worst), "worst-x-budget-max")
	b.ReportMetric(bench.Median(groundTicks), "ticks-to-ground")
}
