// Package atlas decides what the renderer's textures hold. It makes no GL call.
//
// An [Atlas] mirrors the slots of a streamer or a pyramid and gives each mixed chunk
// a cell. A cell has the chunk's materials in one [Heap] and its [Blocks] in another.
// A [Table] maps the chunks in view to those, and a [Roof] tells what lies underground.
package atlas

import "github.com/chunkstream/chunkstream/world/voxel"

// MaxCells is the most chunks that an atlas can hold.
const MaxCells = 16000

// cellID is a place in the atlas, counted from 1.
type cellID uint16

const noCell cellID = 0

// record is the chunk in one slot. The zero record is an empty chunk, or none.
type record struct {
	place  Place
	mixed  *voxel.Chunk // nil for a uniform chunk
	fill   voxel.Voxel  // the material of a uniform chunk
	cell   cellID       // of a mixed chunk; noCell while it has none
	queued bool         // the slot is in Atlas.queue
}

func (r *record) occupied() bool { return r.mixed != nil || r.fill != 0 }

// Atlas is the book-keeping of cells.
type Atlas struct {
	limit   int
	slots   []record
	cells   []content // by cellID
	free    []cellID
	waiting int // mixed chunks without a cell
	queue   []int
	version uint64 // rises with each change that a Table must follow
	*builder
}

// New returns an atlas of at most limit cells, which must not pass [MaxCells].
// It calls describe once for each material but 0, from Build and Table.Update.
func New(limit int, describe func(voxel.Voxel) (Kind, Look)) *Atlas {
	return &Atlas{limit: limit, version: 1, cells: make([]content, 1), builder: newBuilder(describe)}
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

// Refresh forgets the materials' kinds, and has every cell built again.
func (a *Atlas) Refresh() {
	a.kinds.forget()
	a.version++
	for slot := range a.slots {
		if a.slots[slot].cell != noCell {
			a.enqueue(slot)
		}
	}
}

// Used returns the number of cells that hold a chunk.
func (a *Atlas) Used() int { return a.made() - len(a.free) }

// Total returns the number of cells that the atlas has grown to. A cell takes room in the heaps only while it is used.
func (a *Atlas) Total() int {
	const step = 256
	return min((a.made()+step-1)/step*step, a.limit)
}

// made returns the most cells that have held a chunk at one time.
func (a *Atlas) made() int { return len(a.cells) - 1 }

// Blocks returns the heap of the cells' blocks.
func (a *Atlas) Blocks() *Heap { return &a.blocks }

// Materials returns the heap of the materials' looks and the cells' bricks.
func (a *Atlas) Materials() *Heap { return &a.materials }

// Evict takes every chunk's cell and empties the heaps. After the next Fit
// and Build they hold the chunks in view alone, with no room unused.
func (a *Atlas) Evict() {
	for i := range a.slots {
		a.release(&a.slots[i])
	}
	a.blocks.empty()
	a.materials.empty()
	a.version++
}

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
		if r := &a.slots[i]; r.mixed == nil || r.cell != noCell || !view.contains(r.place) {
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

// Build brings the heaps up to date, and returns the number of cells that it had to make anew.
func (a *Atlas) Build() (built int) {
	for len(a.queue) > 0 {
		slot := a.queue[len(a.queue)-1]
		r := &a.slots[slot]
		a.queue, r.queued = a.queue[:len(a.queue)-1], false
		if r.cell == noCell {
			continue
		}
		if _, uniform := r.mixed.Uniform(); uniform {
			// An edit has replaced the chunk's content since its Put, and the next Put is due.
			a.Put(slot, r.place, r.mixed)
			continue
		}
		a.clear(&a.cells[r.cell])
		a.cells[r.cell] = a.build(r.mixed)
		a.version++
		built++
	}
	return built
}

// acquire gives a waiting chunk a cell, if there is one.
func (a *Atlas) acquire(slot int) bool {
	r := &a.slots[slot]
	switch n := len(a.free); {
	case n > 0:
		r.cell, a.free = a.free[n-1], a.free[:n-1]
	case a.made() < a.limit:
		r.cell, a.cells = cellID(len(a.cells)), append(a.cells, content{})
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
	if r.cell != noCell {
		a.clear(&a.cells[r.cell])
		a.free, r.cell = append(a.free, r.cell), noCell
		a.waiting++
	}
}
