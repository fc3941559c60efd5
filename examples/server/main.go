// Server is a small headless game: 200 players wander an endless meadow and mow
// it. Each is sent the plots in view, and the mown grass outlasts a restart.
//
//	go run ./examples/server
//
// It prints the address of its diagnostics page. SIGINT or SIGTERM saves and
// stops it.
//
// plot.go is the content, game.go is a tick, and main.go starts and stops it all.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/diag"
	"github.com/chunkstream/chunkstream/streaming/store"
)

const ticksPerSecond = 20

func main() {
	save := flag.String("save", "meadow.save", "the `file` that keeps the edits")
	address := flag.String("http", "127.0.0.1:6060", "the `address` of the diagnostics page, which has no login")
	players := flag.Int("players", 200, "the `number` of players")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program without waiting for the disk
	if err := run(ctx, *save, *address, *players); err != nil {
		log.Fatal(err)
	}
}

// run plays until ctx is done. If it returns nil, every edit is on the disk.
func run(ctx context.Context, save, address string, players int) (err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	page := diag.NewHandler()
	go http.Serve(listener, page) //nolint:errcheck // It ends when the listener is closed.

	db, err := store.Open(save, grid, worldID)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	g, err := newGame(db)
	if err != nil {
		return err
	}
	// This saves the last edits, so its error matters, and it runs before db.Close.
	defer func() { err = errors.Join(err, g.plots.Close()) }()
	for range players {
		if err := g.join(); err != nil {
			return err
		}
	}

	probe := diag.Watch(page, "meadow", g.plots)
	defer probe.Close()
	log.Printf("diagnostics at http://%s/", listener.Addr())

	ticks, reports := time.Tick(time.Second/ticksPerSecond), time.Tick(2*time.Second)
	for {
		select {
		case <-ctx.Done():
			log.Printf("%d tiles mown, saving to %s", g.mown, save)
			return nil
		case <-ticks:
			if err := g.tick(); err != nil {
				return err
			}
			probe.Publish(streaming.Frame{})
		case <-reports:
			stats := g.plots.LastTick().Stats
			log.Printf("%d tiles mown, %d plots in memory, %d unsaved", g.mown, stats.TotalLoaded, stats.Unsaved)
			if stats.SaveErr != nil {
				log.Print(stats.SaveErr)
			}
		}
	}
}
