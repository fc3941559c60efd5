// Package atlas decides what the renderer's textures hold. It makes no GL call.
//
// An [Atlas] mirrors a streamer's slots and gives each mixed chunk a cell. A cell
// holds the chunk's materials and its [Blocks]. A [Table] maps the chunks in view to cells.
package atlas

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Cell is a place in the atlas.
type Cell uint16

// Uniform chunks share two cells, so that the shader treats all chunks alike.
const (
	EmptyCell Cell = iota
	SolidCell
	FirstCell
)

// record is the chunk in one slot. The zero record is an empty chunk, or none.
type record struct {
	pos    streaming.Coord
	mixed  *voxel.Chunk // nil for a uniform chunk
	fill   voxel.Voxel  // the material of a uniform chunk
	cell   Cell         // of a mixed chunk; EmptyCell while it has none
	top    uint8        // the height of a mixed chunk's content, known from its upload
	queued bool         // the slot is in Atlas.queue
}

func (r *record) occupied() bool { return r.mixed != nil || r.fill != 0 }

// Atlas is the book-keeping of cells.
type Atlas struct {
	limit    int
	slots    []record
	free     []Cell
	made     int // cells ever handed out
	expected int // cells to have room for before any is needed
	waiting  int // mixed chunks without a cell
	queue    []int
	changed  bool    // since the last Table.Update
	blocks   *Blocks // an allocation of its own, as cgo demands of what it is lent
}

// New returns an atlas of at most limit cells, which must not pass [MaxCells].
func New(limit int) *Atlas { return &Atlas{limit: limit, changed: true, blocks: new(Blocks)} }

// Put records the chunk in a slot, and keeps it until the slot changes. A nil chunk is empty.
func (a *Atlas) Put(slot int, pos streaming.Coord, chunk *voxel.Chunk) {
	if slot >= len(a.slots) {
		a.slots = append(a.slots, make([]record, slot+1-len(a.slots))...)
	}
	r := &a.slots[slot]
	a.changed = a.changed || r.occupied()
	if r.mixed != nil {
		a.release(r)
		a.waiting--
	}
	*r = record{pos: pos, queued: r.queued}
	if chunk == nil {
		return
	}
	if fill, uniform := chunk.Uniform(); uniform {
		r.fill = fill
	} else {
		r.mixed = chunk
		a.waiting++
		a.acquire(slot)
	}
	a.changed = a.changed || r.occupied()
}

// Drop forgets the chunk in a slot, if it is the one at pos.
func (a *Atlas) Drop(slot int, pos streaming.Coord) {
	if slot < len(a.slots) && a.slots[slot].pos == pos {
		a.Put(slot, pos, nil)
	}
}

// Used returns the number of cells that hold a chunk.
func (a *Atlas) Used() int { return a.made - len(a.free) }

// Total returns the number of cells that the textures must have room for.
func (a *Atlas) Total() int {
	n := max(a.made, a.expected)
	if n == 0 {
		return 0
	}
	page, _ := PageOf(FirstCell + Cell(n) - 1)
	return min(PageEnds[page], a.limit)
}

// BlockCells returns the number of cells that the texture of blocks must have
// room for. It rises halfway through a page, so that no frame grows both.
func (a *Atlas) BlockCells() int {
	for page, end := range PageEnds {
		if middle := (PageStart(page) + end) / 2; middle >= max(a.made, a.expected, PageEnds[0]) {
			return min(middle, a.limit)
		}
	}
	return a.limit
}

// Expect grows the atlas to n cells at once, as far as its limit allows.
func (a *Atlas) Expect(n int) { a.expected = max(a.expected, min(n, a.limit)) }

// Fit gives every mixed chunk in view a cell, taking cells from chunks out of
// view if it must. If they cannot all have one it changes nothing, and returns
// how many are needed.
func (a *Atlas) Fit(view streaming.Box) (needed int, ok bool) {
	if a.waiting == 0 {
		return 0, true
	}
	for i := range a.slots {
		if r := &a.slots[i]; r.mixed != nil && view.Contains(r.pos) {
			needed++
		}
	}
	if needed > a.limit {
		return needed, false
	}
	victim := 0
	for i := range a.slots {
		if r := &a.slots[i]; r.mixed == nil || r.cell != EmptyCell || !view.Contains(r.pos) {
			continue
		}
		for !a.acquire(i) {
			if v := &a.slots[victim]; !view.Contains(v.pos) {
				a.release(v)
			}
			victim++
		}
	}
	return 0, true
}

// Upload is the new content of a cell. It is valid until the next one is yielded.
type Upload struct {
	Cell   Cell
	Voxels []voxel.Voxel
	Blocks *Blocks
}

// Uploads yields, once each, the cells whose content has changed.
func (a *Atlas) Uploads() iter.Seq[Upload] {
	return func(yield func(Upload) bool) {
		for len(a.queue) > 0 {
			slot := a.queue[len(a.queue)-1]
			r := &a.slots[slot]
			a.queue, r.queued = a.queue[:len(a.queue)-1], false
			if r.cell == EmptyCell {
				continue
			}
			voxels := r.mixed.Voxels()
			if voxels == nil {
				// An edit has replaced the chunk's content since its Put, and the next Put is due.
				a.Put(slot, r.pos, r.mixed)
				continue
			}
			r.top = uint8(a.blocks.Build(voxels))
			a.changed = true
			if !yield(Upload{r.cell, voxels, a.blocks}) {
				return
			}
		}
	}
}

// acquire gives a waiting chunk a cell, if there is one.
func (a *Atlas) acquire(slot int) bool {
	r := &a.slots[slot]
	switch n := len(a.free); {
	case n > 0:
		r.cell, a.free = a.free[n-1], a.free[:n-1]
	case a.made < a.limit:
		r.cell = FirstCell + Cell(a.made)
		a.made++
	default:
		return false
	}
	a.waiting--
	if !r.queued {
		r.queued, a.queue = true, append(a.queue, slot)
	}
	return true
}

func (a *Atlas) release(r *record) {
	if r.cell != EmptyCell {
		a.free, r.cell = append(a.free, r.cell), EmptyCell
		a.waiting++
	}
}
