// Client does one round of work on the world "w" at a URL, and prints the nanoseconds that a unit took.
// It is built against the last release too, so it uses only what that has.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	conn := must(nats.Connect(os.Args[2]))
	defer conn.Close()
	fmt.Println(map[string]func(*nats.Conn) float64{"open": open, "fill": fill}[os.Args[1]](conn))
}

func openWorld(conn *nats.Conn) *cluster.DB {
	return must(cluster.Open(ctx, conn, "w", streaming.Grid{}, "meadow 1"))
}

// open times Open and the load of one saved chunk, a different one each time.
func open(conn *nats.Conn) float64 {
	var times []time.Duration
	for i := range int32(41) {
		start := time.Now()
		db := openWorld(conn)
		_, found, err := db.Load(ctx, streaming.Coord{X: 7 * i, Z: 24 * i})
		times = append(times, time.Since(start))
		if !found {
			log.Fatal("not found: ", err)
		}
		must(0, db.Close())
	}
	slices.Sort(times)
	return float64(times[len(times)/2])
}

type codec struct{}

func (codec) Encode(int32) ([]byte, error) { return nil, nil }
func (codec) Decode([]byte) (int32, error) { return 0, nil }

// fill times a streamer that loads land that nobody has saved, for half a second.
func fill(conn *nats.Conn) float64 {
	db := openWorld(conn)
	defer db.Close()
	time.Sleep(100 * time.Millisecond) // a server has been up for a while
	grid := streaming.Grid{}
	tracker := must(streaming.NewTracker(grid))
	world := must(streaming.NewStreamer(tracker, streaming.Config[int32]{
		Source: streaming.SourceFunc[int32](func(_ context.Context, c streaming.Coord) (int32, error) { return c.X, nil }),
		Store:  db, Codec: codec{}, Workers: 16, Budget: 16384,
	}))
	defer world.Close()
	const radius, chunks = 12, 25 * 25 * 25
	start, loaded := time.Now(), 0
	for ; time.Since(start) < time.Second/2; loaded += chunks {
		id := must(tracker.Add(streaming.Loader{Pos: grid.Center(streaming.Coord{X: int32(loaded / 100), Y: 1000}), Radius: radius}))
		for ready := false; !ready; ready, _ = world.Ready(id) {
			tracker.Update()
			world.Tick()
			time.Sleep(200 * time.Microsecond)
		}
	}
	return float64(time.Since(start)) / float64(loaded)
}
