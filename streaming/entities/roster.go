package entities

import (
	"math"
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming"
)

// slot numbers a live entity. Unlike its row it does not change, and unlike
// its ID it is short, so updates use it. It is reused once the entity has gone.
type slot int32

const noSlot slot = -1

// never is later than every tick.
const never = math.MaxInt64

// entity is what is known about a live row. Times are ticks.
type entity struct {
	cell   *cell
	recent columns // those of its last change
	older  int64   // the last change to any other column
	row    int32
	inCell int32 // its index in cell.members

	// These two belong to the keeper.
	home   *record // the record that it is saved in; nil if there is none yet
	inHome int32   // its index in home.live

	transient     bool
	id            uint64
	born, arrived int64 // when it got its slot, and when it came to its cell
}

// roster follows the live rows: which entity each is, where it stands, and when its
// columns changed. It keeps the shadow's rows in the same order as the table's.
type roster struct {
	table  table
	shadow shadow
	sent   int // the number of columns that are sent
	now    int64

	slots    []slot // by row of the shadow; noSlot, with an ID of 0, where that holds no entity
	shuffled bool   // rows were dropped since the last align
	unknown  []int  // storage for align's result

	entities []entity // by slot
	changed  []int64  // by slot: the last change to a column that is sent
	stamps   []int64  // by slot and column: the last change, unless the column is recent
	free     []slot
	cells    cells
}

// align moves the shadow's rows to where the table has them now. It calls removed for each entity
// that the table lacks, and forgets it. It returns the rows in use that hold no known entity.
func (r *roster) align(removed func(slot)) []int {
	ids := r.table.ID()
	r.resize(max(len(ids), len(r.slots)))
	was, _ := r.shadow.Keys()
	unknown := r.unknown[:0]
	for row := range was {
		if row < len(ids) && ids[row] == was[row] && ids[row] != 0 {
			continue
		}
		// Each swap puts one entity in its place.
		for was[row] != 0 && (row >= len(ids) || ids[row] != was[row]) {
			if to, ok := r.table.ByID(was[row]); ok && ids[to] == was[row] {
				r.swap(row, to)
			} else {
				removed(r.slots[row])
				r.forget(r.slots[row])
			}
		}
		if row < len(ids) && was[row] == 0 {
			unknown = append(unknown, row)
		}
	}
	r.unknown, r.shuffled = unknown, false
	r.resize(len(ids))

	kept := unknown[:0]
	for _, row := range unknown {
		if r.slots[row] == noSlot && r.shadow.Live(row) { // a later swap may have filled it
			kept = append(kept, row)
		}
	}
	return kept
}

// tidy aligns the shadow again after drop.
func (r *roster) tidy(removed func(slot)) {
	if r.shuffled {
		r.align(removed)
	}
}

func (r *roster) resize(rows int) {
	if rows == len(r.slots) {
		return
	}
	r.shadow.Resize(rows)
	r.slots = r.slots[:min(rows, len(r.slots))]
	for len(r.slots) < rows {
		r.slots = append(r.slots, noSlot)
	}
}

func (r *roster) swap(a, b int) {
	r.shadow.Swap(a, b)
	r.slots[a], r.slots[b] = r.slots[b], r.slots[a]
	for _, row := range [...]int{a, b} {
		if s := r.slots[row]; s != noSlot {
			r.entities[s].row = int32(row)
		}
	}
}

// find returns the slot of a live entity. The shadow must be aligned.
func (r *roster) find(id uint64) (slot, bool) {
	row, ok := r.table.ByID(id)
	if !ok || r.slots[row] == noSlot {
		return noSlot, false
	}
	return r.slots[row], true
}

// admit starts to follow a new row, which stands in a chunk. The other rows must be aligned.
func (r *roster) admit(row int, chunk streaming.Coord) slot {
	s := slot(len(r.entities))
	if last := len(r.free) - 1; last >= 0 {
		s, r.free = r.free[last], r.free[:last]
	} else {
		r.entities = append(r.entities, entity{})
		r.changed = append(r.changed, 0)
		r.stamps = append(r.stamps, make([]int64, r.sent)...)
	}
	id := r.table.ID()[row]
	r.resize(max(row+1, len(r.slots)))
	r.shadow.Take(row, allColumns)
	ids, _ := r.shadow.Keys()
	ids[row], r.slots[row] = id, s
	r.entities[s] = entity{id: id, row: int32(row), born: r.now}
	r.enter(s, chunk)
	return s
}

// forget stops following an entity.
func (r *roster) forget(s slot) {
	r.leave(s)
	e := &r.entities[s]
	ids, _ := r.shadow.Keys()
	ids[e.row], r.slots[e.row] = 0, noSlot
	*e = entity{born: never, arrived: never}
	r.changed[s] = r.now
	r.free = append(r.free, s)
}

// drop forgets an entity, and removes its row from the table.
func (r *roster) drop(s slot) {
	removeID(r.table, r.entities[s].id)
	r.forget(s)
	r.shuffled = true
}

func (r *roster) move(s slot, to streaming.Coord) {
	r.leave(s)
	r.enter(s, to)
}

func (r *roster) enter(s slot, chunk streaming.Coord) {
	c, e := r.cells.obtain(chunk), &r.entities[s]
	e.cell, e.inCell, e.arrived = c, int32(len(c.members)), r.now
	c.members = append(c.members, s)
	c.changed, c.regrouped, r.changed[s] = r.now, r.now, r.now
}

func (r *roster) leave(s slot) {
	c, at := r.entities[s].cell, r.entities[s].inCell
	r.entities[c.remove(at)].inCell = at
	c.changed, c.regrouped = r.now, r.now
	r.cells.release(c)
}

// stamp notes a change to columns that are sent. Most changes are to the same
// columns as the one before, and then the stamps are not touched.
func (r *roster) stamp(s slot, which columns) {
	e := &r.entities[s]
	for old := e.recent &^ which; old != 0; old &= old - 1 {
		r.stamps[int(s)*r.sent+bits.TrailingZeros64(old)] = r.changed[s]
		e.older = r.changed[s]
	}
	e.recent = which
	e.cell.changed, r.changed[s] = r.now, r.now
}

// changedSince returns the columns that have changed after a tick, in which the entity was live.
func (r *roster) changedSince(s slot, since int64) columns {
	if r.changed[s] <= since {
		return 0
	}
	e := &r.entities[s]
	which := e.recent
	if e.older > since {
		for column, at := range r.stamps[int(s)*r.sent:][:r.sent] {
			if at > since {
				which |= 1 << column
			}
		}
	}
	return which
}
