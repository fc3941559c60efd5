// Open prints the nanoseconds from opening a save file until a streamer has one of its chunks.
// BenchmarkIndex builds it against the last release too, so it uses only what that has.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

type codec struct{}

func (codec) Encode(s string) ([]byte, error) { return []byte(s), nil }
func (codec) Decode(b []byte) (string, error) { return string(b), nil }

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	grid, saved := streaming.Grid{}, streaming.Coord{X: 48}
	start := time.Now()
	db := must(store.Open(os.Args[1], grid, os.Args[2]))
	defer db.Close()
	tracker := must(streaming.NewTracker(grid))
	world := must(streaming.NewStreamer(tracker, streaming.Config[string]{
		Source: streaming.SourceFunc[string](func(context.Context, streaming.Coord) (string, error) { return "", errors.New("not saved") }),
		Store:  db, Codec: codec{},
	}))
	defer world.Close()
	must(tracker.Add(streaming.Loader{Pos: grid.Center(saved)}))
	tracker.Update()
	world.Tick()
	if _, ok := world.Get(saved); !ok {
		log.Fatal(world.Explain(saved))
	}
	fmt.Println(time.Since(start).Nanoseconds())
}
