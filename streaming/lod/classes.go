package lod

import (
	"github.com/chunkstream/chunkstream/internal/bitpage"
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

	spares container.Spares[rareCounts]
	keys   []space.Key
	wanted [soa.ClassTrailing]*space.Mask
	masks  [needs]space.Mask
}

// classOf gives the class of each need that loads chunks.
var classOf = [needKept]soa.Class{soa.ClassNear, soa.ClassVisible, soa.ClassPreload}

// move moves one loader's part of the counts from one span to another.
func (c *classes) move(level uint8, from, to *span) {
	c.warm(level, from, to)
	var w space.Walk
	for n := range needs {
		if from[n] == to[n] {
			continue
		}
		for w.StartZones(c.tree.shape, &to[n], &from[n]); w.Next(); {
			c.change(level, w.Key, n).Add(&w.Mask)
		}
		for w.StartZones(c.tree.shape, &from[n], &to[n]); w.Next(); {
			c.change(level, w.Key, n).Sub(&w.Mask)
		}
	}
}

// warm fetches the pages that a move will change, in a world too large for the processor's cache.
func (c *classes) warm(level uint8, from, to *span) {
	const manyPages = 1024
	l := &c.tree.levels[level]
	if l.pages.Len() < manyPages {
		return
	}
	c.keys = c.keys[:0]
	var w space.Walk
	for _, zones := range [2][2]*space.Zone{{&to[needKept], &from[needKept]}, {&from[needKept], &to[needKept]}} {
		for w.StartZones(c.tree.shape, zones[0], zones[1]); w.Next(); {
			c.keys = append(c.keys, w.Key)
		}
	}
	l.pages.Warm(c.keys)
	l.chunks.Warm(c.keys)
}

// change returns a page's counts for a need, which the caller is about to change.
func (c *classes) change(level uint8, key space.Key, n need) *bitpage.Counter {
	p := c.tree.obtain(level, key)
	if !p.changed {
		p.changed = true
		c.changed = append(c.changed, p)
	}
	if p.rare == nil && (n == needNear || n == needPreload) {
		p.rare = c.spares.Get()
	}
	return p.counts(n)
}

// counts returns nil for a need that is rare and that nobody has here.
func (p *page) counts(n need) *bitpage.Counter {
	switch {
	case n == needVisible:
		return &p.visible
	case n == needKept:
		return &p.kept
	case p.rare == nil:
		return nil
	case n == needNear:
		return &p.rare.near
	}
	return &p.rare.preload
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
	if r := p.rare; r != nil && r.near.Any.Empty() && r.preload.Any.Empty() {
		c.spares.Put(r)
		p.rare = nil
	}
	// As in a tracker, a chunk is active from its first load or preload until nobody keeps it.
	var active space.Mask
	if p.level == 0 {
		if r := c.tree.record(p); r != nil {
			active = *r.Active()
		}
		active.Or(&p.visible.Any)
		if p.rare != nil {
			active.Or(&p.rare.preload.Any)
		}
		active.And(&active, &p.kept.Any)
	}
	for n, class := range classOf {
		c.wanted[class] = nil
		if counts := p.counts(need(n)); counts != nil && !counts.Any.Empty() {
			c.wanted[class] = c.tree.withSiblings(p, &counts.Any, &c.masks[n])
		}
	}
	kept := c.tree.withSiblings(p, &p.kept.Any, &c.masks[needKept])
	c.tree.levels[p.level].chunks.Classify(p.key, &c.wanted, &active, kept)

	switch fresh := c.untried(p); {
	case !fresh.Empty() && !p.fresh.Listed():
		c.fresh.Push(&p.fresh)
	case fresh.Empty() && p.fresh.Listed():
		c.fresh.Remove(&p.fresh)
	}
}

// untried returns the chunks of a page that are wanted and have not been tried.
func (c *classes) untried(p *page) space.Mask {
	r, m := c.tree.record(p), space.FullMask
	r.KeepWanted(&m)
	r.KeepState(&m, resident.Untouched)
	return m
}

// drain hands out the chunks of a class that have not been tried, a page at a time, while take returns true.
func (c *classes) drain(class soa.Class, take func(*resident.Page, *space.Mask) bool) {
	m := &c.masks[0]
	for l := c.fresh.First(); l != nil; {
		p, r := l.Value, c.tree.record(l.Value)
		l = l.Next()
		left := c.untried(p)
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
