package lod

import (
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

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

// across returns the chunk of the same level on the other side of a face, if the grid has one.
func (t *tree) across(k Key, f Face) (Key, bool) {
	p := f.along(&k.Pos)
	to := int64(*p) + 2*int64(f&1) - 1
	*p = int32(to)
	return k, int64(*p) == to && t.inside(k)
}

// seamsOf works out the seams of a shown chunk.
func (t *tree) seamsOf(k Key) (s Seams) {
	for f := NegX; f <= PosZ; f++ {
		// Across any other face is a sibling, and the parent that they share is not shown.
		if other, ok := t.across(k, f); ok && f.touches(k.Pos) {
			if other, ok = t.shownAt(other.Parent()); ok {
				s[f] = other.Level - k.Level
			}
		}
	}
	return s
}

func (t *tree) stayedShown(k Key) bool {
	p, bit := t.find(k)
	return p != nil && p.shown.Has(bit) && !p.flipped.Has(bit)
}

// restitch appends the chunks that stayed shown and whose seams the cut has just changed.
// Those are the ones that touch a coarser chunk that it has shown or hidden.
func (t *tree) restitch(c *cut, changed []Key) []Key {
	for p := range c.pages {
		if p.level == 0 || p.flipped.Empty() || !t.finerShownAround(p) {
			continue
		}
		for bit := range p.flipped.All() {
			for f := NegX; f <= PosZ; f++ {
				if other, ok := t.across(t.keyOf(p, bit), f); ok {
					changed = t.restitchBelow(other, f.opposite(), changed)
				}
			}
		}
	}
	return unique(changed)
}

// finerShownAround reports whether a finer chunk may have stayed shown beside a chunk of a
// page. It spares a teleport from looking around every chunk that it hides.
func (t *tree) finerShownAround(p *page) bool {
	for f := NegX; f <= PosZ; f++ {
		key := streaming.Coord(p.key)
		*f.along(&key) += 2*int32(f&1) - 1
		if t.levels[p.level].pages.Find(space.Key(key)).hasFinerThatStayed() {
			return true
		}
	}
	return p.hasFinerThatStayed()
}

func (p *page) hasFinerThatStayed() bool {
	return p != nil && !p.open.Empty() && slices.ContainsFunc(p.children[:], func(child *page) bool {
		if child == nil {
			return false
		}
		var stayed space.Mask
		stayed.AndNot(&child.shown, &child.flipped)
		return !stayed.Empty() || child.hasFinerThatStayed()
	})
}

// restitchBelow appends the descendants of k that lie on one of its faces and stayed shown.
func (t *tree) restitchBelow(k Key, f Face, changed []Key) []Key {
	p, bit := t.find(k)
	if p == nil || !p.open.Has(bit) || p.children == [8]*page{} {
		return changed
	}
	for child := range childrenIn(k, 0xff) {
		switch {
		case !f.touches(child.Pos) || !t.inside(child):
		case t.stayedShown(child):
			changed = append(changed, child)
		default:
			changed = t.restitchBelow(child, f, changed)
		}
	}
	return changed
}
