// Package demand knows who wants which chunks, and in which class.
package demand

import (
	"iter"

	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Want is one loader, hint or predicted point.
type Want struct {
	schedule.Owner
	// Loader is the ID of the loader, if it is one.
	Loader uint64
	// Wait is the caller's.
	Wait schedule.Wait[*Want]

	view    rank.View
	inClass container.Link[*Want]
	nearby  container.Link[*Want]
	cell    cell
}

// View returns the view that the want's scores are for.
func (w *Want) View() rank.View { return w.view }

// Demand counts, for each chunk and class, the wants that cover it.
type Demand struct {
	// Left, if set, hears of chunks that a want no longer covers in some class.
	Left func(page space.Key, m *space.Mask)

	shape   *space.Shape
	pages   space.Pages[page]
	others  container.Spares[otherCounters]
	touched []*page
	wants   [rank.Wanted]container.List[*Want] // by the class of their first zone
	count   int
	moves   int
	nearby  nearby
	walk    space.Walk
	masks   [rank.Wanted]*space.Mask
}

type page struct {
	key               space.Key
	touched, byCaller bool
	others            *otherCounters // nil until a class after Visible needs it
	first             [soa.ClassVisible + 1]bitpage.Counter
}

type otherCounters [rank.Wanted - soa.ClassVisible - 1]bitpage.Counter

// New returns a demand with no wants.
func New(shape *space.Shape) *Demand { return &Demand{shape: shape} }

func (d *Demand) counter(p *page, class soa.Class) *bitpage.Counter {
	if class <= soa.ClassVisible {
		return &p.first[class]
	}
	if p.others == nil {
		p.others = d.others.Get()
	}
	return &p.others[class-soa.ClassVisible-1]
}

// Len returns the number of wants.
func (d *Demand) Len() int { return d.count }

// PageCount returns the number of pages.
func (d *Demand) PageCount() int { return d.pages.Len() }

// Moves counts the times that any want has changed.
func (d *Demand) Moves() int { return d.moves }

// Add returns a new want that covers nothing. A loader's class is Near.
func (d *Demand) Add(class soa.Class) *Want {
	w := &Want{}
	w.Class, w.Zones, w.inClass.Value, w.nearby.Value = class, rank.NoZones, w, w
	d.wants[class].Push(&w.inClass)
	d.count++
	return w
}

// Remove ends a want.
func (d *Demand) Remove(w *Want) {
	d.cover(w, rank.NoZones)
	d.nearby.remove(w)
	d.wants[w.Class].Remove(&w.inClass)
	d.count--
}

// Set moves a want.
func (d *Demand) Set(w *Want, center space.Coord, zones rank.Zones, maxDistance uint32, v rank.View) {
	d.cover(w, zones)
	w.Center, w.MaxDistance = center, maxDistance
	if v != w.view {
		w.view, w.Lens = v, rank.NewLens(v, d.shape.ChunkSize)
	}
	d.nearby.update(w)
}

// cover moves a want's part of the counters to new zones.
func (d *Demand) cover(w *Want, zones rank.Zones) {
	walk := &d.walk
	var flipped space.Mask
	for zone := range zones {
		from, to, class := &w.Zones[zone], &zones[zone], w.ClassOf(zone)
		if *from == *to {
			continue
		}
		for walk.StartZones(d.shape, to, from); walk.Next(); {
			p := d.pages.Obtain(walk.Key)
			c := d.counter(p, class)
			if flipped.AndNot(&walk.Mask, &c.Any); !flipped.Empty() {
				d.touch(walk.Key, p)
			}
			c.Add(&walk.Mask)
		}
		for walk.StartZones(d.shape, from, to); walk.Next(); {
			p := d.pages.Find(walk.Key)
			c := d.counter(p, class)
			c.Sub(&walk.Mask)
			if flipped.AndNot(&walk.Mask, &c.Any); !flipped.Empty() {
				d.touch(walk.Key, p)
			}
			if d.Left != nil {
				d.Left(walk.Key, &walk.Mask)
			}
		}
	}
	w.Zones = zones
	d.moves++
}

// Touch makes the next Publish report some pages, though no want may have changed in them.
func (d *Demand) Touch(keys []space.Key) {
	d.pages.Warm(keys)
	for _, key := range keys {
		p := d.pages.Obtain(key)
		d.touch(key, p)
		p.byCaller = true
	}
}

func (d *Demand) touch(key space.Key, p *page) {
	if !p.touched {
		p.key, p.touched = key, true
		d.touched = append(d.touched, p)
	}
}

// Publish calls report for each page in which the set of chunks that some class
// wants has changed. It gives the set of each class, or nil for an empty one, and
// says whether the page was given to Touch.
func (d *Demand) Publish(report func(page space.Key, wanted *[rank.Wanted]*space.Mask, touched bool)) {
	for _, p := range d.touched {
		d.masks = [rank.Wanted]*space.Mask{}
		last := soa.Class(0) // one past the last class that wants a chunk
		for class := range rank.Wanted {
			if class > soa.ClassVisible && p.others == nil {
				break
			}
			if m := &d.counter(p, class).Any; !m.Empty() {
				d.masks[class], last = m, class+1
			}
		}
		report(p.key, &d.masks, p.byCaller)
		if p.touched, p.byCaller = false, false; p.others != nil && last <= soa.ClassVisible+1 {
			d.others.Put(p.others)
			p.others = nil
		}
		if last == 0 {
			d.pages.Release(p.key)
		}
	}
	clear(d.touched)
	d.touched = d.touched[:0]
}

// All yields every want.
func (d *Demand) All() iter.Seq[*Want] {
	return func(yield func(*Want) bool) {
		for class := range d.wants {
			for l := d.wants[class].First(); l != nil; l = l.Next() {
				if !yield(l.Value) {
					return
				}
			}
		}
	}
}

// InRotation yields, at most once each, the wants that can give a chunk a class. Each
// call goes on from where the last one stopped.
func (d *Demand) InRotation(class soa.Class) iter.Seq[*Want] {
	if class == soa.ClassVisible || class == soa.ClassPreload {
		class = soa.ClassNear
	}
	return func(yield func(*Want) bool) {
		list := &d.wants[class]
		for first, l := list.First(), list.First(); l != nil; {
			list.Remove(l)
			list.Push(l)
			if !yield(l.Value) {
				return
			}
			if l = list.First(); l == first {
				return
			}
		}
	}
}

// Trim gives back storage after a burst.
func (d *Demand) Trim() { d.touched = container.Trimmed(d.touched) }
