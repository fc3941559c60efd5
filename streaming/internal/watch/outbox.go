package watch

import (
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Outbox is the difference between what one client has and what it should have.
// It keeps only the first, so its memory is bounded by the view.
type Outbox struct {
	hasNews bool // this comes first, because it is all that an empty outbox looks at

	post       *Post
	views      []view // by level
	left       container.FIFO[leaving]
	updates    container.FIFO[space.Address] // may name chunks that have left since
	search     *search                       // while a zone is being sent
	updateNext bool
	behind     bool // the last search was cut short

	// had is the versions that the client has of the chunks that have changed, or left memory, since.
	had map[space.Address]uint64
	// Last is the last delivery.
	Last Delivery
	// lastNow and lastHad are the versions of the last delivery. The first is 0 until it is needed.
	lastNow, lastHad uint64

	loader    uint64
	throttled container.Link[*Outbox]
	since     int64 // the tick from which it has been held back
}

// Delivery is what a client is to do with a chunk.
type Delivery struct {
	Kind soa.FeedKind
	At   space.Address
}

type leaving struct {
	space.Run
	level uint8
}

// search is an outbox's way through the unsent part of one zone.
type search struct {
	view *view
	area rank.Area
	list rank.Shortlist
}

// Open makes o an empty outbox for a loader.
func (p *Post) Open(o *Outbox, loader uint64) {
	*o = Outbox{post: p, views: make([]view, len(p.levels)), loader: loader, Last: Delivery{Kind: soa.Left}}
	for level := range o.views {
		o.views[level] = view{outbox: o, level: uint8(level), load: space.NoZone, unload: space.NoZone, zone: viewZones, unsent: space.NoBox}
	}
}

// Close drops all that the outbox knows, and all that it has to send.
func (o *Outbox) Close() {
	for level := range o.views {
		o.Follow(uint8(level), &space.NoZone, &space.NoZone, nil)
	}
	o.post.Open(o, o.loader)
}

// HasNews reports whether Next may have something to give.
func (o *Outbox) HasNews() bool { return o.hasNews }

// Next moves to the next delivery, counts it as sent, and reports whether there is one. For
// Entered and Updated it returns the chunk.
func (o *Outbox) Next() (c resident.Chunk, ok bool) {
	if o.left.Len() > 0 {
		o.nextLeft()
		return c, true
	}
	// New chunks and updates take turns, so that neither can starve the other.
	if o.updateNext {
		c = o.nextUpdate()
	}
	if !c.Known() {
		c = o.nextUnsent()
	}
	if !c.Known() {
		c = o.nextUpdate()
	}
	o.updateNext, o.hasNews = o.Last.Kind == soa.Entered, c.Known()
	return c, c.Known()
}

func (o *Outbox) deliver(kind soa.FeedKind, level uint8, pos space.Coord, had uint64) {
	o.Last.Kind, o.Last.At.Level, o.Last.At.Pos, o.lastNow, o.lastHad = kind, level, pos, 0, had
}

func (o *Outbox) nextLeft() {
	r := o.left.Front()
	bit := r.Mask.First()
	o.deliver(soa.Left, r.level, o.post.scorer.Shape.Coord(r.Page, bit), 0)
	r.Mask.Clear(bit)
	if r.Mask.Empty() {
		o.left.Pop()
	}
}

func (o *Outbox) nextUpdate() (none resident.Chunk) {
	for o.updates.Len() > 0 {
		at := o.updates.Pop()
		o.updates.Trim()
		p, bit := o.find(at)
		if p == nil || !p.outdated.Has(bit) {
			continue
		}
		if c := p.view.chunks().At(at.Pos); c.State() == resident.Resident {
			p.outdated.Clear(bit)
			o.deliver(soa.Updated, at.Level, at.Pos, o.had[at])
			delete(o.had, at)
			return c
		}
		if p.stranded == nil {
			p.stranded = new(space.Mask)
		}
		p.stranded.Set(bit)
	}
	return none
}

func (o *Outbox) nextUnsent() (none resident.Chunk) {
	for o.search != nil || o.beginSearch() {
		s, v := o.search, o.search.view
		need := 2 * rank.Few
		if o.behind { // it is not likely to take so many before the view changes again
			need = rank.Few / 2
		}
		e, ok := o.post.scorer.First(&s.list, &s.area, v.zone, v, need)
		if !ok {
			o.endSearch()
			o.behind = o.behind && v.zone == 0
			v.zone++
			if v.zone == viewZones {
				v.unsent = space.NoBox
			}
			continue
		}
		s.list.Pop()
		p, bit := v.find(e.Pos)
		if page := p.record(); page != nil && page.Resident().Has(bit) { // or it was evicted since it was listed
			p.sent.Set(bit)
			o.deliver(soa.Entered, v.level, e.Pos, 0)
			return page.Chunk(bit)
		}
	}
	return none
}

// beginSearch turns to the first zone that may have an unsent chunk: the ground
// underfoot from the finest level up, and then the rest from the coarsest down.
func (o *Outbox) beginSearch() bool {
	var first *view
	for i := range o.views {
		if v := &o.views[i]; v.zone < viewZones && (first == nil || first.zone > 0) {
			first = v
		}
	}
	if first == nil {
		return false
	}
	s := o.post.searches.Get()
	s.view, s.area, o.search = first, *first.area, s
	s.area.Zones[first.zone] = s.area.Zones[first.zone].Clipped(first.unsent)
	return true
}

func (o *Outbox) endSearch() {
	if o.search != nil {
		o.search.view = nil
		o.search.list.Reset()
		o.post.searches.Put(o.search)
		o.search = nil
	}
}

// find returns the page that says whether the client has a chunk, or nil.
func (o *Outbox) find(at space.Address) (p *sentPage, bit int) {
	if int(at.Level) >= len(o.views) {
		return nil, 0
	}
	return o.views[at.Level].find(at.Pos)
}

// remember keeps the version that the client has of a chunk, before the table loses it.
func (o *Outbox) remember(c resident.Chunk) {
	at := c.Address()
	if _, known := o.had[at]; known {
		return
	}
	if o.had == nil {
		o.had = map[space.Address]uint64{}
	}
	o.had[at] = c.Version()
	if at == o.Last.At {
		o.Versions()
	}
}

// Versions returns the version of the last delivery, and the one that the client had before.
func (o *Outbox) Versions() (now, had uint64) {
	if o.lastNow == 0 && o.Last.Kind != soa.Left {
		o.lastNow = o.post.levels[o.Last.At.Level].At(o.Last.At.Pos).Version()
	}
	return o.lastNow, o.lastHad
}

// Resend queues an update for a chunk that the client has, as if it had no version of it.
func (o *Outbox) Resend(at space.Address) {
	if p, bit := o.find(at); p != nil && p.sent.Has(bit) {
		o.remember(p.view.chunks().At(at.Pos))
		o.had[at] = 0
		p.outdate(bit)
	}
}

// Has reports whether a chunk has been delivered, and its Left has not.
func (o *Outbox) Has(at space.Address) bool {
	p, bit := o.find(at)
	key := o.post.scorer.Shape.Key(at.Pos)
	return p != nil && p.sent.Has(bit) || slices.ContainsFunc(o.left.Items(), func(r leaving) bool {
		return r.level == at.Level && r.Page == key && r.Mask.Has(bit)
	})
}

// Len returns how many deliveries Next has to give.
func (o *Outbox) Len() (n int) {
	if !o.hasNews {
		return 0
	}
	for _, r := range o.left.Items() {
		n += r.Mask.Count()
	}
	for level := range o.views {
		n += o.views[level].len()
	}
	return n
}
