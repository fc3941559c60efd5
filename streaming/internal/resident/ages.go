package resident

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// ages lists the resident chunks that are trailing, and those that are cached, by
// how long they have been so. It keeps them in runs, so a slab costs a few entries.
type ages struct {
	lists  [2]container.List[*run]
	spares container.Spares[run]
	now    uint32
	first  soa.Class // the first class that is listed
}

// run is chunks of one page that took a class at the same time.
type run struct {
	mask          space.Mask // never empty
	page          *Page
	class         soa.Class
	since         uint32
	byAge, inPage container.Link[*run]
}

func (a *ages) list(class soa.Class) *container.List[*run] { return &a.lists[class-soa.ClassTrailing] }

func (a *ages) remove(p *Page, m *space.Mask) {
	for l := p.runs.First(); l != nil; {
		r := l.Value
		l = l.Next()
		r.mask.AndNot(&r.mask, m)
		if r.mask.Empty() {
			a.drop(r)
		}
	}
}

// add starts the age of chunks that have become resident, or taken a class.
func (a *ages) add(p *Page, m *space.Mask, class soa.Class) {
	if class >= a.first {
		a.youngest(p, class).mask.Or(m)
	}
}

// move follows resident chunks whose class has changed.
func (a *ages) move(p *Page, m *space.Mask, from, to soa.Class) {
	if from >= a.first {
		a.remove(p, m)
	}
	a.add(p, m, to)
}

// youngest returns a page's run for chunks that take a class now.
func (a *ages) youngest(p *Page, class soa.Class) *run {
	for l := p.runs.First(); l != nil; l = l.Next() {
		if r := l.Value; r.class == class && r.since == a.now {
			return r
		}
	}
	r := a.spares.Get()
	r.page, r.class, r.since, r.byAge.Value, r.inPage.Value = p, class, a.now, r, r
	a.list(class).Push(&r.byAge)
	p.runs.Push(&r.inPage)
	return r
}

func (a *ages) drop(r *run) {
	a.list(r.class).Remove(&r.byAge)
	r.page.runs.Remove(&r.inPage)
	r.page = nil
	a.spares.Put(r)
}

// KeepAges has the table remember, for the classes from trailing or cached on, how long
// each resident chunk has had its class. Call it before any is resident.
func (t *Chunks) KeepAges(first soa.Class) { t.ages.first = first }

// Age makes the chunks that become trailing or cached from now on younger than all before.
func (t *Chunks) Age() { t.ages.now++ }

// Oldest returns resident chunks of one page that have been trailing, or cached, for
// longest: so many at most. There must be one.
func (t *Chunks) Oldest(class soa.Class, most int) (p *Page, m space.Mask) {
	r := t.ages.list(class).First().Value
	m = r.mask
	m.KeepFirst(most)
	return r.page, m
}
