package main

import (
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	worldEdge    = 1 << 24 // in tiles from the middle
	maxRadius    = 64      // in plots
	maxTeleports = 4       // that one player may be waiting for
)

// A player is a client's place in the game.
type player struct {
	*connection
	game *game

	id        streaming.LoaderID
	outbox    *streaming.Outbox[plot] // nil until the player has joined
	at        spot
	teleports int  // under way
	placed    bool // the client has yet to hear where a teleport ended
	allowance int  // the bytes that it may still be sent; negative after a large message
}

// obey acts on a message. An error means that the client broke the protocol. What
// is only impossible just now, such as mowing a plot that has not loaded, is ignored.
func (p *player) obey(m message) error {
	switch joined := p.outbox != nil; {
	case m.kind == msgJoin && !joined && len(m.data) == 1:
		return p.join(spot{m.x, m.z}, int(m.data[0]))
	case !joined:
		return errors.New("the first message must be a join")
	case m.kind == msgStep:
		return p.step(m.x, m.z)
	case m.kind == msgTeleport:
		return p.teleport(spot{m.x, m.z})
	case m.kind == msgGive:
		return p.give(streaming.Coord{X: m.x, Z: m.z})
	}
	return fmt.Errorf("a message of kind %q is not expected", m.kind)
}

func (s spot) check() error {
	if min(s.x, s.z) < -worldEdge || max(s.x, s.z) > worldEdge {
		return fmt.Errorf("the spot %v is beyond the edge of the world", s)
	}
	return nil
}

func (p *player) join(at spot, radius int) (err error) {
	if radius > maxRadius {
		return fmt.Errorf("the radius is %d, and the most is %d", radius, maxRadius)
	}
	if err := at.check(); err != nil {
		return err
	}
	p.at = at
	// The margin keeps a player who paces across a border from being sent plots again.
	if p.id, err = p.game.tracker.Add(streaming.Loader{Pos: at.pos(), Radius: radius, UnloadRadius: radius + 1}); err != nil {
		return err
	}
	p.outbox, err = p.game.plots.Outbox(p.id)
	return err
}

func (p *player) leave() {
	if p.outbox != nil {
		p.outbox.Close()
	}
	_ = p.game.tracker.Remove(p.id) // fails only for a client that never joined
}

// step moves the player, and mows the grass there into the plot's barn.
func (p *player) step(dx, dz int32) error {
	if min(dx, dz) < -1 || max(dx, dz) > 1 {
		return fmt.Errorf("a step of %d, %d is too long", dx, dz)
	}
	to := spot{p.at.x + dx, p.at.z + dz}
	if to == p.at || to.check() != nil {
		return nil
	}
	p.at = to
	// Every Edit leads to a save, so look first.
	c, i := to.locate()
	if here, ok := p.game.plots.Get(c); ok && here.tiles[i] != mown && here.tiles[i] < trunk {
		if p.game.plots.Edit(c, func(here *plot) { here.tiles[i], here.hay = mown, here.hay+1 }) == nil {
			p.game.stats.Mown++
		}
	}
	return p.game.tracker.Move(p.id, to.pos())
}

// teleport looks at the far plot first, so that nobody lands in a tree.
func (p *player) teleport(to spot) error {
	if err := to.check(); err != nil || p.teleports == maxTeleports {
		return err
	}
	p.teleports++
	c, i := to.locate()
	p.game.plots.Fetch(c, func(there plot, err error) {
		p.teleports--
		// This runs in a later tick. If the player has left by then, Move fails.
		if err == nil && there.tiles[i] < trunk && p.game.tracker.Move(p.id, to.pos()) == nil {
			p.at, p.placed = to, true
		}
	})
	return nil
}

// give moves hay between two plots. With two Edits, a crash could lose it or double it.
func (p *player) give(to streaming.Coord) error {
	from, _ := p.at.locate()
	view, err := p.game.tracker.Region(p.id)
	if here, _ := p.game.plots.Get(from); err != nil || here.hay == 0 || to == from || !view.Load.Contains(to) {
		return err
	}
	err = p.game.plots.EditAll([]streaming.Coord{from, to}, func(barns []*plot) {
		barns[0].hay, barns[1].hay = 0, barns[1].hay+barns[0].hay
	})
	if err == nil { // or else nothing changed
		p.game.stats.Trades++
	}
	return nil
}

// send takes from the outbox what the player's rate and connection allow. The rest
// waits there, where it cannot pile up or go stale.
func (p *player) send() {
	if p.outbox == nil {
		return
	}
	if len(p.out) == cap(p.out) {
		p.outbox.Report(0, p.outbox.Len() > 0)
		return
	}
	var wire []byte
	if p.placed {
		wire, p.placed = message{kind: msgPlaced, x: p.at.x, z: p.at.z}.appendTo(wire), false
	}
	p.allowance = min(p.allowance, 0) + p.game.rate/ticksPerSecond
	for len(wire) < p.allowance {
		d, ok := p.outbox.Next()
		if !ok {
			break
		}
		m := message{kind: msgForget, x: d.Pos.X, z: d.Pos.Z}
		if d.Kind != streaming.Left {
			m.kind, m.data = msgPlot, d.Data.appendTo(make([]byte, 0, maxPlotSize))
		}
		wire = m.appendTo(wire)
	}
	p.outbox.Report(len(wire), len(wire) >= p.allowance && p.outbox.Len() > 0)
	if len(wire) > 0 {
		p.allowance -= len(wire)
		p.game.stats.Sent += int64(len(wire))
		p.out <- wire
	}
}
