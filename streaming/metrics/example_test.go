package metrics_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/metrics"
)

func Example() {
	flat := streaming.SourceFunc[int](func(context.Context, streaming.Coord) (int, error) { return 0, nil })
	tracker := must(streaming.NewTracker(streaming.Grid{}))
	terrain := must(streaming.NewStreamer(tracker, streaming.Config[int]{Source: flat}))
	defer terrain.Close()
	must(tracker.Add(streaming.Loader{Radius: 1}))

	collector := must(metrics.New(metrics.Config{Streamer: "terrain"}))
	handler := must(metrics.Handler(collector)) // serve it at /metrics
	terrain.Observe(collector.Observer())
	for range 30 {
		tracker.Update()
		tick := terrain.Tick()
		if err := collector.Record(tick, terrain.FrameStats(streaming.Frame{})); err != nil {
			log.Fatal(err)
		}
	}

	scrape := httptest.NewRecorder()
	handler.ServeHTTP(scrape, httptest.NewRequest("GET", "/metrics", nil))
	for line := range strings.Lines(scrape.Body.String()) {
		if strings.HasPrefix(line, "chunkstream_chunks_generated_total") {
			fmt.Print(line)
		}
	}
	// Output: chunkstream_chunks_generated_total{streamer="terrain"} 27
}
