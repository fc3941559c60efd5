package lod

// cut decides which chunks are shown. Going down from each top-level chunk within
// a Radius, the first resident chunk is shown, unless its children are asked for
// and cover it whole. So the cut depends only on what is asked for and what is
// resident. Chunks cannot overlap, and a place is covered while any chunk that
// holds it is resident; as a shown chunk is never evicted, it stays covered.
type cut struct {
	stale []*node // top-level chunks at or below which something changed

	// The changes of the last settle.
	shown, hidden []*node
}

// touch notes that n may have to be shown or hidden.
func (c *cut) touch(n *node) {
	for ; !n.stale; n = n.family.parent {
		n.stale = true
		if n.family.parent == nil {
			c.stale = append(c.stale, n)
			return
		}
	}
}

// visibilityChanged notes that a family came within some Radius, or left the last.
func (c *cut) visibilityChanged(f *family) {
	if f.parent != nil {
		c.touch(f.parent)
	} else {
		c.touch(&f.members[0])
	}
}

// residencyChanged notes that n got its content, or lost it.
func (c *cut) residencyChanged(n *node) {
	c.touch(n)
	for ; n != nil && n.covered != (n.resident || n.childrenCover()); n = n.family.parent {
		if n.covered = !n.covered; n.covered {
			n.family.covered++
		} else {
			n.family.covered--
		}
	}
}

func (n *node) childrenCover() bool {
	return n.children != nil && int(n.children.covered) == len(n.children.members)
}

// splits reports whether n gives way to its children.
func (n *node) splits() bool { return n.childrenCover() && n.children.has(needVisible) }

// settle brings the cut up to date. It visits only the paths that were touched,
// and each node once, so that none is both shown and hidden.
func (c *cut) settle() {
	c.shown, c.hidden = emptied(c.shown), emptied(c.hidden)
	for _, root := range c.stale {
		c.visit(root, root.family.has(needVisible))
	}
	c.stale = emptied(c.stale)
}

func (c *cut) visit(n *node, reached bool) {
	if !n.stale && n.reached == reached {
		return
	}
	n.stale, n.reached = false, reached
	shown := reached && n.resident && !n.splits()
	switch {
	case shown && !n.shown:
		c.shown = append(c.shown, n)
	case !shown && n.shown:
		c.hidden = append(c.hidden, n)
	}
	n.shown = shown
	if n.children != nil {
		for i := range n.children.members {
			c.visit(&n.children.members[i], reached && !shown)
		}
	}
}

// shownAtOrAbove returns the shown node among n and its ancestors, or nil. n may be nil.
func shownAtOrAbove(n *node) *node {
	for n != nil && !n.shown {
		n = n.family.parent
	}
	return n
}

// emptied returns s with no elements, and lets go of what they pointed to.
func emptied[E any](s []E) []E {
	clear(s)
	return s[:0]
}
