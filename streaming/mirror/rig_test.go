package mirror_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/streaming/store"
)

const tickTime = 50 * time.Millisecond

// inBubble runs a test on a simulated clock. It fails if a goroutine is left at the end.
var inBubble = synctest.Test

// rig is a server and its guests, in a bubble.
type rig struct {
	t *testing.T
	shape
	land   func(lod.Key) []byte
	store  store.Memory
	codec  bytesCodec
	config mirror.Config[[]byte]
	world  world
	server *mirror.Server[[]byte]
	guests []*guest
	// afterWorldTick, if set, runs between the world's tick and the server's.
	afterWorldTick func()
}

func newRig(t *testing.T, s shape, land func(lod.Key) []byte, config mirror.Config[[]byte]) *rig {
	r := &rig{t: t, shape: s, land: land, config: config}
	r.config.Codec = &r.codec
	r.start()
	t.Cleanup(r.stop)
	return r
}

func (r *rig) start() {
	source := lod.SourceFunc[[]byte](func(_ context.Context, k lod.Key) ([]byte, error) { return r.land(k), nil })
	r.world = newWorld(r.t, r.shape, worldConfig{source: source, store: &r.store, fold: foldSum, budget: 500})
	r.server = must(r.world.serve(r.config))(r.t)
}

func (r *rig) stop() {
	check(r.t, r.server.Close())
	check(r.t, r.world.Close())
}

// restart makes a new server on the same store. The guests have yet to connect to it.
func (r *rig) restart() {
	r.stop()
	r.start()
	for _, g := range r.guests {
		g.id = must(r.world.Add(g.loader))(r.t)
	}
}

func (r *rig) tick() {
	r.world.tick()
	if r.afterWorldTick != nil {
		r.afterWorldTick()
	}
	r.server.Tick()
	time.Sleep(tickTime)
	synctest.Wait()
	for _, g := range r.guests {
		g.tick()
	}
}

func (r *rig) run(d time.Duration) {
	for range d / tickTime {
		r.tick()
	}
}

// until ticks until a condition holds, and returns how long that took.
func (r *rig) until(what string, holds func() bool) time.Duration {
	r.t.Helper()
	start := time.Now()
	for !holds() {
		if time.Since(start) > 3*time.Minute {
			for _, g := range r.guests {
				k, differs := r.firstDifference(g.loader, r.world, g.world)
				r.t.Logf("%+v, %+v: idle %v; differs %v, at %s", r.shape, g.loader, g.world.idle(), differs, g.world.explain(k))
			}
			r.t.Fatalf("it never came about that %s", what)
		}
		r.tick()
	}
	return time.Since(start)
}

// settle ticks until each guest has the server's content.
func (r *rig) settle() time.Duration {
	r.t.Helper()
	start := time.Now()
	r.tick()
	r.until("the guests have the server's content", func() bool {
		for _, g := range r.guests {
			check(r.t, g.client.Err())
			if !g.upToDate() {
				return false
			}
		}
		return true
	})
	return time.Since(start)
}

func (r *rig) edit(c streaming.Coord, change func(*[]byte)) {
	r.t.Helper()
	check(r.t, r.world.Edit(c, change))
}

func flipMiddle(data *[]byte) { (*data)[len(*data)/2]++ }

// guest is one player: its part of the server, its line, and its own machine.
type guest struct {
	rig    *rig
	loader streaming.Loader // the server's
	id     streaming.LoaderID
	player *mirror.Player

	delay time.Duration
	rate  int
	line  *line

	config  mirror.ClientConfig[[]byte]
	workers int
	client  *mirror.Client[[]byte]
	world   world
	own     streaming.Loader // the client's
	ownID   streaming.LoaderID
	changed []lod.Key // in the last tick
}

// join adds a guest and connects it. Each option may change the guest first.
func (r *rig) join(l streaming.Loader, options ...func(*guest)) *guest {
	g := &guest{rig: r, loader: l, own: l, id: must(r.world.Add(l))(r.t)}
	g.config.Codec = &bytesCodec{}
	for _, option := range options {
		option(g)
	}
	g.start()
	g.connect()
	r.guests = append(r.guests, g)
	r.t.Cleanup(g.stop)
	return g
}

