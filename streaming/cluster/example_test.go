package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
)

// Two servers see one chunk, and take turns to change it. They would be two processes.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "worlds")
	check(err)
	defer os.RemoveAll(dir)
	n, err := embedded.Open(embedded.Config{Dir: dir})
	check(err)
	defer n.Close()

	var c streaming.Coord
	for _, server := range []string{"first", "second"} {
		db, err := cluster.Open(ctx, n.Conn(), "meadow", streaming.Grid{}, "grass 1")
		check(err)
		defer db.Close()
		tracker, err := streaming.NewTracker(streaming.Grid{})
		check(err)
		_, err = tracker.Add(streaming.Loader{Radius: 1})
		check(err)
		plots, err := streaming.NewStreamer(tracker, streaming.Config[string]{
			Source: streaming.SourceFunc[string](func(context.Context, streaming.Coord) (string, error) { return "grass", nil }),
			Codec:  text{}, Workers: 4,
			Store: db, CanEdit: db.Owns,
		})
		check(err)
		defer plots.Close()

		fmt.Println("needs a claim:", errors.Is(db.Owns(c), cluster.ErrNotOwner))
		check(db.Claim(ctx, c))
		mow := func(plot *string) { *plot += ", mown by the " + server }
		for plots.Edit(c, mow) != nil { // until the chunk has loaded
			for c := range db.Changed() {
				plots.Invalidate(c)
			}
			tracker.Update()
			plots.Tick()
			time.Sleep(time.Millisecond)
		}
		check(plots.Flush(ctx))
		check(db.Release(ctx, c))
		plot, _ := plots.Get(c)
		fmt.Println(plot)
	}
	// Output:
	// needs a claim: true
	// grass, mown by the first
	// needs a claim: true
	// grass, mown by the first, mown by the second
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
