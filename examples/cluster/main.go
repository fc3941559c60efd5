// Cluster runs one world on three game servers. Bots roam a meadow and pick
// flowers, and each is served by whichever server owns the area under it.
//
//	go run ./examples/cluster
//
// The command starts NATS inside itself, and then starts itself four more times:
// as a generator and as the servers. After ten seconds it kills a server, and
// the others take over its areas. Ctrl-C stops it all.
//
// world.go is what the processes share, server.go and areas.go are a game
// server, bots.go is the players, and launch.go starts and stops them.
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
)

// A process that was started by the first finds its role, and NATS, in these.
const (
	roleVariable  = "MEADOW_ROLE"
	urlVariable   = "MEADOW_URL"
	tokenVariable = "MEADOW_TOKEN"
)

func main() {
	log.SetFlags(log.Ltime)
	if role := os.Getenv(roleVariable); role != "" {
		log.SetPrefix(role + ": ")
		log.SetFlags(log.Ltime | log.Lmsgprefix)
		if err := play(role); err != nil {
			log.Fatal(err)
		}
		return
	}
	var s settings
	flag.StringVar(&s.dir, "dir", "", "the `folder` that keeps the world (default: a temporary one)")
	flag.StringVar(&s.url, "url", "", "the `URL` of your own NATS, in place of the embedded one")
	flag.IntVar(&s.bots, "bots", 24, "the `number` of bots")
	flag.DurationVar(&s.killAfter, "kill", 10*time.Second, "when to kill a server; 0 means never")
	flag.DurationVar(&s.stopAfter, "for", 0, "when to stop; 0 means at Ctrl-C")
	flag.Parse()
	if flag.NArg() > 0 || s.bots < 0 || s.bots > maxBots {
		log.Fatalf("cluster takes only flags, and from 0 to %d bots; see -h", maxBots)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if err := launch(ctx, s); err != nil {
		log.Fatal(err)
	}
}

// play runs a generator or a server until the first process closes its input.
func play(role string) error {
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // they reach the whole group, and saving needs NATS to stop last
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	n, err := embedded.Open(embedded.Config{URL: os.Getenv(urlVariable), Token: os.Getenv(tokenVariable)})
	if err != nil {
		return err
	}
	defer n.Close()
	if role != generatorRole {
		return serve(ctx, n.Conn(), role)
	}
	generator, err := cluster.Serve(n.Conn(), worldName, worldID, streaming.SourceFunc[plot](grow), codec{}, 0)
	if err != nil {
		return err
	}
	defer generator.Close()
	<-ctx.Done()
	return nil
}
