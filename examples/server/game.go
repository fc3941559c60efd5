package main

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

const ticksPerSecond = 20

// A game belongs to one goroutine, as its tracker and streamer do.
type game struct {
	tracker  *streaming.Tracker
	plots    *streaming.Streamer[plot]
	arrivals chan *connection
	players  []*player
	rate     int // the bytes a second that each player may be sent

	flock Flock // these two types are generated from schema.yaml
	stats FrameStats
}

func newGame(saves streaming.Store, rate int) (*game, error) {
	g := &game{arrivals: make(chan *connection, 64), rate: rate}
	meadow, err := newMeadow()
	if err != nil {
		return nil, err
	}
	if g.tracker, err = streaming.NewTracker(grid); err != nil {
		return nil, err
	}
	g.plots, err = streaming.NewStreamer(g.tracker, streaming.Config[plot]{
		Source:  meadow,
		Workers: 2,    // with none, Tick would wait for the disk
		Budget:  1024, // the default suits one viewer
		Store:   saves,
		Codec:   codec{},
		Logger:  slog.Default(),

		AutosaveTicks: 5 * ticksPerSecond,
		Deactivate:    g.saveSheep,
	})
	return g, err
}

// loads says how many plots have been loaded, and in how many batches.
func (g *game) loads() string {
	tick := g.plots.LastTick()
	return fmt.Sprintf("%d loads in %d batches", tick.Totals.Generated+tick.Totals.Read, tick.Traffic.Batches)
}

// tick takes in what the players sent, moves the world on, and sends them what changed.
func (g *game) tick() streaming.TickResult {
	for range len(g.arrivals) {
		g.players = append(g.players, &player{connection: <-g.arrivals, game: g})
	}
	g.players = slices.DeleteFunc(g.players, func(p *player) bool {
		// One message a tick is also the limit on a player's speed.
		if len(p.in) > 0 {
			if err := p.obey(<-p.in); err != nil {
				p.drop(err)
			}
		}
		gone := p.ctx.Err() != nil
		if gone {
			p.leave()
		}
		return gone
	})

	g.tracker.Update()
	tick := g.plots.Tick()
	g.herd(tick.Changes)

	for _, p := range g.players {
		p.send()
	}
	g.stats.Players, g.stats.Sheep = int64(len(g.players)), int64(g.flock.Len())
	return tick
}
