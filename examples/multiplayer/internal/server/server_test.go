package server

import (
	"encoding/binary"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/streaming"
)

func TestPlayersOnTCPAndAWebSocketSeeEachOtherAndEachOthersEdits(t *testing.T) {
	r := newRig(t, 1).openDoors()
	a, b := r.join(r.tcp, 0, 8), r.join("ws://"+r.web, 3, 8)
	r.until("each sees the herd and the other", func() bool { return len(a.Figures) == herdSize+1 && len(b.Figures) == herdSize+1 })

	ground := a.above(-1)
	a.Eye.Pitch, a.in.Dig = -90, true
	r.step()
	a.in.Dig = false
	r.until("b sees the hole", func() bool { return shows(b.World, 0, ground, 0) })

	underfoot := b.above(0)
	b.Eye.Pitch, b.in = -90, game.Input{Up: 1, Build: true}
	r.until("a sees the brick", func() bool { return shows(a.World, 0, underfoot, game.Brick) })

	r.clients = r.clients[:1]
	must(t, b.Close())
	r.until("a sees that b has left", func() bool { return len(a.Figures) == herdSize })
}

func TestABuildingShowsToAPlayerFarAway(t *testing.T) {
	r := newRig(t, 3).openDoors()
	builder, watcher := r.join(r.tcp, 0, 8), r.join(r.tcp, 0, 450)
	brick := builder.above(6)
	builder.Ask(game.Wish{Eye: builder.Eye.Pos, Edit: brick})
	r.until("the brick shows at level 2", func() bool { return shows(watcher.World, 2, brick, game.Brick) })
	if len(watcher.Figures) > 0 || shows(watcher.World, 0, brick, game.Brick) {
		t.Errorf("from afar it has the fine chunk, or %d creatures", len(watcher.Figures))
	}
}

func TestAnEditOutOfReachOrInsideAPlayerIsRefused(t *testing.T) {
	r := newRig(t, 1).openDoors()
	c := r.join(r.tcp, 0, 8)
	for why, e := range map[string]*game.Edit{"out of reach": c.above(9), "somebody stands there": c.above(0)} {
		c.Ask(game.Wish{Eye: c.Eye.Pos, Edit: e})
		r.until("it hears: "+why, c.wasTold(why))
		if shows(r.land, 0, e, game.Brick) {
			t.Errorf("%+v was built", e)
		}
	}
}

func TestARunnerIsBelievedAndOneWhoIsTooFastIsPutBack(t *testing.T) {
	r := newRig(t, 1).openDoors()
	c := r.join(r.tcp, 0, 8)
	c.in = game.Input{Forward: -1, Up: 1, Run: true}
	for range 120 {
		c.Eye.Yaw += 2
		r.step()
		for deadline := time.Now().Add(time.Minute); !r.knows(c) && !c.wasTold("Too fast")() && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
			r.tick(0) // no time passes while the move is on its way
			_, err := c.Step(0, game.Input{})
			must(t, err)
		}
	}
	c.in = game.Input{}
	r.until("the server has followed", func() bool { return r.knows(c) })
	if c.wasTold("Too fast")() {
		t.Fatal("a runner was put back")
	}

	home := c.Eye.Pos
	c.Eye.Pos.X += 100
	r.until("it hears of the leap", c.wasTold("Too fast"))
	r.until("it is back", func() bool { return c.Eye.Pos.X == home.X && r.knows(c) })

	// Each of these hops would pass alone.
	c.heard = nil
	for i := range 20 {
		c.Ask(game.Wish{Eye: home.Add(streaming.Vec3{X: float64(i % 2 * 30)})})
	}
	r.until("it hears of the hops", c.wasTold("Too fast"))
}

func TestAClientSaysThatItIsOfflineAndComesBackWhereItWas(t *testing.T) {
	r := newRig(t, 1).openDoors()
	c := r.join("ws://"+r.web, 0, 8)
	before, after := c.above(3), c.above(4)
	c.Ask(game.Wish{Eye: c.Eye.Pos, Edit: before})
	r.until("the first brick shows", func() bool { return shows(c.World, 0, before, game.Brick) })
	place := c.Eye.Pos

	r.restart(func() { r.until("it is offline", func() bool { return c.Offline() != nil }) })
	r.until("it is back, and so is its brick", func() bool { return c.Offline() == nil && r.knows(c) && shows(r.land, 0, before, game.Brick) })
	c.Ask(game.Wish{Eye: c.Eye.Pos, Edit: after})
	r.until("the second brick and the herd show", func() bool { return shows(c.World, 0, after, game.Brick) && len(c.Figures) == herdSize })
	if c.Eye.Pos.Sub(place).Len() > 0.01 {
		t.Errorf("it went from %v to %v", place, c.Eye.Pos)
	}
}

