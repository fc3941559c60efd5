// Server is a small multiplayer game over TCP. Players wander a meadow, mow it and
// trade the hay. Each is sent the plots in view, nearest first and at its own
// pace, and every edit outlasts a restart. It starts 200 bots as its clients.
//
//	go run ./examples/server
//
// It prints the addresses of the game, its diagnostics page and its metrics.
// SIGINT or SIGTERM saves and stops it.
//
// Read game.go first, which is a tick, and then player.go, which is what a player
// can do. plot.go, meadow.go and sheep.go are the content. protocol.go,
// connection.go and bot.go are the network. docs/servers.md explains each task.
package main

//go:generate go run ../../cmd/statsgen schema.yaml

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/diag"
	"github.com/chunkstream/chunkstream/streaming/metrics"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var (
	savePath    = flag.String("save", "meadow.save", "the `file` that keeps the edits")
	gameAddress = flag.String("listen", "127.0.0.1:0", "the `address` that players connect to, with no login; port 0 is any free one")
	httpAddress = flag.String("http", "127.0.0.1:6060", "the `address` of the diagnostics page and /metrics, which have no login")
	bots        = flag.Int("players", 200, "the `number` of bots")
	rate        = flag.Int("rate", 128<<10, "the `bytes` a second that each player may be sent")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program without waiting for the disk
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

// run plays until ctx is done. If it returns nil, every edit is on the disk.
func run(ctx context.Context) (err error) {
	if *rate < ticksPerSecond {
		return fmt.Errorf("-rate is %d; it must be at least %d", *rate, ticksPerSecond)
	}
	web, err := net.Listen("tcp", *httpAddress)
	if err != nil {
		return err
	}
	defer web.Close()
	door, err := net.Listen("tcp", *gameAddress)
	if err != nil {
		return err
	}
	defer door.Close()

	db, err := store.Open(*savePath, grid, worldID)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	g, err := newGame(db, *rate)
	if err != nil {
		return err
	}
	// This saves the last edits, so its error matters, and it runs before db.Close.
	defer func() {
		deadline, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		err = errors.Join(err, g.plots.Shutdown(deadline))
	}()

	publish, err := watch(g, web)
	if err != nil {
		return err
	}
	go accept(ctx, door, g.arrivals)
	go startBots(ctx, door.Addr().String())
	log.Printf("players connect to %s", door.Addr())
	log.Printf("diagnostics at http://%s/ and metrics at http://%[1]s/metrics", web.Addr())

	for ticks, reports := time.Tick(time.Second/ticksPerSecond), time.Tick(2*time.Second); ; {
		select {
		case <-ctx.Done():
			log.Print(g.loads())
			log.Printf("%d tiles mown, saving to %s", g.stats.Mown, *savePath)
			return nil
		case <-ticks:
			if err := publish(g.tick()); err != nil {
				return err
			}
		case <-reports:
			stats := g.plots.LastTick().Stats
			log.Printf("%d players, %d tiles mown, %d trades, %d plots in memory, %d unsaved",
				g.stats.Players, g.stats.Mown, g.stats.Trades, stats.TotalLoaded, stats.Unsaved)
		}
	}
}

// watch serves the engine's stats and the game's own. Call publish after each tick.
func watch(g *game, web net.Listener) (publish func(streaming.TickResult) error, err error) {
	page := diag.NewHandler()
	probe := diag.Watch(page, "meadow", g.plots)
	probe.AddStats(&g.stats)

	collector, err := metrics.New(metrics.Config{Streamer: "meadow", Game: []streaming.Stats{FrameStats{}}})
	if err != nil {
		return nil, err
	}
	g.plots.Observe(collector.Observer())
	scrape, err := metrics.Handler(collector)
	if err != nil {
		return nil, err
	}

	routes := http.NewServeMux()
	routes.Handle("/", page)
	routes.Handle("/metrics", scrape)
	go http.Serve(web, routes) //nolint:errcheck // It ends when the listener is closed.
	return func(tick streaming.TickResult) error {
		probe.Publish(streaming.Frame{})
		return collector.Record(tick, g.plots.FrameStats(streaming.Frame{}), &g.stats)
	}, nil
}

func startBots(ctx context.Context, address string) {
	for range *bots {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			log.Printf("no more bots: %v", err)
			return
		}
		go newBot(512, 2).play(ctx, socket) //nolint:errcheck // The server logs why it drops a client.
	}
}
