//go:build linux

// Join lets 1,000 players of radius 8 join on columns, each with an outbox, and prints the
// process's processor time for each chunk, in nanoseconds. BenchmarkJoin builds it against the
// last release too, so it may use only that release's API.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"syscall"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

const players, chunksEach = 1000, 17 * 17

type codec struct{}

func (codec) Encode(int32) ([]byte, error) { return nil, nil }
func (codec) Decode([]byte) (int32, error) { return 0, nil }

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func processTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	save := flag.String("save", "", "a save file, with which to run as a server: 4 workers and a TimeBudget")
	flag.Parse()
	grid := streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 16}}
	config := streaming.Config[int32]{
		Source: streaming.SourceFunc[int32](func(_ context.Context, c streaming.Coord) (int32, error) { return c.X, nil }),
		Budget: 4096,
	}
	if *save != "" {
		db := must(store.Open(*save, grid, "bench"))
		defer db.Close()
		config.Store, config.Codec, config.Workers, config.TimeBudget = db, codec{}, 4, time.Minute
	}
	tracker := must(streaming.NewTracker(grid))
	world := must(streaming.NewStreamer(tracker, config))
	defer world.Close()

	start := processTime()
	var outboxes []*streaming.Outbox[int32]
	for i := range players {
		// The odd step puts them at every offset within a page.
		pos := grid.Center(streaming.Coord{X: int32(i % 32 * 1001), Z: int32(i / 32 * 1001)})
		id := must(tracker.Add(streaming.Loader{Pos: pos, Radius: 8, UnloadRadius: 9}))
		outboxes = append(outboxes, must(world.Outbox(id)))
	}
	for delivered := 0; delivered < players*chunksEach; {
		tracker.Update()
		stats := world.Tick().Stats
		for _, o := range outboxes {
			for _, more := o.Next(); more; _, more = o.Next() {
				delivered++
			}
		}
		if stats.InFlight > 0 { // a server sleeps between ticks, while its workers load
			time.Sleep(10 * time.Millisecond)
		}
	}
	fmt.Println(float64(processTime()-start) / (players * chunksEach))
}
