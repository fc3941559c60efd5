package contract

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

// client applies an outbox's deliveries, and checks each against the engine and those before it.
type client struct {
	outbox
	r        *rig
	plots    map[key]plot
	versions map[key]uint64
	resent   map[key]bool
}

func (r *rig) connect(id streaming.LoaderID) *client {
	return &client{must(r.outbox(id)), r, map[key]plot{}, map[key]uint64{}, map[key]bool{}}
}

func (c *client) resend(k key) {
	c.resent[k] = c.Has(k)
	c.Resend(k)
}

// pull takes every delivery.
func (c *client) pull() []delivery {
	c.r.Helper()
	return c.take(math.MaxInt)
}

func (c *client) take(most int) (list []delivery) {
	c.r.Helper()
	waiting := c.Len()
	for len(list) < most {
		d, more := c.Next()
		if !more {
			break
		}
		c.apply(d)
		list = append(list, d)
	}
	c.r.want(len(list) == min(waiting, most) && c.Len() == waiting-len(list), "Len went from %d to %d over %d deliveries", waiting, c.Len(), len(list))
	return list
}

func (c *client) apply(d delivery) {
	r, k := c.r, d.Key
	r.Helper()
	_, has := c.plots[k]
	r.want(has == (d.Kind != streaming.Entered), "%v for %v; the client has it: %v", d.Kind, k, has)
	r.want(c.Has(k) == (d.Kind != streaming.Left), "after %v, Has(%v) is %v", d.Kind, k, c.Has(k))
	before, resent := c.versions[k], c.resent[k]
	delete(c.resent, k)
	if d.Kind == streaming.Left {
		delete(c.plots, k)
		delete(c.versions, k)
		return
	}
	present, _ := r.get(k)
	now, had := c.Versions()
	r.want(d.Data.equals(present) && now == r.version(k) && now > 0, "%+v has version %d; the engine has %+v and %d", d, now, present, r.version(k))
	if resent {
		before = 0
	}
	r.want(had == before && now > had, "%v for %v has the versions %d and %d; the client had %d", d.Kind, k, now, had, before)
	c.plots[k], c.versions[k] = d.Data, now
}

// wantSame checks that the client's chunks are the engine's.
func (c *client) wantSame() {
	c.r.Helper()
	for k, p := range c.plots {
		present, _ := c.r.get(k)
		c.r.want(p.equals(present), "the client has %+v, and the engine %+v", p, present)
	}
}

func keysOf(list []delivery, kind streaming.FeedKind) (keys []key) {
	for _, d := range list {
		if d.Kind == kind {
			keys = append(keys, d.Key)
		}
	}
	return keys
}

func TestVersionRisesWithEachChangeAndIsNeverReused(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		r.want(r.version(base(far)) == 0, "a chunk that is not in memory has a version")
		last := map[key]uint64{}
		wantChanged := func(what string, changed bool) {
			r.Helper()
			r.rest()
			for level := range uint8(max(r.levels, 1)) {
				k := base(home).Ancestor(level)
				now := r.version(k)
				r.want(now > last[k] == changed && now >= last[k], "after %s, %v went from version %d to %d", what, k, last[k], now)
				last[k] = now
			}
		}
		wantChanged("the load", true)
		r.edit(home)
		r.want(r.version(base(home)) > last[base(home)], "the version waits for a tick")
		wantChanged("an edit", true)
		r.ok(r.Flush(r.Context()))
		r.fetch(home)
		r.edit(at(-1, -1))
		wantChanged("a save, a fetch and an edit elsewhere", false)
		r.ok(r.EditAll([]coord{beside, home}, bumpAll))
		wantChanged("a transaction", true)
		r.want(r.Discard(home), "it was not discarded")
		wantChanged("Discard", true)
		r.overwrite(home, 7)
		wantChanged("Invalidate", true)

		r.moveTo(id, far)
		r.rest()
		r.want(r.version(base(home)) == 0, "an evicted chunk has a version")
		r.overwrite(home, 8)
		r.moveTo(id, home)
		wantChanged("a return", true)
	})
}

func TestAJoinerGetsItsOwnChunkFirstAndEachChunkOnce(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{})
		id := r.join(at(5, -3), 4)
		early := r.connect(id)
		r.want(len(early.pull()) == 0, "a delivery came before the first tick")
		r.rest()
		for _, c := range []*client{early, r.connect(id)} {
			r.want(!c.Has(base(at(5, -3))), "Has is true before the delivery")
			list := c.pull()
			r.want(list[0].Key == base(at(5, -3)) && len(list) == r.last.Stats.TotalVisible, "%d deliveries, from %v: %+v", len(list), list[0].Key, r.last.Stats)
			r.frames(2)
			r.want(len(c.pull()) == 0, "a delivery came at rest")
		}
	})
}

