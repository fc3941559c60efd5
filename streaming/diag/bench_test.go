package diag

import (
	"fmt"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
)

// BenchmarkPublish reports what the page costs the tick's goroutine: each call
// with no browser, and each answer. It ignores b.N.
func BenchmarkPublish(b *testing.B) {
	for _, loaders := range []int{1, 10_000} {
		g := newGame(b, NewHandler(), "terrain", 4)
		for i := range loaders - 1 {
			_, err := g.tracker.Add(streaming.Loader{Pos: streaming.Vec3{X: float64(i%100) * 128, Z: float64(i/100) * 128}, Radius: 3})
			check(b, err)
		}
		g.tick()
		far := streaming.Coord{X: -3, Y: -3, Z: -3}
		for _, c := range []struct {
			name  string
			calls int
			work  func()
		}{
			{"no-browser", 10_000, func() { g.probe.Publish(g.frame) }},
			{"map", 5, func() { g.probe.answer(&question{}, 0) }},
			{"map-and-explain", 5, func() { g.probe.answer(&question{explain: &far}, 0) }},
		} {
			b.Run(fmt.Sprintf("loaders=%d/%s", loaders, c.name), func(b *testing.B) {
				var rounds []float64
				for range 9 {
					start := time.Now()
					for range c.calls {
						c.work()
					}
					rounds = append(rounds, float64(time.Since(start))/float64(c.calls))
				}
				b.ReportMetric(bench.Median(rounds), "ns/op")
			})
		}
	}
}
