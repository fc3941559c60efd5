package tiles_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world/tiles"
)

// items is a second content system. It knows the tracker, and nothing of tiles.
type items struct {
	events          *streaming.Subscription
	inPlay, putAway map[streaming.Coord][]string
}

// update catches up with the tracker. It need not run every frame.
func (it *items) update() {
	for batch, ok := it.events.Next(); ok; batch, ok = it.events.Next() {
		for load := range batch.Loads() {
			move(load.Pos, it.putAway, it.inPlay)
		}
		for unload := range batch.Unloads() {
			move(unload.Pos, it.inPlay, it.putAway)
		}
	}
}

func move(c streaming.Coord, from, to map[streaming.Coord][]string) {
	if things, ok := from[c]; ok {
		to[c] = things
		delete(from, c)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A player digs a tile, drops it as an item, goes far away and comes back.
func Example() {
	world := tiles.New(1)
	tracker, err := streaming.NewTracker(tiles.Grid())
	check(err)
	player, err := tracker.Add(streaming.Loader{Pos: world.Spawn(), Radius: 1})
	check(err)

	saved := new(store.Memory) // for a file: store.Open(path, tiles.Grid(), world.ID())
	caves, err := streaming.NewStreamer(tracker, streaming.Config[*tiles.Chunk]{
		Source: world, Codec: tiles.Codec{}, Store: saved, Workers: 2, Slots: streaming.LRU(9),
	})
	check(err)
	loot := items{tracker.Subscribe(), map[streaming.Coord][]string{}, map[streaming.Coord][]string{}}
	defer loot.events.Close()

	goTo := func(pos streaming.Vec3) {
		check(tracker.Move(player, pos))
		tracker.Update()
		for caves.Tick().Stats.State != streaming.Idle {
			time.Sleep(time.Millisecond) // the rest of a frame
		}
		loot.update()
	}
	tileAt := func(pos streaming.Vec3) (tiles.Tile, bool) {
		c, x, y := tiles.Locate(pos)
		chunk, ok := caves.Get(c)
		if !ok {
			return tiles.Empty, false
		}
		return chunk.At(x, y), true
	}

	goTo(world.Spawn())
	spot := world.Spawn()
	for tile, ok := tileAt(spot); ok && !tile.Wall(); tile, ok = tileAt(spot) {
		spot.Y--
	}
	c, x, y := tiles.Locate(spot)
	check(caves.Edit(c, func(chunk **tiles.Chunk) {
		loot.inPlay[c] = append(loot.inPlay[c], (*chunk).Dig(x, y).String())
	}))
	fmt.Println("dug:  in play", loot.inPlay[c], "put away", loot.putAway[c])

	goTo(streaming.Vec3{X: 10_000})
	check(caves.Flush(context.Background()))
	_, resident := tileAt(spot)
	fmt.Println("away: in play", loot.inPlay[c], "put away", loot.putAway[c], "resident", resident, "saved", saved.Len())

	goTo(world.Spawn())
	tile, resident := tileAt(spot)
	fmt.Println("back: in play", loot.inPlay[c], "put away", loot.putAway[c], "resident", resident, "tile", tile)
	check(caves.Close())
	// Output:
	// dug:  in play [crystal] put away []
	// away: in play [] put away [crystal] resident false saved 1
	// back: in play [crystal] put away [] resident true tile empty
}
