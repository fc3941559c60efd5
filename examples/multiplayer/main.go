//go:build !js

package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/server"
)

var (
	serveOnly = flag.Bool("serve", false, "run only the server")
	save      = flag.String("save", "multiplayer.save", "the `file` that keeps the edits and the herd")
	listen    = flag.String("listen", "127.0.0.1:4000", "the server's `address`; it has no login")
	webListen = flag.String("websocket", "127.0.0.1:4001", "the server's `address` for WebSockets and the page")
	origins   = flag.String("origins", "", "the `hosts` whose pages may connect, such as \"localhost:8080 example.com\"")
	bots      = flag.Int("bots", 2, "the `number` of bots")
	join      = flag.String("join", "", "run only a window, and join this `server`: host:port or ws://host:port")
	startX    = flag.Int64("x", 0, "where to start, in `voxels` to the east")
	startZ    = flag.Int64("z", 8, "where to start, in `voxels` to the south")
	width     = flag.Int("width", 960, "the window's width in `pixels`; a smaller one is faster with no GPU")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program without waiting for the disk
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	switch {
	case flag.NArg() > 0 || *serveOnly && *join != "":
		return errors.New("give -serve, or -join with a server's address, or neither; -h lists the flags")
	case *join != "":
		return play(ctx, *join)
	}
	door, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	defer door.Close()
	webDoor, err := net.Listen("tcp", *webListen)
	if err != nil {
		return err
	}
	defer webDoor.Close()
	s, err := server.Open(*save, 6)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer func() {
		stop()
		running.Wait()
		// The doors close first, or the dropped players would come straight back in.
		err = errors.Join(err, door.Close(), webDoor.Close(), s.Close())
	}()
	running.Go(func() { s.Run(ctx) })
	go s.ServeTCP(door)
	go s.ServeWebSockets(webDoor, pageHandler(), strings.Fields(*origins)...)
	log.Printf("players join at %s or ws://%s, or open http://%[2]s/", door.Addr(), webDoor.Addr())
	for range *bots {
		running.Go(func() {
			if err := game.RunBot(ctx, door.Addr().String()); ctx.Err() == nil {
				log.Printf("a bot has stopped: %v", err)
			}
		})
	}
	if *serveOnly {
		<-ctx.Done()
		return nil
	}
	return play(ctx, door.Addr().String())
}
