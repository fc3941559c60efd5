package streaming

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// Feed tells which chunks entered and left one loader's view, whoever else
// holds them: what a server sends to that player. A chunk enters when it comes
// within the Radius, and leaves when it passes the UnloadRadius or the loader
// is removed. For each chunk the two alternate.
//
// Unread events are kept, so read a feed or close it. It belongs to the
// tracker's goroutine.
type Feed struct {
	shape    *space.Shape
	arrivals *arrivals // if not nil, Entered waits until the chunk is resident there
	loader   *loaderState
	link     container.Link[follower]

	region space.Region
	pages  space.Pages[feedPage]
	queue  container.FIFO[feedRun]
	count  int
}

type feedPage struct {
	inView space.Mask
	told   space.Mask // the part of inView for which Entered was queued

	feed    *Feed
	key     space.Key
	waiting container.Link[*feedPage] // while some of inView is not resident
}

type feedRun struct {
	space.Run
	kind FeedKind
}

// arrivals lets feeds wait for the chunks of one streamer to become resident.
type arrivals struct {
	chunks *resident.Chunks
	board  watch.Board[*feedPage]
}

// deliver ends a tick, so that what it announces is still resident when the feed is read.
func (a *arrivals) deliver() {
	a.board.Deliver(func(p *feedPage) {
		if page := a.chunks.Find(p.key); page != nil {
			p.announce(page.Resident())
		}
	})
}

// Feed opens a feed for a loader. It starts with Entered for every chunk that
// is within the loader's Radius already. It fails only with [ErrUnknownLoader].
func (t *Tracker) Feed(id LoaderID) (*Feed, error) { return t.openFeed(id, nil) }

// Feed is [Tracker.Feed], with each Entered held back until the chunk is
// resident. Read it after every Tick, while [Streamer.Get] has the content: later
// the chunk may be evicted, which gives no Left. To send at a client's own pace,
// use an [Outbox]. It fails with [ErrUnknownLoader] or [ErrClosed].
//
// Deprecated: Use [Streamer.Outbox], which also gives edits and the content, nearest first.
func (s *Streamer[T]) Feed(id LoaderID) (*Feed, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	return s.Tracker().openFeed(id, &s.front.arrivals)
}

func (t *Tracker) openFeed(id LoaderID, a *arrivals) (*Feed, error) {
	l, err := t.loader(id)
	if err != nil {
		return nil, err
	}
	f := &Feed{shape: t.shape, arrivals: a, loader: l, region: space.NoRegion}
	f.link.Value = f
	l.followers.Push(&f.link)
	f.follow(&l.region)
	return f, nil
}

func (f *Feed) must() {
	if f.shape == nil {
		panic(errZeroFeed)
	}
}

// Read yields the unread events in order, and consumes each as it does. After a
// break, the rest wait for the next Read.
func (f *Feed) Read() iter.Seq[FeedEvent] {
	f.must()
	return func(yield func(FeedEvent) bool) {
		for f.count > 0 {
			if !yield(f.take()) {
				return
			}
		}
	}
}

func (f *Feed) take() FeedEvent {
	r := f.queue.Front()
	bit := r.Mask.First()
	e := FeedEvent{Kind: r.kind, Pos: Coord(f.shape.Coord(r.Page, bit))}
	r.Mask.Clear(bit)
	if r.Mask.Empty() {
		f.queue.Pop()
	}
	f.count--
	return e
}

// Has reports whether a chunk has entered and not left, counting unread events:
// whether to send this player an edit of it.
func (f *Feed) Has(c Coord) bool {
	f.must()
	p := f.pages.Find(f.shape.Key(space.Coord(c)))
	return p != nil && p.told.Has(f.shape.Bit(space.Coord(c)))
}

// Len returns the number of unread events.
func (f *Feed) Len() int { return f.count }

// Close ends the feed and drops its unread events. It may be called again. A
// feed whose loader was removed needs no Close.
func (f *Feed) Close() {
	f.must()
	if f.link.Listed() {
		f.follow(&space.NoRegion)
		f.loader.followers.Remove(&f.link)
		*f = Feed{shape: f.shape}
	}
}

func (f *Feed) follow(to *space.Region) {
	var w space.Walk
	for w.StartZones(f.shape, &to.Load, &f.region.Load); w.Next(); {
		p := f.pages.Obtain(w.Key)
		p.feed, p.key, p.waiting.Value = f, w.Key, p
		p.inView.Or(&w.Mask)
		p.enter()
	}
	var left space.Mask
	for w.StartZones(f.shape, &f.region.Unload, &to.Unload); w.Next(); {
		p := f.pages.Find(w.Key)
		if p == nil {
			continue
		}
		left.And(&p.told, &w.Mask)
		f.push(Left, w.Key, &left)
		p.told.AndNot(&p.told, &w.Mask)
		p.inView.AndNot(&p.inView, &w.Mask)
		p.stopWaitingIfTold()
		if p.inView.Empty() {
			f.pages.Release(w.Key)
		}
	}
	f.region = *to
}

// enter queues Entered for the page's new chunks, or leaves that to the streamer's next tick.
func (p *feedPage) enter() {
	a := p.feed.arrivals
	if a == nil {
		p.announce(&p.inView)
		return
	}
	if !p.waiting.Listed() {
		a.board.Add(p.key, &p.waiting)
	}
	a.board.Alert(p.key)
}

// announce queues Entered for those of the ready chunks that have not had one.
func (p *feedPage) announce(ready *space.Mask) {
	var due space.Mask
	due.Cut(&p.inView, ready, &p.told)
	p.feed.push(Entered, p.key, &due)
	p.told.Or(&due)
	p.stopWaitingIfTold()
}

func (p *feedPage) stopWaitingIfTold() {
	if p.waiting.Listed() && p.told == p.inView {
		p.feed.arrivals.board.Remove(p.key, &p.waiting)
	}
}

func (f *Feed) push(kind FeedKind, key space.Key, m *space.Mask) {
	if !m.Empty() {
		f.count += m.Count()
		f.queue.Push(feedRun{space.Run{Mask: *m, Page: key}, kind})
	}
}
