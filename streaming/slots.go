package streaming

import "fmt"

// Slots is a policy for where resident chunks go. Slots are numbered from 0.
// Under every policy a chunk is evicted only for one of a more urgent [Class].
type Slots struct {
	kind    slotKind
	n       int
	x, y, z int
}

type slotKind uint8

const (
	unboundedSlots slotKind = iota + 1
	lruSlots
	modularSlots
)

// Unbounded keeps every wanted or active chunk, and up to cache more: those
// that were wanted last. It reuses free slots before it takes a higher number.
func Unbounded(cache int) Slots { return Slots{kind: unboundedSlots, n: cache} }

// LRU has n slots. A chunk takes a free one, or else that of the least urgent
// chunk, the longest unwanted first. It suits many loaders and prediction.
func LRU(n int) Slots { return Slots{kind: lruSlots, n: n} }

// Modular has x·y·z slots, and gives chunk c the slot
//
//	(c.X mod x) + x·((c.Y mod y) + y·(c.Z mod z))
//
// with a floored mod. It suits one viewer; make each side at least
// 2·Radius + 1, and 1 on an axis that is not divided.
func Modular(x, y, z int) Slots { return Slots{kind: modularSlots, x: x, y: y, z: z} }

// slotTable says which slots are taken.
type slotTable struct {
	Slots
	// Unbounded and LRU: slots below next are taken unless listed as free.
	next int32
	free []int32
	// Modular: the row, plus one, that holds each slot and that is loading for it.
	holder, loading []int32
}

func newSlotTable(s Slots) (slotTable, error) {
	t := slotTable{Slots: s}
	switch s.kind {
	case unboundedSlots:
		if s.n < 0 {
			return t, fmt.Errorf("%w: Unbounded(%d) needs a cache of 0 or more", ErrInvalid, s.n)
		}
	case lruSlots:
		if s.n < 1 {
			return t, fmt.Errorf("%w: LRU(%d) needs at least one slot", ErrInvalid, s.n)
		}
	case modularSlots:
		if s.x < 1 || s.y < 1 || s.z < 1 {
			return t, fmt.Errorf("%w: Modular(%d, %d, %d) needs each side to be at least 1", ErrInvalid, s.x, s.y, s.z)
		}
		if float64(s.x)*float64(s.y)*float64(s.z) > MaxRegionChunks {
			return t, fmt.Errorf("%w: Modular(%d, %d, %d) has more than %d slots", ErrLimit, s.x, s.y, s.z, MaxRegionChunks)
		}
		t.n = s.x * s.y * s.z
		t.holder, t.loading = make([]int32, t.n), make([]int32, t.n)
	}
	return t, nil
}

func (t *slotTable) modular(c Coord) int32 {
	mod := func(v int32, n int) int { return (int(v)%n + n) % n }
	return int32(mod(c.X, t.x) + t.x*(mod(c.Y, t.y)+t.y*mod(c.Z, t.z)))
}

// take gives a row a slot, which must be free.
func (t *slotTable) take(c Coord, row int) int32 {
	if t.kind == modularSlots {
		slot := t.modular(c)
		t.holder[slot] = int32(row) + 1
		return slot
	}
	if n := len(t.free) - 1; n >= 0 {
		slot := t.free[n]
		t.free = t.free[:n]
		return slot
	}
	t.next++
	return t.next - 1
}

func (t *slotTable) give(slot int32) {
	if t.kind == modularSlots {
		t.holder[slot] = 0
	} else {
		t.free = append(t.free, slot)
	}
}
