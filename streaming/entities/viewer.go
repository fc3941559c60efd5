package entities

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

var errZeroViewer = fmt.Errorf("%w: this Viewer was not made by World.Viewer", streaming.ErrInvalid)

// Viewer is what one client has yet to be told about the entities near its loader. It sees the
// chunks that the loader's outbox has: from when they come within the Radius until they pass
// the UnloadRadius. It is a difference and not a log, so a viewer that is read seldom costs no
// more memory, and skips the states that it missed.
//
// It belongs to the world's goroutine.
type Viewer struct {
	audience *audience
	feed     *streaming.Feed // nil once it follows no loader
	loader   streaming.LoaderID

	view    []watch
	dropped []slot // what the client has of chunks that have left the view
	since   int64  // the tick of its last update
	number  uint32 // of its last update
	started bool
	closed  bool
}

// watch is a chunk in a viewer's view.
type watch struct {
	cell *cell
	has  []slot // the members that the client has
	told bool   // the client has had an update since the chunk came into view
}

// Viewer opens a viewer for a loader. It fails with [streaming.ErrUnknownLoader] or [streaming.ErrClosed].
func (w *World[R]) Viewer(id streaming.LoaderID) (*Viewer, error) {
	if w.core == nil {
		return nil, errZeroWorld
	}
	if w.closed {
		return nil, w.named(streaming.ErrClosed)
	}
	feed, err := w.tracker.Feed(id)
	if err != nil {
		return nil, w.named(err)
	}
	// Numbers start at random, so that a client refuses the updates of another viewer.
	v := &Viewer{audience: &w.audience, feed: feed, loader: id, number: rand.Uint32()}
	w.audience.follow(v)
	w.audience.viewers = append(w.audience.viewers, v)
	return v, nil
}

// AppendUpdate appends all that has happened between the viewer's last update and the last
// tick, or nothing if there is no news. The first update is never empty, and replaces the
// client's rows. Send each as one message, in order, to the table's generated ApplyUpdate.
func (v *Viewer) AppendUpdate(dst []byte) []byte {
	if v.audience == nil {
		panic(errZeroViewer)
	}
	w := &v.audience.writer
	if v.closed || v.started && v.since == w.roster.now {
		return dst
	}
	start := len(dst)
	dst = w.appendHeader(dst, v.number+1, !v.started)
	body := len(dst)
	dst = w.appendEntries(dst, v.view, v.dropped, v.since)
	v.dropped, v.since = nil, w.roster.now
	if v.started && len(dst) == body {
		return dst[:start]
	}
	v.number++
	v.started = true
	setLength(dst[start:])
	return dst
}

// Close ends the viewer. It may be called again. A viewer whose loader
// was removed needs no Close, and its next update removes every row.
func (v *Viewer) Close() {
	if v.audience == nil {
		panic(errZeroViewer)
	}
	if v.feed != nil {
		v.feed.Close()
	}
	for _, w := range v.view {
		v.audience.unwatch(w.cell)
	}
	*v = Viewer{audience: v.audience, closed: true}
}

// audience keeps each viewer's view in step with its loader.
type audience struct {
	roster  *roster
	tracker *streaming.Tracker
	viewers []*Viewer
	writer  writer
}

func (a *audience) tick(usual columns) {
	a.writer.usual = usual
	a.viewers = slices.DeleteFunc(a.viewers, func(v *Viewer) bool {
		if v.feed != nil {
			a.follow(v)
		}
		return v.feed == nil
	})
}

// follow reads a viewer's feed, which would otherwise grow while the viewer is not read.
func (a *audience) follow(v *Viewer) {
	if v.feed.Len() > 0 {
		a.applyEvents(v)
	}
	if len(v.view) > 0 {
		return
	}
	if _, err := a.tracker.Loader(v.loader); err != nil {
		v.feed.Close()
		v.feed = nil
	}
}

func (a *audience) applyEvents(v *Viewer) {
	// A chunk's events alternate, so the ones that come in pairs cancel out.
	var entered []streaming.Coord
	net := map[streaming.Coord]int{}
	for e := range v.feed.Read() {
		if e.Kind == streaming.Left {
			net[e.Pos]--
		} else {
			net[e.Pos]++
			entered = append(entered, e.Pos)
		}
	}
	v.view = slices.DeleteFunc(v.view, func(w watch) bool {
		if net[w.cell.pos] >= 0 {
			return false
		}
		v.dropped = append(v.dropped, w.has...)
		a.unwatch(w.cell)
		return true
	})
	for _, pos := range entered {
		if net[pos] > 0 {
			net[pos] = 0
			c := a.roster.cells.obtain(pos)
			c.watchers++
			v.view = append(v.view, watch{cell: c})
		}
	}
}

func (a *audience) unwatch(c *cell) {
	c.watchers--
	a.roster.cells.release(c)
}

func (a *audience) close() {
	for _, v := range a.viewers {
		v.Close()
	}
	a.viewers = nil
}
