package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming/store"
)

// slowSocket reads 4 KB a second until it is told to hurry.
type slowSocket struct {
	net.Conn
	hurry *atomic.Bool
}

func (s slowSocket) Read(p []byte) (int, error) {
	if !s.hurry.Load() {
		time.Sleep(time.Second / 10)
		p = p[:min(len(p), 400)]
	}
	return s.Conn.Read(p)
}

// crowd is a game on loopback, and its bots by the address that the server sees.
type crowd struct {
	*game
	t       *testing.T
	ctx     context.Context
	address string
	bots    map[string]*bot
	resting atomic.Bool // the bots only say that they are there
}

func (c *crowd) add(b *bot, wrap func(net.Conn) net.Conn) {
	socket, err := net.Dial("tcp", c.address)
	must(c.t, err)
	c.bots[socket.LocalAddr().String()] = b
	decide := b.decide
	b.decide = func(b *bot) message {
		if c.resting.Load() {
			return message{kind: msgStep}
		}
		return decide(b)
	}
	if wrap != nil {
		socket = wrap(socket)
	}
	go b.play(c.ctx, socket) //nolint:errcheck // A bot that fails is missed at the end.
}

// A joiner stands still, and times its wait for its own plot and for its whole view.
type joiner struct{ ground, view time.Duration }

func (c *crowd) addJoiner(b *bot, results chan<- joiner) {
	b.decide = func(*bot) message { return message{kind: msgStep} }
	own, _ := b.at.locate()
	start := time.Now()
	c.add(b, nil)
	go func() {
		var j joiner
		for side := 2*int(b.radius) + 1; j.view == 0 && c.ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			b.mu.Lock()
			if _, has := b.plots[own]; has && j.ground == 0 {
				j.ground = time.Since(start)
			}
			if len(b.plots) == side*side {
				j.view = time.Since(start)
			}
			b.mu.Unlock()
		}
		results <- j
	}()
}

// difference returns nil if every bot is connected and has the server's content.
func (c *crowd) difference() error {
	if len(c.players) != len(c.bots) {
		return errors.New(strconv.Itoa(len(c.bots)-len(c.players)) + " bots are not connected")
	}
	for _, p := range c.players {
		if err := difference(c.game, p, c.bots[p.address.String()]); err != nil {
			return err
		}
	}
	return nil
}

func quantile(times []time.Duration, q float64) time.Duration {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))].Round(100 * time.Microsecond)
}

// With MEADOW_BOTS=1000 it plays for a minute, and its log has the figures.
func TestEveryBotInACrowdEndsWithTheServersContent(t *testing.T) {
	t.Parallel()
	bots, ticks, joiners, spread, radius, wide, rate := 30, 40, 2, int32(128), byte(2), byte(16), 1<<20
	if text := os.Getenv("MEADOW_BOTS"); text != "" {
		n, err := strconv.Atoi(text)
		must(t, err)
		bots, ticks, joiners, spread, radius, wide, rate = n, 60*ticksPerSecond, 30, 4096, 8, maxRadius, 128<<10
	}
	save := filepath.Join(t.TempDir(), "meadow.save")
	db, err := store.Open(save, grid, worldID)
	must(t, err)
	defer db.Close()
	g, err := newGame(db, rate)
	must(t, err)
	defer g.plots.Close()
	door, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer door.Close()
	go accept(t.Context(), door, g.arrivals)
	c := &crowd{game: g, t: t, ctx: t.Context(), address: door.Addr().String(), bots: map[string]*bot{}}

	c.add(newBot(spread, 16), func(s net.Conn) net.Conn { return slowSocket{s, &c.resting} })
	c.add(newBot(spread, wide), nil)
	teleporter := newBot(spread, radius)
	teleports, last := 0, teleporter.at
	teleporter.pause, teleporter.decide = time.Second/ticksPerSecond, func(b *bot) message {
		if b.at != last {
			teleports, last = teleports+1, b.at
		}
		return message{kind: msgTeleport, x: rand.Int32N(worldEdge), z: rand.Int32N(worldEdge)}
	}
	c.add(teleporter, nil)

	var times []time.Duration
	waits, joined, pace := make(chan joiner, joiners), 0, time.Tick(time.Second/ticksPerSecond)
	// A slow machine gets further ticks, until something has been traded.
	for tick := 0; tick < ticks || (g.stats.Trades == 0 && tick < 100*ticks); tick++ {
		for n := 0; n < cap(g.arrivals) && len(c.bots) < bots; n++ {
			c.add(newBot(spread, radius), nil)
		}
		// Joiners come in the second half, to land that nobody has seen.
		if tick >= ticks/2 && tick%(ticks/2/joiners) == 0 && joined < joiners {
			joined++
			c.addJoiner(newBot(worldEdge, radius), waits)
		}
		<-pace
		start := time.Now()
		g.tick()
		times = append(times, time.Since(start))
	}

	// What the bots sent before they rested may still be on its way, so they must agree for a while.
	c.resting.Store(true)
	for agreed, deadline := 0, time.Now().Add(2*time.Minute); agreed < 3; {
		for range 5 {
			<-pace
			g.tick()
		}
		err := c.difference()
		if agreed++; err != nil {
			agreed = 0
		}
		if err != nil && time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
	resident := g.plots.LastTick().Stats.TotalLoaded
	t.Log(g.loads())
	must(t, errors.Join(g.plots.Close(), db.Close()))
	if tiles, bales := harvest(t, save); int64(tiles) != g.stats.Mown || bales != tiles || g.stats.Trades == 0 {
		t.Errorf("the save has %d mown tiles and %d bales, after %+v", tiles, bales, g.stats)
	}

	var ground, view []time.Duration
	for range joiners {
		j := <-waits
		ground, view = append(ground, j.ground), append(view, j.view)
	}
	teleporter.mu.Lock()
	defer teleporter.mu.Unlock()
	t.Logf("%+v; %d teleports; %d plots in memory", g.stats, teleports, resident)
	t.Logf("tick: median %v, 99th percentile %v, worst %v", quantile(times, 0.5), quantile(times, 0.99), quantile(times, 1))
	t.Logf("joiner's ground: median %v, worst %v", quantile(ground, 0.5), quantile(ground, 1))
	t.Logf("joiner's full view: median %v, worst %v", quantile(view, 0.5), quantile(view, 1))
}
