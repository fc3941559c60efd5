// Tutorial is the program that docs/tutorial.md grows step by step. It adds to a
// beacon in beacon.save, and a second player sees that and asks for one block more.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

type engine = lod.Pyramid[*voxel.Chunk]

const gold = terrain.FirstFree // a material that the terrain does not use

var (
	land = terrain.New(1) // endless, from a seed
	home = streaming.Vec3{Y: 40}
	view = streaming.Loader{Radius: 2, UnloadRadius: 3}
)

var site = streaming.Coord{Y: 2} // the chunk above the player

func main() {
	db, err := store.Open("beacon.save", streaming.Grid{}, land.ID())
	check(err)
	horizon, err := world.NewHorizon(land, world.HorizonConfig{}) // the land at every level
	check(err)
	defer horizon.Close()
	w, player := open(db, horizon)
	arrive(w, player, home)
	build(w)

	serverEnd, clientEnd := net.Pipe() // or Accept here, and Dial on another machine
	go visit(clientEnd)
	serve(w, serverEnd)
	check(w.Close())
	check(db.Close())
}

func open(db *store.DB, horizon *world.Horizon) (*engine, streaming.LoaderID) {
	w, err := lod.New(lod.Config[*voxel.Chunk]{
		Source: horizon, Workers: 4, Budget: 32, Cost: voxel.Cost,
		Store: db, Codec: voxel.Codec{},
		Levels: 5, Fold: horizon.Fold,
	})
	check(err)
	player, err := w.Add(view)
	check(err)
	return w, player
}

// arrive moves a player, and runs frames until its view has loaded.
func arrive(w *engine, player streaming.LoaderID, pos streaming.Vec3) {
	for range time.Tick(time.Second / 60) {
		check(w.Move(player, pos))
		w.Tick()
		if ready, _ := w.Ready(player); ready {
			return
		}
	}
}

func build(w *engine) {
	check(w.Edit(site, func(chunk **voxel.Chunk) {
		n := blocks(*chunk)
		(*chunk).Set(n/32%32, n%32, n/1024, gold) // upwards, and then in the next column
		fmt.Println("built block", n+1)
	}))
}

// blocks counts the gold in a chunk.
func blocks(chunk *voxel.Chunk) (n int) {
	var voxels [voxel.ChunkVolume]voxel.Voxel
	chunk.CopyTo(&voxels)
	for _, v := range voxels {
		if v == gold {
			n++
		}
	}
	return n
}

// serve runs the world until the guest has left.
func serve(w *engine, conn net.Conn) {
	server, err := mirror.ServeLevels(w, mirror.Config[*voxel.Chunk]{Codec: voxel.Codec{}, WorldID: land.ID()})
	check(err)
	defer server.Close()
	id, err := w.Add(view)
	check(err)
	check(w.Move(id, home))
	guest, err := server.Join(conn, id)
	check(err)

	for range time.Tick(time.Second / 60) {
		for message := range guest.Messages() {
			if string(message) == "build" {
				build(w)
			}
		}
		if guest.Err() != nil {
			check(w.Remove(id))
			return
		}
		w.Tick()
		server.Tick()
	}
}

// visit is the guest's program. It has no terrain and no save file.
func visit(conn net.Conn) {
	client, err := mirror.NewClient(mirror.ClientConfig[*voxel.Chunk]{Codec: voxel.Codec{}})
	check(err)
	defer client.Close()
	check(client.Connect(conn))
	theirs, err := client.World(context.Background())
	check(err)
	w, err := lod.New(lod.Config[*voxel.Chunk]{
		Grid: theirs.Grid, Levels: theirs.Levels, Source: client, Budget: 32, Cost: voxel.Cost,
	})
	check(err)
	defer w.Close()
	me, err := w.Add(view)
	check(err)
	check(w.Move(me, home))

	// look runs frames until the beacon has more blocks than it had.
	look := func(had int) int {
		for {
			time.Sleep(time.Second / 60)
			check(client.Err())
			for key := range client.Changed() {
				w.Invalidate(key)
			}
			w.Tick()
			if chunk, ok := w.Get(lod.Key{Pos: site}); ok && blocks(chunk) > had {
				fmt.Println("the guest sees", blocks(chunk))
				return blocks(chunk)
			}
		}
	}
	first := look(0)
	check(client.Send([]byte("build")))
	look(first)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
