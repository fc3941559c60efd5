package lod

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
)

// need is how much a loader asks for a family. The box for one need lies within those for the later ones.
type need int

const (
	needNear    need = iota // the ground underfoot, and all that must be there to show it
	needVisible             // within the Radius
	needPreload             // within the PreloadRadius, if that adds anything to the Radius
	needKept                // within the UnloadRadius
	needs
)

// node is one chunk of the tree.
type node struct {
	family   *family
	children *family // nil while no child is kept or resident
	pos      streaming.Coord
	slot     int32 // of a resident chunk
	resident bool

	// Owned by the cut.
	covered bool // it is resident, or all of its children are covered
	reached bool // no ancestor is shown, and its root is within a Radius
	shown   bool
	stale   bool // something changed at or below it since the cut was settled
	seams   Seams

	// Owned by loads.
	loading bool // a load is under way
	waiting bool // it is to be loaded again, and no plan need list it
	failed  bool // its last load failed
	behind  bool // it is resident, and is being loaded again to take in an edit

	// Owned by folds.
	owed   uint8 // a bit for each octant whose edits its content, or the load under way, may lack
	listed bool  // it is in the queue for folding
	edited bool  // its content changed, and the sink has yet to hear
}

func (n *node) key() Key { return Key{n.family.level, n.pos} }

// queued reports whether the chunk has no content and nothing is under way to get it.
func (n *node) queued() bool { return !n.resident && !n.loading && !n.waiting }

// family is the children of one parent that lie within the grid's bounds. They can
// only replace the parent together, so loaders ask for whole families. At the top
// level, where there are no parents, each chunk is a family of its own.
type family struct {
	parent  *node // nil at the top level
	members []node
	level   uint8           // of the members
	pos     streaming.Coord // the parent's, or at the top level the one member's
	asked   [needs]int32    // how many loaders have each need for it
	covered int8            // how many members are covered
	leaving bool            // it is in the queue for eviction
}

func (f *family) has(n need) bool { return f.asked[n] > 0 }

// wanted reports whether some loader asks for the family to be loaded.
func (f *family) wanted() bool { return f.has(needVisible) || f.has(needPreload) }

// tree holds every family that is kept or has content, and all of their ancestors.
type tree struct {
	levels []treeLevel
}

type treeLevel struct {
	bounds   streaming.Box // only 0 on an axis that is not divided
	families map[streaming.Coord]*family
}

func newTree(grids []streaming.Grid) *tree {
	t := &tree{levels: make([]treeLevel, len(grids))}
	for level, g := range grids {
		t.levels[level] = treeLevel{boundsOf(g), map[streaming.Coord]*family{}}
	}
	return t
}

func (t *tree) top() uint8 { return uint8(len(t.levels) - 1) }

// inside reports whether k is a chunk of the pyramid's grid.
func (t *tree) inside(k Key) bool {
	return k.Level <= t.top() && t.levels[k.Level].bounds.Contains(k.Pos)
}

// find returns the node of a key, or nil.
func (t *tree) find(k Key) *node {
	if k.Level > t.top() {
		return nil
	}
	pos := k.Pos
	if k.Level < t.top() {
		pos = k.Parent().Pos
	}
	return t.levels[k.Level].families[pos].member(k.Pos)
}

// member returns the node at pos, or nil. The family may be nil, and pos must be in its parent.
func (f *family) member(pos streaming.Coord) *node {
	if f == nil {
		return nil
	}
	if len(f.members) == 8 {
		return &f.members[pos.X&1|pos.Y&1<<1|pos.Z&1<<2]
	}
	for i := range f.members {
		if f.members[i].pos == pos {
			return &f.members[i]
		}
	}
	return nil
}

// nearest returns the node of k or of its finest ancestor that has one, or nil.
func (t *tree) nearest(k Key) *node {
	for ; k.Level <= t.top(); k = k.Parent() {
		if n := t.find(k); n != nil {
			return n
		}
	}
	return nil
}

// familiesOf returns the positions of the families that hold a box of chunks.
func (t *tree) familiesOf(level uint8, chunks streaming.Box) streaming.Box {
	if chunks.Empty() {
		return noBox
	}
	if level == t.top() {
		return chunks
	}
	return coarsen(chunks, 1)
}

// membersOf returns the chunks of a box of families.
func (t *tree) membersOf(level uint8, families streaming.Box) streaming.Box {
	if families.Empty() || level == t.top() {
		return families
	}
	lo, hi := families.Min, families.Max
	return t.levels[level].bounds.Intersect(streaming.Box{
		Min: streaming.Coord{X: 2 * lo.X, Y: 2 * lo.Y, Z: 2 * lo.Z},
		Max: streaming.Coord{X: 2*hi.X + 1, Y: 2*hi.Y + 1, Z: 2*hi.Z + 1},
	})
}

// obtain returns a family, and makes it if need be. Its parent must be in the tree.
func (t *tree) obtain(level uint8, pos streaming.Coord) *family {
	f := t.levels[level].families[pos]
	if f != nil {
		return f
	}
	chunks := t.membersOf(level, streaming.Box{Min: pos, Max: pos})
	f = &family{level: level, pos: pos, members: make([]node, 0, spaceBox(chunks).Count())}
	for c := range chunks.All() {
		f.members = append(f.members, node{family: f, pos: c})
	}
	if level < t.top() {
		f.parent = t.find(Key{level + 1, pos})
		f.parent.children = f
	}
	t.levels[level].families[pos] = f
	return f
}

// prune removes a family that is not kept and holds nothing, and then such ancestors.
func (t *tree) prune(f *family) {
	for !f.has(needKept) && t.levels[f.level].families[f.pos] == f {
		for i := range f.members {
			if n := &f.members[i]; n.resident || n.loading || n.waiting || n.children != nil {
				return
			}
		}
		delete(t.levels[f.level].families, f.pos)
		if f.parent == nil {
			return
		}
		f.parent.children = nil
		f = f.parent.family
	}
}

// familiesIn yields the families whose positions are in a box of any size.
func (t *tree) familiesIn(level uint8, box streaming.Box) iter.Seq[*family] {
	families := t.levels[level].families
	side := func(lo, hi int32) float64 { return float64(hi) - float64(lo) + 1 }
	return func(yield func(*family) bool) {
		if side(box.Min.X, box.Max.X)*side(box.Min.Y, box.Max.Y)*side(box.Min.Z, box.Max.Z) > float64(len(families)) {
			for pos, f := range families {
				if box.Contains(pos) && !yield(f) {
					return
				}
			}
			return
		}
		for pos := range box.All() {
			if f := families[pos]; f != nil && !yield(f) {
				return
			}
		}
	}
}
