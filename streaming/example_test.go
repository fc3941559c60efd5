package streaming_test

import (
	"context"
	"fmt"
	"log"

	"github.com/chunkstream/chunkstream/streaming"
)

func Example() {
	tracker, _ := streaming.NewTracker(streaming.Grid{}) // endless, with chunks of 32³
	player, _ := tracker.Add(streaming.Loader{Radius: 3, UnloadRadius: 4})
	load := func(_ context.Context, c streaming.Coord) (string, error) { return "chunk " + c.String(), nil }
	world, _ := streaming.NewStreamer(tracker, streaming.Config[string]{Source: streaming.SourceFunc[string](load)})
	defer world.Close()
	for frame := range 100 {
		_ = tracker.Move(player, streaming.Vec3{X: float64(frame)})
		tracker.Update()
		world.Tick() // loads the four most urgent chunks
	}
	fmt.Println(world.Get(streaming.Coord{X: 4}))
	// Output: chunk (4, 0, 0) true
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// named is a source whose chunks are their own description.
func named(kind string) streaming.Source[string] {
	return streaming.SourceFunc[string](func(_ context.Context, c streaming.Coord) (string, error) {
		return fmt.Sprint(kind, " ", c), nil
	})
}

// A server sends each player the chunks of that player's view, also those that
// were loaded for someone else.
func ExampleStreamer_Feed() {
	tracker, err := streaming.NewTracker(streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 16}})
	check(err)
	world, err := streaming.NewStreamer(tracker, streaming.Config[string]{Source: named("column")})
	check(err)
	defer world.Close()

	type player struct {
		name string
		id   streaming.LoaderID
		feed *streaming.Feed
	}
	var players []player
	join := func(name string) {
		id, err := tracker.Add(streaming.Loader{})
		check(err)
		feed, err := world.Feed(id)
		check(err)
		players = append(players, player{name, id, feed})
	}
	frame := func() {
		tracker.Update()
		world.Tick()
		for _, p := range players {
			for e := range p.feed.Read() {
				if e.Kind == streaming.Left {
					fmt.Println(p.name, "forgets", e.Pos)
				} else if column, ok := world.Get(e.Pos); ok {
					fmt.Println(p.name, "gets", column)
				}
			}
		}
	}

	join("red")
	frame()
	join("blue")
	frame()
	check(tracker.Move(players[0].id, streaming.Vec3{X: 20}))
	frame()
	// Output:
	// red gets column (0, 0, 0)
	// blue gets column (0, 0, 0)
	// red forgets (0, 0, 0)
	// red gets column (1, 0, 0)
}

// Terrain is streamed within a budget. Mobs need no loading, so they only
// subscribe, and catch up when it suits them.
func Example_twoContentSystems() {
	tracker, err := streaming.NewTracker(streaming.Grid{ChunkSize: streaming.Vec3{X: 64, Y: 64}})
	check(err)
	terrain, err := streaming.NewStreamer(tracker, streaming.Config[string]{Source: named("terrain")})
	check(err)
	defer terrain.Close()
	spawner := tracker.Subscribe()
	defer spawner.Close()
	mobs := map[streaming.Coord]int{}

	player, err := tracker.Add(streaming.Loader{Radius: 1})
	check(err)
	for frame := 1; frame <= 4; frame++ {
		check(tracker.Move(player, streaming.Vec3{X: 20 * float64(frame)}))
		tracker.Update()
		tick := terrain.Tick()
		for frame%2 == 0 {
			events, ok := spawner.Next()
			if !ok {
				break
			}
			for e := range events.Loads() {
				mobs[e.Pos] = 3
			}
			for e := range events.Unloads() {
				delete(mobs, e.Pos)
			}
		}
		fmt.Printf("frame %d: %d chunks of terrain, %d with mobs\n", frame, tick.Stats.TotalLoaded, len(mobs))
	}
	// Output:
	// frame 1: 4 chunks of terrain, 0 with mobs
	// frame 2: 8 chunks of terrain, 9 with mobs
	// frame 3: 9 chunks of terrain, 9 with mobs
	// frame 4: 12 chunks of terrain, 9 with mobs
}

// A mesher needs a chunk's neighbours to hide the faces between them. A
// PreloadRadius one past the Radius gives every visible chunk its neighbours.
func Example_mesher() {
	tracker, err := streaming.NewTracker(streaming.Grid{})
	check(err)
	_, err = tracker.Add(streaming.Loader{Radius: 2, PreloadRadius: 3})
	check(err)
	voxels, err := streaming.NewStreamer(tracker, streaming.Config[string]{Source: named("voxels"), Budget: 100})
	check(err)
	defer voxels.Close()

	around := func(c streaming.Coord) streaming.Box {
		return streaming.Box{
			Min: streaming.Coord{X: c.X - 1, Y: c.Y - 1, Z: c.Z - 1},
			Max: streaming.Coord{X: c.X + 1, Y: c.Y + 1, Z: c.Z + 1},
		}
	}
	surrounded := func(c streaming.Coord) bool {
		for n := range around(c).All() {
			if _, ok := voxels.Get(n); !ok {
				return false
			}
		}
		return tracker.State(c) != streaming.ChunkInactive
	}

	meshed := map[streaming.Coord]bool{}
	for range 4 {
		tracker.Update()
		for _, change := range voxels.Tick().Changes {
			switch change.Kind {
			case streaming.ChunkActivated, streaming.ChunkEdited:
				for c := range around(change.Pos).All() {
					if (!meshed[c] || change.Kind == streaming.ChunkEdited) && surrounded(c) {
						meshed[c] = true // build the mesh here
					}
				}
			case streaming.ChunkDeactivated:
				delete(meshed, change.Pos)
			}
		}
		fmt.Println(len(meshed), "meshed")
	}
	// Output:
	// 10 meshed
	// 33 meshed
	// 86 meshed
	// 125 meshed
}
