package cluster_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

// game is a streamer on a DB, with the chunks around the origin in view.
type game struct {
	*streaming.Streamer[string]
	r       *rig
	db      *cluster.DB
	tracker *streaming.Tracker
}

func (r *rig) play(db *cluster.DB) *game {
	tracker, err := streaming.NewTracker(grid)
	r.ok(err)
	_, err = tracker.Add(streaming.Loader{Radius: 1})
	r.ok(err)
	s, err := streaming.NewStreamer(tracker, streaming.Config[string]{
		Source: describe, Codec: text{}, Store: db, CanEdit: db.Owns, Workers: 2, Budget: 27, AutosaveTicks: 1 << 30,
	})
	r.ok(err)
	r.Cleanup(func() { s.Close() })
	g := &game{s, r, db, tracker}
	for _, c := range []streaming.Coord{here, nextDoor, there} {
		g.sees(c, c.String())
	}
	return g
}

func (g *game) tickUntil(try func() error) {
	g.r.Helper()
	natstest.Until(g.r, func() error {
		for c := range g.db.Changed() {
			g.Invalidate(c)
		}
		g.tracker.Update()
		g.Tick()
		return try()
	})
}

func (g *game) sees(c streaming.Coord, want string) {
	g.r.Helper()
	g.tickUntil(func() error {
		got, _ := g.Get(c)
		return unless(got == want, "chunk %v is %q, want %q", c, got, want)
	})
}

func (g *game) write(text string, chunks ...streaming.Coord) error {
	return g.EditAll(chunks, func(all []*string) {
		for _, chunk := range all {
			*chunk += text
		}
	})
}

func TestANewOwnerEditsNoStaleCopy(t *testing.T) {
	r := newRig(t)
	a, b := r.play(r.open()), r.play(r.open())
	r.fails(a.write(" a", here), cluster.ErrNotOwner)
	r.claim(a.db, here)
	r.ok(a.write(" a", here))
	r.ok(a.Flush(r.ctx))
	r.ok(a.db.Release(r.ctx, here))

	r.claim(b.db, here)
	r.holds(b.db, here, "(0, 0, 0) a") // a look at the store does not renew the streamer's copy
	r.fails(b.write(" b", here), streaming.ErrStale)
	b.tickUntil(func() error { return b.write(" b", here) })
	r.ok(b.Flush(r.ctx))
	a.sees(here, "(0, 0, 0) a b")
}

func TestAFormerOwnersEditsStayUnsavedUntilTheyAreDiscarded(t *testing.T) {
	r := newRig(t)
	db, link, _ := r.openLinked(cluster.WithLease(shortLease))
	a, b := r.play(db), r.play(r.open())
	r.claim(a.db, here, there)
	a.tickUntil(func() error { return a.write(" lost", here, there) })
	a.tickUntil(func() error { return a.write(" kept", nextDoor) })
	link.Cut()
	r.claim(b.db, here)
	r.ok(b.write(" b", here))
	r.ok(b.Flush(r.ctx))
	link.Restore()
	natstest.Until(t, func() error { // a request that times out leaves the first outcome unknown
		err := a.Flush(r.ctx)
		r.fails(err, nil)
		return unless(errors.Is(err, cluster.ErrNotOwner), "the flush fails with: %v", err)
	})

	r.ok(b.db.Release(r.ctx, here))
	r.claim(a.db, here, there)
	r.holds(a.db, here, "(0, 0, 0) b")
	want := map[streaming.Coord]string{here: "(0, 0, 0) lost", there: "(-1, 0, 0) lost"}
	a.tickUntil(func() error {
		r.fails(a.Flush(r.ctx), cluster.ErrNotOwner)
		got := maps.Collect(a.Unsaved())
		return unless(maps.Equal(got, want), "unsaved: %q", got)
	})
	r.fails(a.write(" more", here), streaming.ErrStale)
	r.holds(b.db, here, "(0, 0, 0) b")
	r.holds(b.db, there, "")
	r.holds(b.db, nextDoor, "(1, 0, 0) kept")

	a.tickUntil(func() error { return unless(a.Discard(here), "a save is under way") })
	a.tickUntil(func() error { return a.write(" a", here, there) })
	r.ok(a.Flush(r.ctx))
	b.sees(here, "(0, 0, 0) b a")
	b.sees(there, "(-1, 0, 0) a")
}

func TestNewsIsNotLostWhenItComesBeforeTheTickThatSeesOurOwnSaveEnd(t *testing.T) {
	r := newRig(t)
	a, b := r.play(r.open()), r.open()
	r.claim(a.db, here)
	r.ok(a.write(" a", here))
	a.StartFlush()
	a.Tick() // starts the save, and then a stalls
	r.hears(b, here)
	r.ok(a.db.Release(r.ctx, here))
	r.claim(b, here)
	r.ok(r.save(b, "b", here))
	natstest.Until(t, func() error { return unless(errors.Is(a.db.Owns(here), streaming.ErrStale), "a has not heard") })
	a.sees(here, "b")
}
