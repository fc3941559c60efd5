package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// table is a game whose clients are on pipes, in a bubble of fake time.
type table struct {
	*game
	t     *testing.T
	saves *store.Memory
}

func atTable(t *testing.T, rate int, test func(*testing.T, *table)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		saves := new(store.Memory)
		g, err := newGame(saves, rate)
		must(t, err)
		defer func() { must(t, g.plots.Close()) }()
		t.Cleanup(func() { time.Sleep(time.Second) }) // for the bots to notice the end
		test(t, &table{g, t, saves})
	})
}

// seat connects a client, and returns both ends.
func (tb *table) seat() (net.Conn, *connection) {
	client, server := net.Pipe()
	c := connect(tb.t.Context(), server)
	tb.arrivals <- c
	return client, c
}

// seatBot connects a bot that stands at a spot until it is given orders.
func (tb *table) seatBot(at spot, radius byte, orders ...message) *bot {
	b := newBot(1, radius)
	b.at, b.pause, b.decide = at, time.Second/ticksPerSecond, func(*bot) message {
		if len(orders) == 0 {
			return message{kind: msgStep}
		}
		defer func() { orders = orders[1:] }()
		return orders[0]
	}
	client, _ := tb.seat()
	go b.play(tb.t.Context(), client) //nolint:errcheck // The tests look at what it holds.
	return b
}

func (tb *table) run(ticks int) {
	for range ticks {
		time.Sleep(time.Second / ticksPerSecond)
		synctest.Wait()
		tb.tick()
		synctest.Wait()
	}
}

// difference returns how a bot's plots differ from the server's, or nil.
func difference(g *game, p *player, b *bot) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	region, err := g.tracker.Region(p.id)
	if err != nil {
		return err
	}
	for c := range region.Load.All() {
		held, sent := b.plots[c]
		if current, loaded := g.plots.Get(c); !sent || !loaded || held != current {
			return fmt.Errorf("plot %v of player %v is wrong (loaded %v, sent %v)", c, p.id, loaded, sent)
		}
	}
	for c := range b.plots {
		if !region.Unload.Contains(c) {
			return fmt.Errorf("player %v still holds the distant plot %v", p.id, c)
		}
	}
	return nil
}

func wire(messages ...message) (data []byte) {
	for _, m := range messages {
		data = m.appendTo(data)
	}
	return data
}

func TestAPlayerWhoseRateIsTooLowWaitsForTheNetworkUntilAllIsSent(t *testing.T) {
	atTable(t, 2000, func(t *testing.T, tb *table) {
		tb.seatBot(spot{}, 1)
		for _, want := range []int64{1, 0} { // nine plots take 25 ticks
			tb.run(20)
			if stats := tb.plots.FrameStats(streaming.Frame{}); stats.ThrottledLoaders != want || stats.SentBytes == 0 {
				t.Fatalf("%d wait after %d bytes, want %d", stats.ThrottledLoaders, stats.SentBytes, want)
			}
		}
		if got := tb.plots.LastTick().Traffic.SentBytes; got != 9*(headerSize+maxPlotSize) {
			t.Errorf("%d bytes were reported", got)
		}
	})
}

func TestBadClientIsDroppedWithItsReasonAndHarmsNoOther(t *testing.T) {
	atTable(t, 1<<20, func(t *testing.T, tb *table) {
		good := tb.seatBot(spot{}, 2)
		join := message{kind: msgJoin, data: []byte{3}}
		dropped := map[string]*connection{}
		for reason, data := range map[string][]byte{
			"the most is 1":      []byte("GET / HTTP/1.1\r\n\r\n"),
			"must be a join":     wire(message{kind: msgStep}),
			"the radius is 255":  wire(message{kind: msgJoin, data: []byte{255}}),
			"{2147483647 0} is":  wire(message{kind: msgJoin, x: math.MaxInt32, data: []byte{1}}),
			"{0 -2147483648} is": wire(join, message{kind: msgTeleport, z: math.MinInt32}),
			"too long":           wire(join, message{kind: msgStep, x: math.MinInt32}),
			"kind 'J'":           wire(join, join),
			"kind 'P'":           wire(join, message{kind: msgPlot}),
			"read pipe":          wire(join)[:5], // and then silence
		} {
			var client net.Conn
			client, dropped[reason] = tb.seat()
			go client.Write(data) //nolint:errcheck // The server hangs up.
		}
		// This one talks as fast as it can, and never listens.
		deaf, c := tb.seat()
		dropped["write pipe"] = c
		go func() {
			for _, err := deaf.Write(wire(join)); err == nil; {
				_, err = deaf.Write(wire(message{kind: msgStep, x: 1 - 2*rand.Int32N(2)}, message{kind: msgGive, x: math.MaxInt32}))
			}
		}()

		tb.run(5)
		if len(good.plots) != 25 {
			t.Errorf("after 5 ticks the good client has %d plots of 25", len(good.plots))
		}
		tb.run(int(stallLimit/time.Second+1) * ticksPerSecond)
		for reason, c := range dropped {
			if why := context.Cause(c.ctx); why == nil || !strings.Contains(why.Error(), reason) {
				t.Errorf("a client was dropped for %v, want %q", why, reason)
			}
		}
		if loaders := maps.Collect(tb.tracker.Loaders()); len(tb.players) != 1 || len(loaders) != 1 {
			t.Fatalf("%d players and %d loaders are left", len(tb.players), len(loaders))
		}
		must(t, difference(tb.game, tb.players[0], good))
	})
}

