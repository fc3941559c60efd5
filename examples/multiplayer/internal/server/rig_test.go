package server

import (
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const frame = time.Second / ticksPerSecond

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a server on loopback and its clients. They take turns on the test's goroutine, by a clock of their own.
type rig struct {
	*Server
	t        *testing.T
	save     string
	levels   int
	tcp, web string
	clients  []*client
}

type client struct {
	*game.Client
	in    game.Input
	heard []string
}

func newRig(t *testing.T, levels int) *rig {
	t.Parallel()
	r := &rig{t: t, save: filepath.Join(t.TempDir(), "save"), levels: levels}
	r.start()
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func (r *rig) start() {
	var err error
	r.Server, err = Open(r.save, r.levels)
	must(r.t, err)
}

func (r *rig) door(address *string) net.Listener {
	door, err := net.Listen("tcp", "127.0.0.1:0")
	must(r.t, err)
	r.t.Cleanup(func() { door.Close() })
	*address = door.Addr().String()
	return door
}

// openDoors serves the present server's arrivals, and those of any that restart puts in its place.
func (r *rig) openDoors(origins ...string) *rig {
	go r.ServeTCP(r.door(&r.tcp))
	go r.ServeWebSockets(r.door(&r.web), http.NotFoundHandler(), origins...)
	return r
}

// restart keeps the doors, so that no other program can take their ports meanwhile.
func (r *rig) restart(meanwhile func()) {
	arrivals := r.arrivals
	must(r.t, r.Close())
	r.Server = nil
	meanwhile()
	r.start()
	r.arrivals = arrivals
}

func (r *rig) step() {
	if r.Server != nil {
		r.tick(frame.Seconds())
	}
	for _, c := range r.clients {
		_, err := c.Step(frame, c.in)
		must(r.t, err)
	}
	time.Sleep(2 * time.Millisecond) // the workers and the connections need the processor
}

func (r *rig) until(what string, happened func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); r.step() {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// join returns a client that stands on the ground, as the server knows.
func (r *rig) join(address string, x, z int64) *client {
	r.t.Helper()
	c, start, joined := new(client), game.Above(x, z), make(chan error, 1)
	go func() {
		var err error
		c.Client, err = game.Join(r.t.Context(), address, start, nil, nil)
		joined <- err
	}()
	r.until("a client is greeted", func() bool { return len(joined) > 0 })
	must(r.t, <-joined)
	r.t.Cleanup(func() { must(r.t, c.Close()) })
	c.Say = func(s string) { c.heard = append(c.heard, s) }
	r.clients = append(r.clients, c)
	r.until("a client stands", func() bool {
		lo, hi := voxel.Walker{}.Body(c.Eye.Pos)
		return voxel.Sweep(c.World.Level(0).Get, lo, hi, streaming.Vec3{Y: -0.001}, nil).Kind == voxel.Blocked && r.knows(c)
	})
	return c
}

// knows reports whether the server has a player where a client is.
func (r *rig) knows(c *client) bool {
	return slices.Contains(r.creatures.Rows().Pos(), game.Array(c.Eye.Pos))
}

func (c *client) wasTold(part string) func() bool {
	return func() bool {
		return slices.ContainsFunc(c.heard, func(s string) bool { return strings.Contains(s, part) })
	}
}

// above returns an edit that builds over a client's head.
func (c *client) above(dy int64) *game.Edit {
	hit := voxel.Raycast(c.World.Level(0).Get, c.Eye.Pos, streaming.Vec3{Y: -1}, 3, nil)
	return &game.Edit{X: hit.X, Y: hit.Y + 1 + dy, Z: hit.Z, Build: true}
}

// shows reports whether a pyramid has a voxel at a level, in an edit's place.
func shows(land *lod.Pyramid[*voxel.Chunk], level uint8, e *game.Edit, want voxel.Voxel) bool {
	pos, x, y, z := voxel.Locate(e.X>>level, e.Y>>level, e.Z>>level)
	chunk, ok := land.Get(lod.Key{Level: level, Pos: pos})
	return ok && chunk.At(x, y, z) == want
}

func sheep(rows *game.Creatures) map[uint64][3]float64 {
	herd := map[uint64][3]float64{}
	for row, id := range rows.ID() {
		if !rows.Player()[row] {
			herd[id] = rows.Pos()[row]
		}
	}
	return herd
}

// wake returns the herd as it is before its first move.
func (r *rig) wake() map[uint64][3]float64 {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		r.land.Tick()
		r.creatures.Tick()
		if ready, _ := r.creatures.Ready(r.pasture); ready {
			break
		}
	}
	must(r.t, r.creatures.Err())
	return sheep(r.creatures.Rows())
}
