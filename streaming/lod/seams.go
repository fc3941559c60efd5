package lod

import "github.com/chunkstream/chunkstream/streaming"

// Face is one side of a chunk.
type Face uint8

// The faces, named by the direction in which they look.
const (
	NegX Face = iota
	PosX
	NegY
	PosY
	NegZ
	PosZ
)

// Seams says for each [Face] of a shown chunk by how many levels the shown chunk
// across it is coarser. It is 0 where that chunk is as fine or finer, or there is none.
type Seams [6]uint8

// along returns the part of c on the face's axis.
func (f Face) along(c *streaming.Coord) *int32 {
	switch f / 2 {
	case 0:
		return &c.X
	case 1:
		return &c.Y
	}
	return &c.Z
}

// touches reports whether that face of the chunk at c lies in the same face of its parent.
func (f Face) touches(c streaming.Coord) bool { return *f.along(&c)&1 == int32(f&1) }

func (f Face) opposite() Face { return f ^ 1 }

// across returns the node on the other side of a face: that of the same level, or
// its finest ancestor in the tree, or nil. It goes by way of the parents, and so
// looks a key up only at the top level.
func (t *tree) across(n *node, f Face) *node {
	k := n.key()
	p := f.along(&k.Pos)
	to := int64(*p) + 2*int64(f&1) - 1
	if *p = int32(to); int64(*p) != to || !t.inside(k) {
		return nil
	}
	switch parent := n.family.parent; {
	case parent == nil:
		return t.find(k)
	case !f.touches(n.pos):
		return n.family.member(k.Pos)
	default:
		other := t.across(parent, f)
		if other != nil && other.family.level == parent.family.level && other.children != nil {
			return other.children.member(k.Pos)
		}
		return other
	}
}

// seamsOf works out the seams of a shown node.
func (t *tree) seamsOf(n *node) (s Seams) {
	for f := NegX; f <= PosZ; f++ {
		// Across any other face is a sibling, and the parent that they share is not shown.
		if f.touches(n.pos) {
			if other := shownAtOrAbove(t.across(n, f)); other != nil {
				s[f] = other.family.level - n.family.level
			}
		}
	}
	return s
}

// restitch renews the seams after the cut has changed, and appends the chunks that
// stayed shown and whose seams changed.
func (t *tree) restitch(c *cut, changed []Key) []Key {
	for _, n := range c.shown {
		n.seams = t.seamsOf(n)
	}
	for _, nodes := range [2][]*node{c.shown, c.hidden} {
		for _, n := range nodes {
			for f := NegX; f <= PosZ && n.family.level > 0; f++ {
				if other := t.across(n, f); other != nil && other.family.level == n.family.level {
					changed = t.restitchBelow(other, f.opposite(), changed)
				}
			}
		}
	}
	return changed
}

// restitchBelow renews the seams of the shown descendants of n that lie on one of its faces.
func (t *tree) restitchBelow(n *node, f Face, changed []Key) []Key {
	if !n.reached || n.shown || n.children == nil {
		return changed
	}
	for i := range n.children.members {
		switch child := &n.children.members[i]; {
		case !f.touches(child.pos):
		case !child.shown:
			changed = t.restitchBelow(child, f, changed)
		default:
			if seams := t.seamsOf(child); seams != child.seams {
				child.seams = seams
				changed = append(changed, child.key())
			}
		}
	}
	return changed
}
