package watch

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// viewZones is how many of a loader's zones lie within its Radius.
const viewZones = 2

// view is what one client has of one level, as masks.
type view struct {
	outbox       *Outbox
	level        uint8
	area         *rank.Area // nil without a loader
	load, unload space.Zone
	pages        space.Pages[sentPage]
	zone         int       // the first that may have an unsent chunk
	unsent       space.Box // holds every chunk that may be unsent
}

type sentPage struct {
	link container.Link[*sentPage]
	view *view
	key  space.Key
	page *resident.Page // as last found; it may since have been reused
	sent space.Mask     // what the client has, less what is queued as Left
	// outdated is the part of sent that has changed since. Those of it in stranded
	// were not resident when their turn came, and are queued again when they are.
	outdated space.Mask
	stranded *space.Mask
}

// Follow moves one level of the outbox with its loader. The area is nil once the loader is gone.
func (o *Outbox) Follow(level uint8, load, unload *space.Zone, area *rank.Area) {
	v, shape, board := &o.views[level], o.post.scorer.Shape, &o.post.boards[level]
	var w space.Walk
	for w.StartZones(shape, load, &v.load); w.Next(); {
		if p := v.pages.Obtain(w.Key); !p.link.Listed() {
			p.link.Value, p.view, p.key = p, v, w.Key
			board.Add(w.Key, &p.link)
		}
		v.unsent = v.unsent.Hull(w.Part())
	}
	for w.StartZones(shape, &v.unload, unload); w.Next(); {
		p := v.pages.Find(w.Key)
		if p == nil {
			continue
		}
		p.leave(&w.Mask)
		if !p.sent.Empty() {
			continue
		}
		shape.InZone(w.Key, load, &w.Mask)
		if w.Mask.Empty() {
			board.Remove(w.Key, &p.link)
			p.page, p.stranded = nil, nil
			v.pages.Release(w.Key)
		}
	}
	v.load, v.unload, v.area, v.unsent = *load, *unload, area, v.unsent.Intersect(load.Box)
	v.rewind()
	if area == nil {
		v.zone = viewZones
		o.Report(0, false)
	}
}

// leave queues Left for those of some chunks that the client has.
func (p *sentPage) leave(m *space.Mask) {
	o := p.view.outbox
	m.And(m, &p.sent)
	if m.Empty() {
		return
	}
	o.left.Push(leaving{space.Run{Mask: *m, Page: p.key}, p.view.level})
	p.sent.AndNot(&p.sent, m)
	p.outdated.AndNot(&p.outdated, m)
	if len(o.had) > 0 {
		for bit := range m.All() {
			delete(o.had, p.address(bit))
		}
	}
}

func (p *sentPage) address(bit int) space.Address {
	return space.Address{Level: p.view.level, Pos: p.view.outbox.post.scorer.Shape.Coord(p.key, bit)}
}

// outdate queues an update for a chunk that the client has.
func (p *sentPage) outdate(bit int) {
	if !p.outdated.Has(bit) {
		p.outdated.Set(bit)
		p.queue(bit)
	}
}

func (p *sentPage) queue(bit int) {
	p.view.outbox.updates.Push(p.address(bit))
	p.view.outbox.hasNews = true
}

// rewind has the view looked through again, from its first zone.
func (v *view) rewind() {
	o := v.outbox
	v.zone, o.hasNews, o.behind = 0, true, o.behind || o.search != nil
	o.endSearch()
}

func (v *view) chunks() *resident.Chunks { return v.outbox.post.levels[v.level] }

func (v *view) find(c space.Coord) (p *sentPage, bit int) {
	shape := v.outbox.post.scorer.Shape
	return v.pages.Find(shape.Key(c)), shape.Bit(c)
}

// record returns the engine's page for the same chunks, or nil.
func (p *sentPage) record() *resident.Page {
	if !p.page.Is(p.key) {
		p.page = p.view.chunks().Find(p.key)
	}
	return p.page
}

func (p *sentPage) arrived() {
	v, page := p.view, p.record()
	if page == nil {
		return
	}
	var m space.Mask
	if p.stranded != nil {
		m.And(p.stranded, page.Resident())
		p.stranded.AndNot(p.stranded, &m)
		for bit := range m.All() {
			p.queue(bit)
		}
	}
	shape := v.chunks().Shape()
	shape.InZone(p.key, &v.load, &m)
	m.Cut(&m, page.Resident(), &p.sent)
	if !m.Empty() {
		v.unsent = v.unsent.Hull(shape.Box(p.key).Intersect(v.load.Box))
		v.rewind()
	}
}

// Keep makes the view the filter for its own unsent chunks.
func (v *view) Keep(key space.Key, m *space.Mask) {
	p := v.pages.Find(key)
	m.AndNot(m, &p.sent)
	if !m.Empty() {
		m.And(m, p.record().Resident())
	}
}

// len counts the Entered and Updated that the view has to give.
func (v *view) len() (n int) {
	var m space.Mask
	for key, p := range v.pages.All() {
		if page := p.record(); page != nil {
			v.chunks().Shape().InZone(key, &v.load, &m)
			m.AndNot(&m, &p.sent)
			m.Or(&p.outdated)
			m.And(&m, page.Resident())
			n += m.Count()
		}
	}
	return n
}
