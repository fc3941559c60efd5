//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

const lease = time.Second

var grid = streaming.Grid{ChunkSize: streaming.Vec3{X: 1}, Bounds: &streaming.Box{Max: streaming.Coord{X: chunks - 1}}}

func chunkAt(i int) streaming.Coord { return streaming.Coord{X: int32(i)} }

func (p pair) chunks() []streaming.Coord { return []streaming.Coord{chunkAt(p[0]), chunkAt(p[1])} }

func openWorld(url string) (*cluster.DB, func(), error) {
	ctx, cancel := context.WithTimeout(context.Background(), natstest.Deadline)
	defer cancel()
	return openWorldBy(ctx, url)
}

func openWorldBy(ctx context.Context, url string) (*cluster.DB, func(), error) {
	conn, err := natstest.Dial(url)
	if err != nil {
		return nil, nil, err
	}
	db, err := cluster.Open(ctx, conn, "w", grid, "id", cluster.WithLease(lease), cluster.WithAreaSize(streaming.Coord{X: 2}),
		cluster.WithLogger(slog.New(slog.DiscardHandler)))
	return db, conn.Close, err
}

// An order goes to a game server as a line of JSON, and an answer comes back.
type order struct {
	Do   string // "claim", "edit", "flush", "discard" or "release"
	At   pair
	Name string
}

type answer struct {
	Saw   [2]string
	Err   string
	Stale bool
}

// game is a server as docs/cluster.md has it, with the whole world in view.
type game struct {
	db      *cluster.DB
	tracker *streaming.Tracker
	world   *streaming.Streamer[string]
}

type codec struct{}

func (codec) Encode(s string) ([]byte, error)    { return []byte(s), nil }
func (codec) Decode(data []byte) (string, error) { return string(data), nil }

func runGame(url string) (err error) {
	var g game
	if g.db, _, err = openWorld(url); err != nil {
		return err
	}
	if g.tracker, err = streaming.NewTracker(grid); err != nil {
		return err
	}
	g.world, err = streaming.NewStreamer(g.tracker, streaming.Config[string]{
		Source: streaming.SourceFunc[string](func(context.Context, streaming.Coord) (string, error) { return "", nil }),
		Store:  g.db, Codec: codec{}, CanEdit: g.db.Owns, Workers: 2, Budget: chunks, MaxRetryTicks: 16,
	})
	if err != nil {
		return err
	}
	if _, err := g.tracker.Add(streaming.Loader{Radius: chunks}); err != nil {
		return err
	}
	fmt.Println("ready")
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var o order
		if in.Decode(&o) != nil {
			return nil
		}
		var a answer
		if err := g.obey(o, &a); err != nil {
			a.Err, a.Stale = err.Error(), errors.Is(err, streaming.ErrStale)
		}
		if err := out.Encode(a); err != nil {
			return err
		}
	}
}

func (g *game) obey(o order, a *answer) error {
	ctx := context.Background()
	switch o.Do {
	case "claim":
		return g.claim(ctx, o.At)
	case "edit":
		// It tries before it ticks, when its copies are as old as they can be.
		return g.tickUntil(func() error {
			err := g.world.EditAll(o.At.chunks(), func(both []*string) {
				a.Saw = [2]string{*both[0], *both[1]}
				*both[0], *both[1] = o.Name, o.Name
			})
			// On a slow machine so short a lease often lapses before a stale chunk is loaded
			// again. Giving up then would let the others make it stale anew, for ever.
			if errors.Is(err, cluster.ErrNotOwner) && g.claim(ctx, o.At) == nil {
				return fmt.Errorf("claimed again after: %s", err.Error())
			}
			return err
		})
	case "flush":
		return g.world.Flush(ctx)
	case "discard":
		return g.tickUntil(func() error {
			g.world.Discard(chunkAt(o.At[0]))
			for c := range g.world.Unsaved() {
				return fmt.Errorf("chunk %v is still unsaved", c)
			}
			return nil
		})
	}
	for i := 0; i < chunks; i += 2 {
		_ = g.db.Release(ctx, chunkAt(i)) // whatever the error, the area is given up
	}
	return nil
}

func (g *game) claim(ctx context.Context, at pair) error {
	if err := g.db.Claim(ctx, chunkAt(at[0])); err != nil {
		return err
	}
	return g.db.Claim(ctx, chunkAt(at[1]))
}

// tickUntil ticks until try succeeds, or fails in a way that ticks do not mend.
func (g *game) tickUntil(try func() error) error {
	for start := time.Now(); ; time.Sleep(min(time.Millisecond+time.Since(start)/10, 50*time.Millisecond)) {
		if err := try(); err == nil || errors.Is(err, cluster.ErrNotOwner) || time.Since(start) > natstest.Deadline {
			return err
		}
		for c := range g.db.Changed() {
			g.world.Invalidate(c)
		}
		g.tracker.Update()
		g.world.Tick()
	}
}
