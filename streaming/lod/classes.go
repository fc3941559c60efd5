package lod

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// classes counts the loaders that ask for each chunk, and gives the engine's chunks their classes from that.
type classes struct {
	tree    *tree
	changed []*page
	// fresh is the pages that may have chunks that are wanted and have not been tried.
	fresh container.List[*page]

	wanted [soa.ClassTrailing]*space.Mask
	masks  [needs]space.Mask
}

// classOf gives the class of each need that loads chunks.
var classOf = [needKept]soa.Class{soa.ClassNear, soa.ClassVisible, soa.ClassPreload}

// move moves one loader's part of the counts from one span to another.
func (c *classes) move(level uint8, from, to *span) {
	var w space.Walk
	for n := range needs {
		if from[n] == to[n] {
			continue
		}
		for w.StartZones(c.tree.shape, &to[n], &from[n]); w.Next(); {
			c.change(level, w.Key).asked[n].Add(&w.Mask)
		}
		for w.StartZones(c.tree.shape, &from[n], &to[n]); w.Next(); {
			c.change(level, w.Key).asked[n].Sub(&w.Mask)
		}
	}
}

func (c *classes) change(level uint8, key space.Key) *page {
	p := c.tree.obtain(level, key)
	if !p.changed {
		p.changed = true
		c.changed = append(c.changed, p)
	}
	return p
}

// publish classifies the pages whose counts have changed, and tells the cut of them.
func (c *classes) publish(cut *cut) {
	for _, p := range c.changed {
		p.changed = false
		c.classify(p)
		cut.touch(p)
	}
	c.changed = emptied(c.changed)
}

func (c *classes) classify(p *page) {
	// As in a tracker, a chunk is active from its first load or preload until nobody keeps it.
	var active space.Mask
	if p.level == 0 {
		if r := c.tree.record(p); r != nil {
			active = *r.Active()
		}
		active.Or(&p.asked[needVisible].Any)
		active.Or(&p.asked[needPreload].Any)
		active.And(&active, &p.asked[needKept].Any)
	}
	for n := range needs {
		m := &c.masks[n]
		*m = p.asked[n].Any
		if m.Empty() {
			m = nil
		} else {
			c.tree.widen(p, m)
		}
		if n < needKept {
			c.wanted[classOf[n]] = m
		}
	}
	c.tree.levels[p.level].chunks.Classify(p.key, &c.wanted, &active, &c.masks[needKept])

	switch wanted := c.wanted[soa.ClassVisible] != nil || c.wanted[soa.ClassPreload] != nil; {
	case wanted && !p.fresh.Listed():
		c.fresh.Push(&p.fresh)
	case !wanted && p.fresh.Listed():
		c.fresh.Remove(&p.fresh)
	}
}

// drain hands out the chunks of a class that have not been tried, a page at a time, while take returns true.
func (c *classes) drain(class soa.Class, take func(*resident.Page, *space.Mask) bool) {
	m := &c.masks[0]
	for l := c.fresh.First(); l != nil; {
		p, r := l.Value, c.tree.record(l.Value)
		l = l.Next()
		left := space.FullMask
		r.KeepWanted(&left)
		r.KeepState(&left, resident.Untouched)
		*m = left
		r.KeepClass(m, class)
		if !m.Empty() && !take(r, m) {
			return
		}
		if *m == left {
			c.fresh.Remove(&p.fresh)
		}
	}
}