func TestPlayerIsSentItsOwnPlotFirstAndTheRestAtItsRate(t *testing.T) {
	const rate = 2000 // less than a plot a tick
	atTable(t, rate, func(t *testing.T, tb *table) {
		client, _ := tb.seat()
		_, err := client.Write(wire(message{msgJoin, 100, -100, []byte{8}}))
		must(t, err)
		var first message
		var rest int64
		done := make(chan struct{})
		go func() {
			defer close(done)
			first, _ = readMessage(client, maxPlotSize)
			rest, _ = io.Copy(io.Discard, client)
		}()
		tb.run(5 * ticksPerSecond)
		client.Close()
		<-done
		if first.kind != msgPlot || first.x != 6 || first.z != -7 || rest < 4.5*rate || rest > 5*rate {
			t.Errorf("first came %c for plot %d, %d, and then %d bytes in 5 seconds", first.kind, first.x, first.z, rest)
		}
	})
}

// find returns the first plot east of a far place for which the test holds.
func find(t *testing.T, test func(plot) bool) (streaming.Coord, plot) {
	for c := (streaming.Coord{X: 1000}); ; c.X++ {
		if p, _ := sow(t.Context(), c); test(p) {
			return c, p
		}
	}
}

func TestTeleportArrivesButNeverInATree(t *testing.T) {
	atTable(t, 1<<20, func(t *testing.T, tb *table) {
		c, _ := find(t, func(p plot) bool { return p.tiles[8*plotSize+8] == trunk })
		x := c.X*plotSize + 8
		inTree := tb.seatBot(spot{}, 1, message{kind: msgTeleport, x: x + 2, z: 8})
		beside := tb.seatBot(spot{}, 1, message{kind: msgTeleport, x: x + 3, z: 8})
		tb.run(12)
		if _, has := beside.plots[c]; inTree.at != (spot{}) || beside.at != (spot{x + 3, 8}) || !has {
			t.Errorf("the players are at %v and %v", inTree.at, beside.at)
		}
		must(t, difference(tb.game, tb.players[1], beside))
	})
}

func TestHayGoesOnlyToAPlotInView(t *testing.T) {
	atTable(t, 1<<20, func(t *testing.T, tb *table) {
		orders := make([]message, 5, 20)
		for i := range orders {
			orders[i].kind = msgStep
		}
		step := message{kind: msgStep, x: 1}
		b := tb.seatBot(spot{1, 8}, 1, append(orders, step, step, step,
			message{kind: msgGive, x: 3}, message{kind: msgGive}, message{kind: msgGive, x: -1})...)
		tb.seatBot(spot{3 * plotSize, 0}, 0) // keeps the plot that is out of view in memory
		tb.run(20)
		if hay := b.plots[streaming.Coord{X: -1}].hay; hay == 0 || int64(hay) != tb.stats.Mown || b.plots[streaming.Coord{}].hay != 0 || tb.stats.Trades != 1 {
			t.Errorf("the neighbour has %d bales, with stats %+v", hay, tb.stats)
		}
	})
}

func TestSheepIsSavedWhereItStoodWhenItsPlotWasLeft(t *testing.T) {
	atTable(t, 1<<20, func(t *testing.T, tb *table) {
		c, _ := find(t, func(p plot) bool { return p.sheep != 0 })
		tb.seatBot(spot{c.X * plotSize, 0}, 0)
		tb.run(5)
		for tb.stats.Sheep == 1 && tb.flock.Tile()[0] == 1 {
			tb.run(1)
		}
		if tb.stats.Sheep != 1 {
			t.Fatalf("there are %d sheep", tb.stats.Sheep)
		}
		stood := tb.flock.Tile()[0]
		tb.players[0].drop(os.ErrClosed)
		tb.run(2)
		must(t, tb.plots.Flush(t.Context()))
		record, _, _ := tb.saves.Load(t.Context(), c)
		if p, err := (codec{}).Decode(record); err != nil || p.sheep != stood || tb.stats.Sheep != 0 {
			t.Errorf("it stood on tile %d and is saved on %d (%v); %d sheep are left", stood, p.sheep, err, tb.stats.Sheep)
		}
	})
}
