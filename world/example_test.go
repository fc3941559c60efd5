package world_test

import (
	"fmt"
	"log"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func Example() {
	var w world.World = terrain.New(1) // or world.Open("castle.vox")
	defer w.Close()

	var grid streaming.Grid
	if bounds, ok := w.Bounds(); ok {
		grid.Bounds = &bounds
	}
	tracker, err := streaming.NewTracker(grid)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := tracker.Add(streaming.Loader{Pos: w.Focus().Target, Radius: 2}); err != nil {
		log.Fatal(err)
	}
	chunks, err := streaming.NewStreamer(tracker, streaming.Config[*voxel.Chunk]{Source: w, Cost: voxel.Cost})
	if err != nil {
		log.Fatal(err)
	}
	defer chunks.Close()

	tracker.Update()
	for chunks.Tick().Stats.PendingCount > 0 {
	}
	c, x, y, z := voxel.Locate(0, -40, 0)
	chunk, _ := chunks.Get(c)
	fmt.Println(w.Color(chunk.At(x, y, z)))
	// Output: {122 120 118 255}
}

func ExampleHorizon() {
	w := world.Describe(terrain.NewHighlands(1)) // or a world from Open
	defer w.Close()
	var grid streaming.Grid
	if bounds, ok := w.Bounds(); ok {
		grid.Bounds = &bounds
	}

	horizon, err := world.NewHorizon(w, world.HorizonConfig{NoWait: true})
	if err != nil {
		log.Fatal(err)
	}
	defer horizon.Close()
	pyramid, err := lod.New(lod.Config[*voxel.Chunk]{
		Grid: grid, Levels: world.Levels(w, 2), Cost: voxel.Cost,
		Source: horizon, Fold: horizon.Fold,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer pyramid.Close()
	if _, err := pyramid.Add(streaming.Loader{Pos: w.Focus().Target, Radius: 2}); err != nil {
		log.Fatal(err)
	}
	for pyramid.Tick().Stats.PendingCount > 0 {
	}
	far, _ := pyramid.ShownAt(streaming.Coord{Z: -125}) // 4 km away
	fmt.Println(far)
	// Output: level 6 (0, 0, -2)
}