func TestOnlyPagesFromKnownOriginsMayConnect(t *testing.T) {
	r := newRig(t, 1).openDoors("friend.example")
	for _, page := range []struct {
		origin, host string
		want         int
	}{
		{"http://" + r.web, r.web, http.StatusSwitchingProtocols},
		{"http://localhost:4001", "localhost:4001", http.StatusSwitchingProtocols},
		{"http://[::1]:4001", "[::1]:4001", http.StatusSwitchingProtocols},
		{"http://localhost:8080", "localhost:4001", http.StatusForbidden},
		{"https://friend.example", r.web, http.StatusSwitchingProtocols},
		{"https://stranger.example", r.web, http.StatusForbidden},
		{"null", r.web, http.StatusForbidden},
		{"http://stranger.example", "stranger.example", http.StatusForbidden}, // its name points at this machine
	} {
		socket, response, err := websocket.Dial(t.Context(), "ws://"+r.web, &websocket.DialOptions{
			Host: page.host, HTTPHeader: http.Header{"Origin": {page.origin}},
		})
		if response == nil || response.StatusCode != page.want {
			t.Errorf("%+v: %v", page, err)
		}
		if err == nil {
			must(t, socket.CloseNow())
		}
	}
}

func TestALoginAtNoPlaceIsRefused(t *testing.T) {
	r := newRig(t, 1).openDoors()
	conn, err := net.Dial("tcp", r.tcp)
	must(t, err)
	defer conn.Close()
	must(t, binary.Write(conn, binary.LittleEndian, streaming.Vec3{Y: math.NaN()}))
	r.admit(<-r.arrivals)
	if answer, _ := io.ReadAll(conn); len(answer) > 0 || len(r.players) > 0 {
		t.Errorf("it was sent %q, and there are %d players", answer, len(r.players))
	}
}

func TestTheHerdIsWhereItWasAfterARestartAndNoPlayerIs(t *testing.T) {
	r := newRig(t, 1).openDoors()
	c := r.join(r.tcp, 0, 8)
	r.until("there is a herd", func() bool { return len(sheep(r.creatures.Rows())) == herdSize })
	start := sheep(r.creatures.Rows())
	r.until("every sheep has moved", func() bool {
		now := sheep(r.creatures.Rows())
		return !slices.ContainsFunc(slices.Collect(maps.Keys(start)), func(id uint64) bool { return now[id] == start[id] })
	})
	want := sheep(r.creatures.Rows())
	r.clients = nil
	r.restart(func() { must(t, c.Close()) })
	if got := r.wake(); !maps.Equal(got, want) {
		t.Errorf("the herd is %v, and was %v", got, want)
	}
	r.until("the pasture is loaded", func() bool { return r.land.LastTick().Stats.State == streaming.Idle })
	for range 20 {
		r.step()
	}
	if n := r.creatures.Rows().Len(); n != herdSize {
		t.Errorf("there are %d creatures", n)
	}
}

func TestAFigureGlidesBetweenUpdates(t *testing.T) {
	r := newRig(t, 1).openDoors()
	c := r.join(r.tcp, 0, 8)
	r.until("it sees the herd", func() bool { return len(c.Figures) == herdSize })
	// The server stands still from here on, but for one sheep's leap.
	id := c.Figures[0].ID
	row, _ := r.creatures.Rows().ByID(id)
	r.creatures.Rows().Pos()[row][1] += 10
	want := r.creatures.Rows().Pos()[row][1]
	r.creatures.Tick()
	s := r.Server
	r.Server = nil
	defer func() { r.Server = s }()
	between := 0
	r.until("the figure has arrived", func() bool {
		s.players[0].sendCreatures()
		y := c.Figures[slices.IndexFunc(c.Figures, func(f game.Figure) bool { return f.ID == id })].Min.Y
		if y > want-7 && y < want-1 {
			between++
		}
		return math.Abs(y-want) < 0.01
	})
	if between < 3 {
		t.Errorf("it was on its way for %d frames", between)
	}
}
