package lod

import "github.com/chunkstream/chunkstream/streaming/internal/space"

// cut decides which chunks are shown. Going down from each top-level chunk within
// a Radius, the first resident chunk is shown, unless its children are asked for
// and cover it whole. So the cut depends only on what is asked for and what is
// resident. Chunks cannot overlap, and a place is covered while any chunk that
// holds it is resident; as a shown chunk is never evicted, it stays covered.
type cut struct {
	tree  *tree
	stale [MaxLevels][]*page // by level, those in which something has changed
}

// touch notes that chunks of a page may have to be shown or hidden.
func (c *cut) touch(p *page) {
	if p != nil && !p.stale {
		p.stale = true
		c.stale[p.level] = append(c.stale[p.level], p)
	}
}

// settle brings the cut up to date. Until done is called, pages gives what it has changed.
func (c *cut) settle() {
	for level := range c.tree.top() {
		for _, p := range c.stale[level] {
			c.passUp(p)
		}
	}
	for level := int(c.tree.top()); level >= 0; level-- {
		for _, p := range c.stale[level] {
			c.passDown(p)
		}
	}
}

// masks returns a page's chunks that are resident, and those that are within some Radius.
func (c *cut) masks(p *page) (isResident, visible space.Mask) {
	if r := c.tree.record(p); r != nil {
		isResident, visible = *r.Resident(), space.FullMask
		r.KeepVisible(&visible)
	}
	return isResident, visible
}

// passUp tells the parents of a page's chunks whether those cover them, and are asked for.
func (c *cut) passUp(p *page) {
	shape, above := c.tree.shape, p.parent
	covered, visible := c.masks(p)
	covered.Or(&p.tiled)
	var inside, bare space.Mask
	shape.Within(p.key, c.tree.levels[p.level].bounds, &inside)
	bare.AndNot(&inside, &covered)
	all, untiled, refined := shape.Parents(p.key, inside), shape.Parents(p.key, bare), shape.Parents(p.key, visible)
	tiled, wasRefined := above.tiled, above.refined
	above.tiled.Or(&all)
	above.tiled.AndNot(&above.tiled, &untiled)
	above.refined.AndNot(&above.refined, &all)
	above.refined.Or(&refined)
	if above.tiled != tiled || above.refined != wasRefined {
		c.touch(above)
	}
}

// passDown shows those of a page's chunks that no ancestor is shown for, and that do not give way to their children.
func (c *cut) passDown(p *page) {
	isResident, reached := c.masks(p)
	if p.parent != nil {
		reached = c.tree.shape.Children(p.key, &p.parent.open)
	}
	var split, shown, open space.Mask
	if p.level > 0 {
		split.And(&p.tiled, &p.refined)
	}
	shown.Cut(&reached, &isResident, &split)
	open.AndNot(&reached, &shown)
	for i := range shown {
		p.flipped[i] = shown[i] ^ p.shown[i]
	}
	if p.level > 0 && open != p.open {
		for _, child := range p.children {
			c.touch(child)
		}
	}
	p.shown, p.open = shown, open
}

// pages yields the pages that the last settle looked at, the coarsest first.
func (c *cut) pages(yield func(*page) bool) {
	for level := int(c.tree.top()); level >= 0; level-- {
		for _, p := range c.stale[level] {
			if !yield(p) {
				return
			}
		}
	}
}

// done forgets what the last settle changed, and prunes the tree.
func (c *cut) done() {
	for p := range c.pages {
		p.stale, p.flipped = false, space.Mask{}
	}
	for level := range c.tree.levels {
		for _, p := range c.stale[level] {
			c.tree.prune(p)
		}
		c.stale[level] = emptied(c.stale[level])
	}
}

func (t *tree) isShown(k Key) bool {
	p, bit := t.find(k)
	return p != nil && p.shown.Has(bit)
}

// shownAt returns the shown chunk among k and its ancestors, if there is one.
func (t *tree) shownAt(k Key) (Key, bool) {
	for ; k.Level <= t.top(); k = k.Parent() {
		switch p, bit := t.find(k); {
		case p == nil:
		case p.shown.Has(bit):
			return k, true
		case p.open.Has(bit):
			return Key{}, false
		}
	}
	return Key{}, false
}

// emptied returns s with no elements, and lets go of what they pointed to.
func emptied[E any](s []E) []E {
	clear(s)
	return s[:0]
}
