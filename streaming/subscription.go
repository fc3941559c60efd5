package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Subscription delivers every batch of events once, in order, at its reader's
// own pace. Unread batches are kept, so read it or close it. It belongs to the
// tracker's goroutine.
type Subscription struct {
	tracker *Tracker
	link    container.Link[*Subscription]
	backlog container.FIFO[*Events]
	current *Events
}

// Subscribe starts a subscription. If chunks are already active, its first
// batch holds a Load or a Preload for each; there LoadedFor is empty for a
// chunk that only an UnloadRadius still holds.
func (t *Tracker) Subscribe() *Subscription {
	t.must()
	s := &Subscription{tracker: t}
	s.link.Value = s
	t.subscriptions.Push(&s.link)
	if t.active > 0 {
		s.backlog.Push(t.snapshot())
	}
	return s
}

// Next returns the oldest unread batch, or false if there is none. There is one
// for each update that had events. It is valid until the next call of Next or Close.
func (s *Subscription) Next() (*Events, bool) {
	if s.current != nil {
		s.tracker.release(s.current)
		s.current = nil
	}
	if s.backlog.Len() == 0 {
		return nil, false
	}
	s.current = s.backlog.Pop()
	return s.current, true
}

// Backlog returns the number of unread batches.
func (s *Subscription) Backlog() int { return s.backlog.Len() }

// Close ends the subscription and drops its unread batches. It may be called again.
func (s *Subscription) Close() {
	for more := true; more; {
		_, more = s.Next()
	}
	if s.link.Listed() {
		s.tracker.subscriptions.Remove(&s.link)
	}
}

func (s *Subscription) push(e *Events) {
	e.readers++
	s.backlog.Push(e)
}

// snapshot returns the batch that takes a reader from nothing to the present state.
func (t *Tracker) snapshot() *Events {
	e := t.newEvents()
	e.count = t.active
	var none, preloaded space.Mask
	fill := func(list *runList, chunks func(*trackerPage) *space.Mask, zone func(*space.Region) *space.Zone) {
		for key, p := range t.pages.All() {
			if m := chunks(p); !m.Empty() {
				p.run = int32(len(list.runs))
				list.runs = append(list.runs, ownedRun{Run: space.Run{Mask: *m, Page: key}})
			}
		}
		var w space.Walk
		for id, region := range t.regions() {
			for w.StartZones(t.shape, zone(&region), &space.NoZone); w.Next(); {
				list.record(w.Key, &t.pages.Find(w.Key).run, &none, &w.Mask, id)
			}
		}
	}
	fill(&e.loads, func(p *trackerPage) *space.Mask { return &p.loaded }, func(r *space.Region) *space.Zone { return &r.Load })
	fill(&e.preloads, func(p *trackerPage) *space.Mask {
		preloaded.AndNot(&p.active, &p.loaded)
		return &preloaded
	}, func(r *space.Region) *space.Zone { return &r.Preload })
	return e
}
