package watch

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Kind is what a client is to do with a chunk.
type Kind uint8

// An outbox gives None when it is empty.
const (
	None Kind = iota
	Entered
	Left
	Updated
)

// viewZones is how many of a loader's zones lie within its Radius.
const viewZones = 2

// Post is what all the outboxes of a streamer share.
type Post struct {
	chunks   *resident.Chunks
	scorer   *rank.Scorer
	board    Board[*sentPage]
	searches container.Spares[search]
}

// NewPost returns a post with no outboxes.
func NewPost(chunks *resident.Chunks, s *rank.Scorer) *Post { return &Post{chunks: chunks, scorer: s} }

// Arrived notes that a page has a new resident chunk.
func (p *Post) Arrived(page space.Key) { p.board.Alert(page) }

// Deliver tells the outboxes of the chunks that have arrived.
func (p *Post) Deliver() { p.board.Deliver((*sentPage).arrived) }

// Edited queues an update in each outbox whose client has the chunk.
func (p *Post) Edited(c space.Coord) {
	bit := p.scorer.Shape.Bit(c)
	p.board.Each(p.scorer.Shape.Key(c), func(s *sentPage) {
		if s.sent.Has(bit) && !s.outdated.Has(bit) {
			s.outdated.Set(bit)
			s.outbox.updates.Push(c)
		}
	})
}

// Trim gives back storage after a burst.
func (p *Post) Trim() { p.board.Trim() }

// Outbox is the difference between what one client has and what it should have.
// It keeps only the first, as masks, so its memory is bounded by the view.
type Outbox struct {
	// These come first because they are all that an empty outbox looks at.
	zone    int // the first that may have an unsent chunk
	left    container.FIFO[space.Run]
	updates container.FIFO[space.Coord] // may name chunks that have left since

	post       *Post
	area       *rank.Area
	region     space.Region
	pages      space.Pages[sentPage]
	unsent     space.Box // holds every chunk that may be unsent
	search     *search   // of the zone, while one is being sent
	updateNext bool
}

// search is an outbox's way through the unsent part of one zone.
type search struct {
	area rank.Area
	list rank.Shortlist
}

type sentPage struct {
	link   container.Link[*sentPage]
	outbox *Outbox
	key    space.Key
	sent   space.Mask // what the client has, less what is queued in left
	// outdated is the part of sent that has been edited since. Those of it in stranded
	// were not resident when their turn came, and are queued again when they are.
	outdated space.Mask
	stranded *space.Mask
}

// Open makes o an empty outbox.
func (p *Post) Open(o *Outbox) {
	*o = Outbox{post: p, region: space.NoRegion, zone: viewZones, unsent: space.NoBox}
}

// Follow moves the outbox with its loader. The area is nil once the loader is gone.
func (o *Outbox) Follow(to space.Region, area *rank.Area) {
	shape := o.post.scorer.Shape
	var w space.Walk
	for w.Start(shape, to.Load, o.region.Load); w.Next(); {
		if p := o.pages.Obtain(w.Key); !p.link.Listed() {
			p.link.Value, p.outbox, p.key = p, o, w.Key
			o.post.board.Add(w.Key, &p.link)
		}
		o.unsent = o.unsent.Hull(w.Part())
	}
	for w.Start(shape, o.region.Unload, to.Unload); w.Next(); {
		p := o.pages.Find(w.Key)
		if p == nil {
			continue
		}
		if w.Mask.And(&w.Mask, &p.sent); !w.Mask.Empty() {
			o.left.Push(space.Run{Mask: w.Mask, Page: w.Key})
			p.sent.AndNot(&p.sent, &w.Mask)
			p.outdated.AndNot(&p.outdated, &w.Mask)
		}
		if p.sent.Empty() && shape.Box(w.Key).Intersect(to.Load).Empty() {
			o.post.board.Remove(w.Key, &p.link)
			p.stranded = nil
			o.pages.Release(w.Key)
		}
	}
	o.region, o.area, o.unsent = to, area, o.unsent.Intersect(to.Load)
	if o.rewind(); area == nil {
		o.zone = viewZones
	}
}

