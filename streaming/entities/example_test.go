package entities_test

import (
	"context"
	"fmt"
	"log"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// zoo.Mobs is generated from a table with entities: true.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	tracker, err := streaming.NewTracker(streaming.Grid{})
	check(err)
	mobs, err := entities.New[zoo.Mobs](tracker, entities.Config{Store: new(store.Memory)})
	check(err)
	player, err := tracker.Add(streaming.Loader{Radius: 2})
	check(err)
	viewer, err := mobs.Viewer(player)
	check(err)

	var client zoo.Mobs
	frame := func() {
		tracker.Update()
		mobs.Tick()
		if update := viewer.AppendUpdate(nil); len(update) > 0 {
			check(client.ApplyUpdate(update))
		}
		fmt.Println("the client sees", client.Pos())
	}

	rows := mobs.Rows()
	row := rows.Add()
	check(rows.SetID(row, mobs.NewID()))
	frame()

	rows.Pos()[row][0] = 1000 // far from the player, so it is stored there
	frame()

	check(mobs.Flush(context.Background()))
	check(tracker.Move(player, streaming.Vec3{X: 1000}))
	frame()
	check(mobs.Close())
	// Output:
	// the client sees [[0 0 0]]
	// the client sees []
	// the client sees [[1000 0 0]]
}
