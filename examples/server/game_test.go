package main

import (
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

func TestEachPlayerHoldsTheCurrentPlotsInView(t *testing.T) {
	g, err := newGame(new(store.Memory))
	must(t, err)
	defer func() { must(t, g.plots.Close()) }()
	for range 200 {
		must(t, g.join())
	}
	for range 200 {
		must(t, g.tick())
		// The test does not pace its ticks, so the players wait for the workers.
		for g.plots.LastTick().Stats.State != streaming.Idle {
			time.Sleep(time.Millisecond)
			g.stream()
		}
	}

	if g.mown == 0 {
		t.Error("nothing was mown")
	}
	for _, p := range g.players {
		region, err := g.tracker.Region(p.id)
		must(t, err)
		for c := range region.Load.All() {
			if _, sent := p.client[c]; !sent {
				t.Fatalf("player %v was not sent plot %v", p.id, c)
			}
		}
		for c, held := range p.client {
			if !region.Unload.Contains(c) {
				t.Fatalf("player %v still holds the distant plot %v", p.id, c)
			}
			if current, _ := g.plots.Get(c); held != current {
				t.Fatalf("player %v holds an old plot %v", p.id, c)
			}
		}
	}
}
