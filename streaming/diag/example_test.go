package diag_test

import (
	"context"
	"log"
	"net/http"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/diag"
)

// The page is at http://127.0.0.1:6060/debug/stream while the loop runs.
func Example() {
	tracker, _ := streaming.NewTracker(streaming.Grid{})
	player, _ := tracker.Add(streaming.Loader{Radius: 4, UnloadRadius: 5})
	terrain, _ := streaming.NewStreamer(tracker, streaming.Config[string]{
		Source: streaming.SourceFunc[string](func(_ context.Context, c streaming.Coord) (string, error) {
			return c.String(), nil
		}),
	})
	defer terrain.Close()

	page := diag.NewHandler()
	http.Handle("/debug/stream", page)
	go func() { log.Print(http.ListenAndServe("127.0.0.1:6060", nil)) }()
	probe := diag.Watch(page, "terrain", terrain)
	defer probe.Close()

	var pos streaming.Vec3
	for range time.Tick(time.Second / 60) {
		pos.X++
		_ = tracker.Move(player, pos)
		tracker.Update()
		terrain.Tick()
		probe.Publish(streaming.Frame{Pos: pos})
	}
}