func TestAnEditBeforeTheFirstDeliveryGivesEnteredAlone(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{Budget: 4})
		id := r.join(home, 2)
		c := r.connect(id)
		for range 40 {
			r.frame()
			for _, change := range r.last.Changes {
				if change.Kind == streaming.ChunkActivated {
					r.edit(change.Pos)
				}
			}
			for _, d := range c.pull() {
				r.want(d.Kind == streaming.Entered || d.Key.Level > 0, "%v for %v", d.Kind, d.Key)
			}
		}
		r.want(r.ready(id)() && c.plots[base(home)].n == 1, "the client has %+v", c.plots[base(home)])
		c.wantSame()
	})
}

func TestEachClientIsToldWhichVersionItHad(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		quick, slow := r.connect(id), r.connect(id)
		quick.pull()
		slow.pull()
		for range 10 {
			r.edit(home)
			quick.pull()
			r.frame()
			quick.pull()
		}
		updated := keysOf(slow.pull(), streaming.Updated)
		r.want(len(updated) == max(r.levels, 1) && slices.Contains(updated, base(home)), "ten edits gave updates of %v", updated)
		r.want(maps.Equal(quick.versions, slow.versions), "the clients have different versions")
		quick.wantSame()
		slow.wantSame()
	})
}

func TestAClientsVersionOutlastsTheChunksEviction(t *testing.T) {
	each(t, streamers, func(r *rig) {
		r.start(config{Slots: streaming.LRU(9)})
		id := must(r.Add(loader{Radius: 1, UnloadRadius: 9}))
		c := r.connect(id)
		for _, place := range []coord{home, at(5, 0), home} {
			r.moveTo(id, place)
			r.rest()
			c.pull()
		}
		r.edit(home)
		r.want(len(c.pull()) == 1, "the edit gave no single update")
	})
}

func TestNoUpdateFollowsLeft(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{})
		start, edge := at(4, 4), at(2, 4)
		r.join(start, 2) // keeps the chunk in memory
		id := r.join(start, 2)
		c := r.connect(id)
		r.rest()
		c.pull()
		r.edit(edge)
		r.frame()
		r.moveTo(id, at(6, 4)) // the rest of the chunk's page stays in view
		r.rest()
		r.want(c.Has(base(edge)), "Has is false before Left was delivered")
		list := c.pull()
		r.want(slices.Contains(keysOf(list, streaming.Left), base(edge)) && !c.Has(base(edge)), "it has not left: %v", keysOf(list, streaming.Left))

		r.edit(edge)
		r.frame()
		c.pull()
		r.moveTo(id, start)
		r.rest()
		r.want(slices.Contains(keysOf(c.pull(), streaming.Entered), base(edge)), "it has not entered again")
		c.wantSame()
	})
}

func TestResendDeliversAChunkWholeOnceMore(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		c, other := r.connect(id), r.connect(id)
		c.resend(base(home)) // it has not been delivered
		c.pull()
		other.pull()
		top := base(home).Ancestor(uint8(max(r.levels, 1) - 1))
		for _, k := range []key{base(beside), top, top, base(far), {Level: 15, Pos: far}} {
			c.resend(k)
		}
		updated := keysOf(c.pull(), streaming.Updated)
		r.want(len(updated) == 2 && slices.Contains(updated, top), "the updates are %v", updated)

		r.edit(home)
		c.resend(base(home))
		r.want(occurrences(keysOf(c.pull(), streaming.Updated), base(home)) == 1, "an edit and Resend gave two updates")
		r.frame()
		c.pull()
		r.want(len(other.pull()) == max(r.levels, 1), "another outbox heard of Resend")
	})
}

func TestAReloadedChunkIsDeliveredAgain(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		c := r.connect(r.begin(config{}))
		c.pull()
		r.overwrite(home, 7)
		r.want(len(c.pull()) == 0, "the stale content was delivered again")
		r.rest()
		c.pull()
		c.wantSame()
	})
}

func TestASlowClientOnAFastFlightIsOwedOnlyTwoViews(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		c := r.connect(id)
		view := len(c.pull())
		for x := range int32(100) {
			r.moveTo(id, at(16*x, 0))
			r.frames(2)
			c.take(3)
			r.want(c.Len() <= 2*view, "%d deliveries wait, for a view of %d", c.Len(), view)
		}
		r.rest()
		c.pull()
		r.want(len(c.plots) == view, "the client has %d chunks, want %d", len(c.plots), view)
	})
}

func TestAnOutboxEndsWithItsLoaderItsEngineOrItsClose(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id, stays := r.begin(config{}), r.join(home, 2)
		removed, closed, last := r.connect(id), r.connect(stays), r.connect(stays)
		removed.pull()
		r.ok(r.Remove(id))
		r.frame()
		removed.pull()
		r.want(len(removed.plots) == 0, "%d chunks never left", len(removed.plots))
		_, err := r.outbox(id)
		r.wantErr(err, streaming.ErrUnknownLoader)

		closed.take(3)
		closed.Close()
		closed.Close()
		closed.Resend(base(home))
		r.edit(home)
		r.frame()
		r.want(len(closed.pull()) == 0, "a closed outbox delivered")

		r.ok(r.Close())
		r.want(len(last.pull()) == 0, "an outbox delivered after Close")
		last.Close()
		_, err = r.outbox(stays)
		r.wantErr(err, streaming.ErrClosed)
	})
}