func (o *Outbox) rewind() {
	if o.zone = 0; o.search != nil {
		o.search.list.Reset()
		o.post.searches.Put(o.search)
		o.search = nil
	}
}

func (p *sentPage) arrived() {
	o := p.outbox
	page := o.post.chunks.Find(p.key)
	if page == nil {
		return
	}
	shape := o.post.scorer.Shape
	var m space.Mask
	if p.stranded != nil {
		m.And(p.stranded, page.Resident())
		p.stranded.AndNot(p.stranded, &m)
		for bit := range m.All() {
			o.updates.Push(shape.Coord(p.key, bit))
		}
	}
	var w space.Walk
	if w.Start(shape, shape.Box(p.key).Intersect(o.region.Load), space.NoBox); w.Next() {
		if m.Cut(&w.Mask, page.Resident(), &p.sent); !m.Empty() {
			o.unsent = o.unsent.Hull(w.Part())
			o.rewind()
		}
	}
}

// Keep makes the outbox the filter for its own unsent chunks.
func (o *Outbox) Keep(key space.Key, m *space.Mask) {
	m.Cut(m, o.post.chunks.Find(key).Resident(), &o.pages.Find(key).sent)
}

// Next returns what to send next, and counts it as sent. The chunk is set for Entered and Updated.
func (o *Outbox) Next() (Kind, space.Coord, resident.Chunk) {
	if o.left.Len() > 0 {
		r := o.left.Front()
		bit := r.Mask.First()
		pos := o.post.scorer.Shape.Coord(r.Page, bit)
		if r.Mask.Clear(bit); r.Mask.Empty() {
			o.left.Pop()
		}
		return Left, pos, resident.Chunk{}
	}
	// New chunks and updates take turns, so that neither can starve the other.
	for o.zone < viewZones || o.updates.Len() > 0 {
		if o.updates.Len() > 0 && (o.updateNext || o.zone == viewZones) {
			if pos, c := o.nextUpdate(); c.Known() {
				o.updateNext = false
				return Updated, pos, c
			}
		} else if pos, c := o.nextUnsent(); c.Known() {
			o.updateNext = true
			return Entered, pos, c
		}
	}
	return None, space.Coord{}, resident.Chunk{}
}

func (o *Outbox) nextUpdate() (pos space.Coord, no resident.Chunk) {
	shape := o.post.scorer.Shape
	pos = o.updates.Pop()
	o.updates.Trim()
	p, bit := o.pages.Find(shape.Key(pos)), shape.Bit(pos)
	if p == nil || !p.outdated.Has(bit) {
		return pos, no
	}
	if c := o.post.chunks.At(pos); c.State() == resident.Resident {
		p.outdated.Clear(bit)
		return pos, c
	}
	if p.stranded == nil {
		p.stranded = new(space.Mask)
	}
	p.stranded.Set(bit)
	return pos, no
}

// nextUnsent takes one step through the zones, which may find nothing.
func (o *Outbox) nextUnsent() (pos space.Coord, no resident.Chunk) {
	if o.search == nil {
		o.search = o.post.searches.Get()
		o.search.area = *o.area
		o.search.area.Zones[o.zone] = o.area.Zones[o.zone].Intersect(o.unsent)
	}
	e, ok := o.post.scorer.First(&o.search.list, &o.search.area, o.zone, o, rank.Few/2)
	if !ok {
		zone := o.zone
		o.rewind()
		if o.zone = zone + 1; o.zone == viewZones {
			o.unsent = space.NoBox
		}
		return pos, no
	}
	o.search.list.Pop()
	c := o.post.chunks.At(e.Pos)
	if c.State() != resident.Resident { // evicted since it was listed
		return pos, no
	}
	shape := o.post.scorer.Shape
	o.pages.Find(shape.Key(e.Pos)).sent.Set(shape.Bit(e.Pos))
	return e.Pos, c
}
