package streaming

import "slices"

// Subscription delivers every batch of events once, in order, at its reader's
// own pace. Unread batches are kept, so read it or close it. It belongs to the
// tracker's goroutine.
type Subscription struct {
	tracker *Tracker
	backlog fifo[*Events]
	current *Events
}

// Subscribe starts a subscription. If chunks are already active, its first
// batch holds a Load or a Preload for each; there LoadedFor is empty for a
// chunk that only an UnloadRadius still holds.
func (t *Tracker) Subscribe() *Subscription {
	s := &Subscription{tracker: t}
	t.subscriptions = append(t.subscriptions, s)
	if t.active > 0 {
		s.backlog.push(t.snapshot())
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
	if s.backlog.len() == 0 {
		return nil, false
	}
	s.current = s.backlog.pop()
	return s.current, true
}

// Backlog returns the number of unread batches.
func (s *Subscription) Backlog() int { return s.backlog.len() }

// Close ends the subscription and drops its unread batches. It may be called again.
func (s *Subscription) Close() {
	for more := true; more; {
		_, more = s.Next()
	}
	s.tracker.subscriptions = slices.DeleteFunc(s.tracker.subscriptions, func(o *Subscription) bool { return o == s })
}

func (s *Subscription) push(e *Events) {
	e.readers++
	s.backlog.push(e)
}

// snapshot returns the batch that takes a reader from nothing to the present state.
func (t *Tracker) snapshot() *Events {
	e := t.newEvents()
	e.count = t.active
	var none, preloaded mask
	fill := func(list *runList, chunks func(*trackerPage) *mask, box func(Region) Box) {
		for key, p := range t.pages.index.All() {
			if m := chunks(p); !m.Empty() {
				p.run = int32(len(list.runs))
				list.runs = append(list.runs, ownedRun{run: run{*m, key}})
			}
		}
		var w pageWalk
		for id, region := range t.regions() {
			for w.start(t.shape, box(region), noBox); w.next(); {
				list.record(w.key, &t.pages.find(w.key).run, &none, &w.mask, id)
			}
		}
	}
	fill(&e.loads, func(p *trackerPage) *mask { return &p.loaded }, func(r Region) Box { return r.Load })
	fill(&e.preloads, func(p *trackerPage) *mask {
		preloaded.AndNot(&p.active, &p.loaded)
		return &preloaded
	}, func(r Region) Box { return r.Preload })
	return e
}
