package lod

import (
	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// need is how much a loader asks for a chunk. The zone for one need lies within those for the later ones.
type need int

const (
	needNear    need = iota // the ground underfoot, and all that must be there to show it
	needVisible             // within the Radius
	needPreload             // within the PreloadRadius, if that adds anything to the Radius
	needKept                // within the UnloadRadius
	needs
)

// page is what a pyramid knows of 512 chunks of one level, beside what its engine knows.
type page struct {
	key      space.Key
	level    uint8
	changed  bool                  // listed by the classes
	stale    bool                  // listed by the cut
	record   *resident.Page        // as last found; it may since have been reused
	parent   *page                 // nil at the top level
	fresh    container.Link[*page] // while it may have chunks that are wanted and have not been tried
	children [8]*page

	// Owned by the classes: how many loaders have each need for each chunk, siblings aside.
	visible, kept bitpage.Counter
	rare          *rareCounts // nil while nobody has those needs here

	// Owned by the cut.
	tiled   space.Mask // all of their children are resident, or tiled in turn
	refined space.Mask // their children are asked for
	open    space.Mask // within the horizon, and neither they nor an ancestor is shown
	shown   space.Mask
	flipped space.Mask // shown or hidden by the settling that is under way
}

type rareCounts struct{ near, preload bitpage.Counter }

// tree holds every page that is asked for or has content, and all of their ancestors.
type tree struct {
	shape  *space.Shape
	levels []treeLevel
}

type treeLevel struct {
	bounds space.Box // only 0 on an axis that is not divided
	chunks *resident.Chunks
	pages  space.Pages[page]
}

func (t *tree) top() uint8 { return uint8(len(t.levels) - 1) }

// inside reports whether k is a chunk of the pyramid's grid.
func (t *tree) inside(k Key) bool {
	return k.Level <= t.top() && t.levels[k.Level].bounds.Contains(space.Coord(k.Pos))
}

// find returns a chunk's page, which may be nil, and its bit.
func (t *tree) find(k Key) (*page, int) {
	if k.Level > t.top() {
		return nil, 0
	}
	return t.levels[k.Level].pages.Find(t.shape.Key(space.Coord(k.Pos))), t.shape.Bit(space.Coord(k.Pos))
}

// chunk returns a chunk as the engine has it, which may not be Known.
func (t *tree) chunk(k Key) (c resident.Chunk) {
	if k.Level > t.top() {
		return c
	}
	return t.levels[k.Level].chunks.At(space.Coord(k.Pos))
}

func (t *tree) keyOf(p *page, bit int) Key {
	return Key{p.level, streaming.Coord(t.shape.Coord(p.key, bit))}
}

// record returns the engine's page for the same chunks, or nil.
func (t *tree) record(p *page) *resident.Page {
	if !p.record.Is(p.key) {
		p.record = t.levels[p.level].chunks.Find(p.key)
	}
	return p.record
}

func octantOf(key space.Key) int32 { return key.X&1 | key.Y&1<<1 | key.Z&1<<2 }

// obtain returns a page, and makes it and its ancestors if need be.
func (t *tree) obtain(level uint8, key space.Key) *page {
	p := t.levels[level].pages.Obtain(key)
	if p.fresh.Value == nil {
		p.key, p.level, p.fresh.Value = key, level, p
		if level < t.top() {
			p.parent = t.obtain(level+1, space.Key(space.Coord(key).Coarser(1)))
			p.parent.children[octantOf(key)] = p
		}
	}
	return p
}

// prune removes a page that is not kept and holds nothing, and then such ancestors.
func (t *tree) prune(p *page) {
	for p != nil && p.fresh.Value != nil && p.kept.Any.Empty() && p.children == [8]*page{} {
		if r := t.record(p); r != nil && !r.Resident().Empty() {
			return
		}
		parent := p.parent
		if parent != nil {
			parent.children[octantOf(p.key)] = nil
		}
		t.levels[p.level].pages.Release(p.key)
		*p = page{}
		p = parent
	}
}

// Children can only replace their parent together, so loaders ask for whole families. At the
// top level, where there are no parents, each chunk is a family of its own.

// familiesOf returns the positions of the families that hold a box of chunks.
func (t *tree) familiesOf(level uint8, chunks space.Box) space.Box {
	if level == t.top() {
		return chunks
	}
	return chunks.Coarser(1)
}

// membersOf returns the chunks of a box of families.
func (t *tree) membersOf(level uint8, families space.Box) space.Box {
	if families.Empty() || level == t.top() {
		return families
	}
	return families.Finer().Intersect(t.levels[level].bounds)
}

// widened returns a zone with the siblings of its chunks.
func (t *tree) widened(level uint8, z space.Zone) space.Zone {
	if level == t.top() {
		return z
	}
	return z.Widened(t.membersOf(level, t.familiesOf(level, z.Box)))
}

// withSiblings returns some chunks of a page with their siblings, for which it may use spare.
func (t *tree) withSiblings(p *page, m, spare *space.Mask) *space.Mask {
	if p.parent == nil {
		return m
	}
	wide := *m
	t.shape.Widen(&wide)
	t.shape.Within(p.key, t.levels[p.level].bounds, spare)
	spare.And(spare, &wide)
	return spare
}
