//go:build unix || windows

package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world/tiles"
)

// play opens a save file, puts a tile at the spawn point, and returns what was there.
func play(path string, tile tiles.Tile) (was tiles.Tile, err error) {
	world := tiles.New(1)
	tracker, err := streaming.NewTracker(tiles.Grid())
	if err != nil {
		return 0, err
	}
	if _, err := tracker.Add(streaming.Loader{Pos: world.Spawn()}); err != nil {
		return 0, err
	}

	db, err := store.Open(path, tiles.Grid(), world.ID())
	if err != nil {
		return 0, err
	}
	defer db.Close()
	caves, err := streaming.NewStreamer(tracker, streaming.Config[*tiles.Chunk]{
		Source: world, Codec: tiles.Codec{}, Store: db,
	})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, caves.Close()) }() // saves, so its error matters

	tracker.Update()
	caves.Tick()
	c, x, y := tiles.Locate(world.Spawn())
	err = caves.Edit(c, func(chunk **tiles.Chunk) {
		was = (*chunk).At(x, y)
		(*chunk).Set(x, y, tile)
	})
	return was, errors.Join(err, caves.Flush(context.Background()))
}

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "saves")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "caves.save")
	fmt.Println(play(path, tiles.Gold))
	fmt.Println(play(path, tiles.Rock))
	// Output:
	// empty <nil>
	// gold <nil>
}