func onLine(delay time.Duration, rate int) func(*guest) {
	return func(g *guest) { g.delay, g.rate = delay, rate }
}

func withCache(cache streaming.Store) func(*guest) { return func(g *guest) { g.config.Cache = cache } }

func (g *guest) start() {
	t := g.rig.t
	g.client = must(mirror.NewClient(g.config))(t)
	g.world = newWorld(t, g.rig.shape, worldConfig{source: g.client, budget: 500, workers: g.workers})
	g.ownID = must(g.world.Add(g.own))(t)
}

func (g *guest) stop() {
	check(g.rig.t, g.world.Close())
	_ = g.client.Close() // some tests have a failing cache
}

// restart starts the guest's program again, and connects it.
func (g *guest) restart() {
	g.stop()
	g.start()
	g.connect()
}

func (g *guest) connect() {
	if g.player != nil {
		check(g.rig.t, g.player.Close())
	}
	g.line = &line{delay: g.delay, rate: g.rate}
	serverEnd, clientEnd := g.line.ends()
	g.player = must(g.rig.server.Join(serverEnd, g.id))(g.rig.t)
	check(g.rig.t, g.client.Connect(clientEnd))
}

func (g *guest) setOnServer(l streaming.Loader) {
	g.loader = l
	check(g.rig.t, g.rig.world.Set(g.id, l))
}

func (g *guest) setOnClient(l streaming.Loader) {
	g.own = l
	check(g.rig.t, g.world.Set(g.ownID, l))
}

func (g *guest) moveTo(pos streaming.Vec3) {
	l := g.loader
	l.Pos = pos
	g.setOnServer(l)
	g.setOnClient(l)
}

// tick is a frame on the guest's machine. It fails the test if ground that was shown has a hole.
func (g *guest) tick() {
	g.changed = g.changed[:0]
	for k := range g.client.Changed() {
		g.world.Invalidate(k)
		g.changed = append(g.changed, k)
	}
	s := g.rig.shape
	top := uint8(max(s.levels, 1) - 1)
	horizon := s.box(g.own.Pos, g.own.Radius, top)
	for _, k := range g.world.tick() {
		if !horizon.Contains(k.Ancestor(top).Pos) || s.inCorner(g.own, k.Ancestor(top)) {
			continue
		}
		low := streaming.Coord{X: k.Pos.X << k.Level, Y: k.Pos.Y << k.Level, Z: k.Pos.Z << k.Level}
		last := int32(1)<<k.Level - 1
		high := streaming.Coord{X: low.X + last, Y: low.Y + last*int32(s.grid.ChunkSize.Y), Z: low.Z + last}
		for c := range (streaming.Box{Min: low, Max: high}).All() {
			if !g.world.covers(c) {
				g.rig.t.Fatalf("%v was hidden, and left a hole at %v", k, c)
			}
		}
	}
}

func (g *guest) upToDate() bool {
	_, differs := g.rig.firstDifference(g.loader, g.rig.world, g.world)
	return !differs && g.world.idle() && g.rig.world.idle()
}

// cost returns the bytes that cross the guest's line from now until it has settled, and a little longer.
func (g *guest) cost(change func()) int {
	g.rig.t.Helper()
	before, line := g.line.bytes(), g.line
	change()
	if g.line != line {
		before = 0
	}
	g.rig.run(time.Second)
	g.rig.settle()
	return g.line.bytes() - before
}

func at(x float64, radius int) streaming.Loader {
	return streaming.Loader{Pos: streaming.Vec3{X: x}, Radius: radius, UnloadRadius: radius + 1}
}

// wantError checks that an error matches target, if that is not nil, and says the words.
func wantError(t testing.TB, err, target error, words string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || !strings.Contains(err.Error(), words) {
		t.Errorf("the error is %v; want one that is %v and says %q", err, target, words)
	}
}
