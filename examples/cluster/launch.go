package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
)

const generatorRole = "generator"

var roles = []string{generatorRole, "server 1", "server 2", "server 3"}

type settings struct {
	dir, url             string
	bots                 int
	killAfter, stopAfter time.Duration
}

// launch runs the whole cluster until ctx is done.
func launch(ctx context.Context, s settings) (err error) {
	config := embedded.Config{URL: s.url, Dir: s.dir, Listen: "127.0.0.1:0"}
	if s.url == "" {
		config.Token = rand.Text()
	}
	if s.url == "" && s.dir == "" {
		if config.Dir, err = os.MkdirTemp("", "meadow"); err != nil {
			return err
		}
		defer os.RemoveAll(config.Dir)
	}
	n, err := embedded.Open(config)
	if err != nil {
		return err
	}
	defer n.Close()
	db, err := openWorld(ctx, n.Conn())
	if err != nil {
		return err
	}
	defer db.Close()
	before, err := pickedIn(db)
	if err != nil {
		return err
	}

	b := &bots{conn: n.Conn(), db: db, owners: map[streaming.Box]string{}}
	processes, err := startAll(urlVariable+"="+n.URL(), tokenVariable+"="+config.Token)
	if err == nil {
		watch(ctx, s, b, processes)
	}
	for _, role := range roles {
		if p := processes[role]; p != nil {
			p.input.Close()
			if failure := p.Wait(); failure != nil && role != b.killed {
				err = errors.Join(err, fmt.Errorf("%s: %w", role, failure))
			}
		}
	}
	if err != nil {
		return err
	}
	after, err := pickedIn(db)
	if err == nil {
		log.Printf("the bots changed servers %d times and picked %d flowers, of which %d are saved", b.handovers, b.picked, after-before)
	}
	return err
}

// watch lets the bots play, and kills a server when it is time.
func watch(ctx context.Context, s settings, b *bots, processes map[string]*process) {
	if s.stopAfter > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.stopAfter)
		defer cancel()
	}
	var playing sync.WaitGroup
	defer playing.Wait()
	for bot := range s.bots {
		playing.Go(func() { b.roam(ctx, bot) })
	}
	for due := time.Tick(s.killAfter); ; {
		select {
		case <-ctx.Done():
			return
		case <-due:
			if victim := b.pickVictim(); processes[victim] != nil {
				log.Printf("killing %s; its areas are free after its lease of %v", victim, lease)
				_ = processes[victim].Process.Kill()
				due = nil
			}
		}
	}
}

// A process saves and stops when its input is closed.
type process struct {
	*exec.Cmd
	input io.Closer
}

// startAll returns the processes that it started, even if it could not start all.
func startAll(env ...string) (map[string]*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	processes := map[string]*process{}
	for _, role := range roles {
		p := &process{Cmd: exec.Command(self)}
		p.Env, p.Stderr = append(append(os.Environ(), env...), roleVariable+"="+role), os.Stderr
		if p.input, err = p.StdinPipe(); err == nil {
			err = p.Start()
		}
		if err != nil {
			return processes, err
		}
		log.Printf("%s is process %d", role, p.Process.Pid)
		processes[role] = p
	}
	return processes, nil
}

// pickedIn adds up the flowers picked in the saved world.
func pickedIn(db *cluster.DB) (total int, err error) {
	picked := map[streaming.Coord]int{}
	for record, err := range db.Records(context.Background()) {
		var p plot
		if err == nil {
			p, err = codec{}.Decode(record.Data)
		}
		if err != nil {
			return 0, err
		}
		total += p.Picked - picked[record.Pos] // a plot that is saved meanwhile comes twice
		picked[record.Pos] = p.Picked
	}
	return total, nil
}
