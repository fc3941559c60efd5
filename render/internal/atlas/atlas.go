// Package atlas decides what the renderer's textures hold. It makes no GL call.
//
// An [Atlas] mirrors the slots of a streamer or a pyramid and gives each mixed chunk
// a cell. A cell holds the chunk's materials and its [Blocks]. A [Table] maps the
// chunks in view to cells, and a [Roof] tells what lies underground.
package atlas

import (
	"iter"
	"slices"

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
	place  Place
	mixed  *voxel.Chunk // nil for a uniform chunk
	fill   voxel.Voxel  // the material of a uniform chunk
	cell   Cell         // of a mixed chunk; EmptyCell while it has none
	queued bool         // the slot is in Atlas.queue
}

func (r *record) occupied() bool { return r.mixed != nil || r.fill != 0 }

// summary is what the upload of a cell found.
type summary struct {
	blocks [Rays]blocksID
	top    uint8 // the height of what shows
	ground groundTiles
}

// Atlas is the book-keeping of cells.
type Atlas struct {
	limit    int
	slots    []record
	free     []Cell
	made     int // cells ever handed out
	expected int // cells to have room for before any is needed
	waiting  int // mixed chunks without a cell
	queue    []int
	version  uint64 // rises with each change that a Table must follow

	cells []summary // by Cell
	store Store
	kinds kinds
	rows  Rows
}

// New returns an atlas of at most limit cells, which must not pass [MaxCells].
// It calls kindOf once for each material but 0, from Uploads and Table.Update.
func New(limit int, kindOf func(voxel.Voxel) Kind) *Atlas {
	a := &Atlas{limit: limit, version: 1, cells: make([]summary, FirstCell), store: newStore()}
	a.kinds.ask = kindOf
	a.kinds.forget()
	return a
}

// Put records the chunk in a slot, and keeps it until the slot changes. A nil chunk is empty.
func (a *Atlas) Put(slot int, place Place, chunk *voxel.Chunk) {
	if slot >= len(a.slots) {
		a.slots = append(a.slots, make([]record, slot+1-len(a.slots))...)
	}
	r := &a.slots[slot]
	if r.occupied() {
		a.version++
	}
	if r.mixed != nil {
		a.release(r)
		a.waiting--
	}
	*r = record{place: place, queued: r.queued}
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
	if r.occupied() {
		a.version++
	}
}

// Drop forgets the chunk in a slot, if it is the one at that place.
func (a *Atlas) Drop(slot int, place Place) {
	if slot < len(a.slots) && a.slots[slot].place == place {
		a.Put(slot, place, nil)
	}
}

// Refresh forgets the materials' kinds, and has every cell uploaded again.
func (a *Atlas) Refresh() {
	a.kinds.forget()
	a.version++
	for slot := range a.slots {
		if a.slots[slot].cell != EmptyCell {
			a.enqueue(slot)
		}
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
	i, _ := slices.BinarySearch(sizes[:], n)
	return min(sizes[i], a.limit)
}

// Blocks returns the blocks of all the cells, laid out for the uploads so far.
func (a *Atlas) Blocks() *Store {
	if a.store.layOut(a.blockCells()) {
		a.version++
	}
	return &a.store
}

// blockCells returns the number of cells that the buffer of blocks must have
// room for. It rises halfway between two sizes of the pages, so that no frame grows both.
func (a *Atlas) blockCells() int {
	for i, size := range sizes[1:] {
		if middle := (sizes[i] + size) / 2; middle >= max(a.made, a.expected) {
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
func (a *Atlas) Fit(view *View) (needed int, ok bool) {
	if a.waiting == 0 {
		return 0, true
	}
	for i := range a.slots {
		if r := &a.slots[i]; r.mixed != nil && view.contains(r.place) {
			needed++
		}
	}
	if needed > a.limit {
		return needed, false
	}
	victim := 0
	for i := range a.slots {
		if r := &a.slots[i]; r.mixed == nil || r.cell != EmptyCell || !view.contains(r.place) {
			continue
		}
		for !a.acquire(i) {
			if v := &a.slots[victim]; !view.contains(v.place) {
				a.release(v)
			}
			victim++
		}
	}
	return 0, true
}

// Uploads yields, once each, the cells whose content has changed, with their
// voxels. It builds their blocks on the way.
func (a *Atlas) Uploads() iter.Seq2[Cell, []voxel.Voxel] {
	return func(yield func(Cell, []voxel.Voxel) bool) {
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
				a.Put(slot, r.place, r.mixed)
				continue
			}
			a.build(r.cell, voxels)
			a.version++
			if !yield(r.cell, voxels) {
				return
			}
		}
	}
}

// build makes a cell's blocks for each ray. A chunk of air and opaque voxels
// needs only one set; only one with glass, small shapes or liquid takes spare ones.
func (a *Atlas) build(cell Cell, voxels []voxel.Voxel) {
	a.clearCell(cell)
	s, present := &a.cells[cell], a.kinds.in(voxels)
	blocksFor := func(ray Ray, id blocksID) (top int) {
		s.blocks[ray] = id
		a.rows.mark(voxels, &a.kinds, present, stops[ray])
		return a.store.write(id).Build(&a.rows)
	}
	s.top = uint8(blocksFor(Sight, blocksID(cell)))
	if present&Opaque != 0 {
		if s.blocks[Shadow] = s.blocks[Sight]; present&(Liquid|Partial) != 0 {
			blocksFor(Shadow, a.store.takeSpare())
		}
		s.ground.measure(&a.rows) // the rows are now those of the opaque voxels
	}
	switch {
	case present&Liquid == 0:
		s.blocks[Dive] = blocksID(SolidCell)
	case present != Liquid:
		blocksFor(Dive, a.store.takeSpare())
	}
}

func (a *Atlas) clearCell(cell Cell) {
	for _, id := range a.cells[cell].blocks {
		a.store.giveBack(id)
	}
	a.cells[cell] = summary{}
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
		a.cells = append(a.cells, summary{})
	default:
		return false
	}
	a.waiting--
	a.enqueue(slot)
	return true
}

func (a *Atlas) enqueue(slot int) {
	if r := &a.slots[slot]; !r.queued {
		r.queued, a.queue = true, append(a.queue, slot)
	}
}

func (a *Atlas) release(r *record) {
	if r.cell != EmptyCell {
		a.clearCell(r.cell)
		a.free, r.cell = append(a.free, r.cell), EmptyCell
		a.waiting++
	}
}
