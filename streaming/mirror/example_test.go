package mirror_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
)

type textCodec struct{}

func (textCodec) Encode(s string) ([]byte, error) { return []byte(s), nil }
func (textCodec) Decode(b []byte) (string, error) { return string(b), nil }

func orExit(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A server and a client, here in one program. The client sees an edit from afar.
func Example() {
	serverEnd, clientEnd := net.Pipe()
	loader := streaming.Loader{Radius: 2, UnloadRadius: 3}

	// The server.
	world, err := lod.New(lod.Config[string]{
		Levels: 3, Budget: 256,
		Source: lod.SourceFunc[string](func(context.Context, lod.Key) (string, error) { return "grass", nil }),
		Fold:   func(parent *string, child string, _ lod.Key) { *parent = child },
	})
	orExit(err)
	defer world.Close()
	server, err := mirror.ServeLevels(world, mirror.Config[string]{Codec: textCodec{}, WorldID: "meadow"})
	orExit(err)
	defer server.Close()
	id, err := world.Add(loader)
	orExit(err)
	player, err := server.Join(serverEnd, id)
	orExit(err)

	// The client.
	client, err := mirror.NewClient(mirror.ClientConfig[string]{Codec: textCodec{}})
	orExit(err)
	defer client.Close()
	orExit(client.Connect(clientEnd))
	w, err := client.World(context.Background())
	orExit(err)
	land, err := lod.New(lod.Config[string]{Grid: w.Grid, Levels: w.Levels, Source: client, Budget: 256})
	orExit(err)
	defer land.Close()
	_, err = land.Add(loader)
	orExit(err)
	orExit(client.Send([]byte("a tower")))

	for range time.Tick(time.Millisecond) {
		// The server's tick.
		world.Tick()
		for message := range player.Messages() {
			world.Fetch(streaming.Coord{}, func(string, error) {
				orExit(world.Edit(streaming.Coord{}, func(s *string) { *s = string(message) }))
			})
		}
		server.Tick()

		// The client's frame.
		for k := range client.Changed() {
			land.Invalidate(k)
		}
		land.Tick()
		if far, _ := land.Get(lod.Key{Level: 2}); far == "a tower" {
			fmt.Println(w.ID, "has", far, "at level 2")
			break
		}
	}
	// Output: meadow has a tower at level 2
}
