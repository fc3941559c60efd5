package streaming

import (
	"iter"
	"math/bits"
)

// Feed tells which chunks entered and left one loader's view, whoever else
// holds them: what a server sends to that player. A chunk enters when it comes
// within the Radius, and leaves when it passes the UnloadRadius or the loader
// is removed. For each chunk the two alternate.
//
// Unread events are kept, so read a feed or close it. It belongs to the
// tracker's goroutine.
type Feed struct {
	shape  *pageShape
	gate   *demand // if not nil, Entered waits until the chunk is resident there
	next   *Feed   // of the same loader
	unlink func()
	closed bool

	region Region
	pages  pageSet[feedPage]
	queue  fifo[feedRun]
	count  int
}

type feedPage struct {
	inView mask
	told   mask // the part of inView for which Entered was queued

	// While the gate holds some of it back, the page is host.waiters[place].
	feed  *Feed
	host  *demandPage
	place int
}

type feedRun struct {
	run
	kind FeedKind
}

// Feed opens a feed for a loader. It starts with Entered for every chunk that
// is within the loader's Radius already. It fails only with [ErrUnknownLoader].
func (t *Tracker) Feed(id LoaderID) (*Feed, error) { return t.openFeed(id, nil) }

func (t *Tracker) openFeed(id LoaderID, gate *demand) (*Feed, error) {
	row, err := t.row(id)
	if err != nil {
		return nil, err
	}
	l := &t.loaders.Payload()[row]
	f := &Feed{shape: t.shape, gate: gate, next: l.feeds, region: noRegion}
	f.unlink = func() {
		row, err := t.row(id)
		if err != nil {
			return // the chain went with the loader
		}
		link := &t.loaders.Payload()[row].feeds
		for *link != f {
			link = &(*link).next
		}
		*link = f.next
	}
	l.feeds = f
	f.follow(l.region)
	return f, nil
}

// Read yields the unread events in order, and consumes each as it does. After a
// break, the rest wait for the next Read.
func (f *Feed) Read() iter.Seq[FeedEvent] {
	return func(yield func(FeedEvent) bool) {
		for f.count > 0 {
			if !yield(f.take()) {
				return
			}
		}
	}
}

func (f *Feed) take() FeedEvent {
	r := f.queue.front()
	i := 0
	for r.mask[i] == 0 {
		i++
	}
	e := FeedEvent{Kind: r.kind, Pos: f.shape.coord(r.page, i<<6|bits.TrailingZeros64(r.mask[i]))}
	if r.mask[i] &= r.mask[i] - 1; r.mask[i] == 0 && r.mask.Empty() {
		f.queue.pop()
	}
	f.count--
	return e
}

// Has reports whether a chunk has entered and not left, counting unread events:
// whether to send this player an edit of it.
func (f *Feed) Has(c Coord) bool {
	if f.pages.index.Len() == 0 {
		return false
	}
	p := f.pages.find(f.shape.key(c))
	return p != nil && p.told.Has(f.shape.bit(c))
}

// Len returns the number of unread events.
func (f *Feed) Len() int { return f.count }

// Close ends the feed and drops its unread events. It may be called again. A
// feed whose loader was removed needs no Close.
func (f *Feed) Close() {
	if f.closed {
		return
	}
	f.follow(noRegion)
	f.unlink()
	*f = Feed{next: f.next, closed: true}
}

func (f *Feed) follow(to Region) {
	if f.closed {
		return
	}
	var w pageWalk
	for w.start(f.shape, to.Load, f.region.Load); w.next(); {
		p := f.pages.obtain(w.key)
		p.inView.Or(&w.mask)
		f.enter(w.key, p)
	}
	var left mask
	for w.start(f.shape, f.region.Unload, to.Unload); w.next(); {
		p := f.pages.find(w.key)
		if p == nil {
			continue
		}
		left.And(&p.told, &w.mask)
		f.push(Left, w.key, &left)
		p.told.AndNot(&p.told, &w.mask)
		p.inView.AndNot(&p.inView, &w.mask)
		if p.told == p.inView {
			p.stopWaiting()
		}
		if p.inView.Empty() {
			f.pages.release(w.key)
		}
	}
	f.region = to
}

// enter queues Entered for the new chunks of a page, or leaves that to the gate's next tick.
func (f *Feed) enter(key pageKey, p *feedPage) {
	if f.gate == nil {
		f.announce(key, p, &p.inView)
		return
	}
	if p.host == nil {
		host := f.gate.pages.find(key)
		if host == nil {
			return // the streamer was closed
		}
		p.feed, p.host, p.place = f, host, len(host.waiters)
		host.waiters = append(host.waiters, p)
	}
	f.gate.alertWaiters(p.host)
}

// announce queues Entered for those of the ready chunks that are owed one.
func (f *Feed) announce(key pageKey, p *feedPage, ready *mask) {
	var due mask
	due.AndNot(&p.inView, &p.told)
	due.And(&due, ready)
	f.push(Entered, key, &due)
	if p.told.Or(&due); p.told == p.inView {
		p.stopWaiting()
	}
}

func (d *demand) alertWaiters(p *demandPage) {
	if len(p.waiters) > 0 && !p.alerted {
		p.alerted = true
		d.alerted = append(d.alerted, p)
	}
}

// tellFeeds ends a tick, so that what it announces is still resident when the feed is read.
func (d *demand) tellFeeds() {
	for i, p := range d.alerted {
		// Backwards, since a waiter that is done swaps the last one into its place.
		for j := len(p.waiters) - 1; j >= 0; j-- {
			p.waiters[j].feed.announce(p.key, p.waiters[j], &p.resident)
		}
		p.alerted, d.alerted[i] = false, nil
	}
	d.alerted = d.alerted[:0]
}

func (p *feedPage) stopWaiting() {
	if p.host == nil {
		return
	}
	waiters := p.host.waiters
	last := len(waiters) - 1
	waiters[p.place], waiters[last].place = waiters[last], p.place
	waiters[last] = nil
	p.host.waiters, p.host = waiters[:last], nil
}

func (f *Feed) push(kind FeedKind, key pageKey, m *mask) {
	if !m.Empty() {
		f.count += m.Count()
		f.queue.push(feedRun{run{*m, key}, kind})
	}
}
