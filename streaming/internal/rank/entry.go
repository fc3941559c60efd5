package rank

import (
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Entry is a chunk with its rank. A greater key goes first, and then a lower coordinate.
type Entry struct {
	Key uint64
	Pos space.Coord
}

// Before reports whether e goes before o.
func (e Entry) Before(o Entry) bool { return precedes(&e, &o) == 1 }

// precedes returns 1 if e goes before o, and otherwise 0. It is one long subtraction,
// because a heap's comparisons are as good as random, and a branch would guess half wrong.
func precedes(e, o *Entry) int {
	_, borrow := bits.Sub64(uint64(e.Pos.Y)<<32+uint64(e.Pos.Z)+signs, uint64(o.Pos.Y)<<32+uint64(o.Pos.Z)+signs, 0)
	_, borrow = bits.Sub64(uint64(e.Pos.X)+1<<31, uint64(o.Pos.X)+1<<31, borrow)
	_, borrow = bits.Sub64(o.Key, e.Key, borrow)
	return int(borrow)
}

// signs turns two int32 side by side into numbers that sort without their signs.
const signs = 1<<63 + 1<<31

// Entries is a binary heap with the first entry at index 0. It is written out for
// this one type, which makes it about twice as fast.
type Entries []Entry

// Init puts the entries in heap order.
func (h Entries) Init() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		// Here most entries sink only a little, so each stops as soon as it may.
		e, at := h[i], i
		for child := 2*at + 1; child < len(h); child = 2*at + 1 {
			if child+1 < len(h) {
				child += precedes(&h[child+1], &h[child])
			}
			if precedes(&h[child], &e) == 0 {
				break
			}
			h[at], at = h[child], child
		}
		h[at] = e
	}
}

// replaceFirst lets the hole at the top sink to the bottom, and e rise from there. Most entries belong near the bottom.
func (h Entries) replaceFirst(e Entry) {
	i := 0
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) {
			child += precedes(&h[child+1], &h[child])
		}
		h[i], i = h[child], child
	}
	h.siftUp(i, e)
}

func (h Entries) siftUp(i int, e Entry) {
	for ; i > 0 && precedes(&e, &h[(i-1)/2]) == 1; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = e
}

// Push returns the heap with an entry added.
func (h Entries) Push(e Entry) Entries {
	h = append(h, e)
	h.siftUp(len(h)-1, e)
	return h
}

// Pop returns the heap without its first entry.
func (h Entries) Pop() Entries {
	last := len(h) - 1
	if last > 0 {
		h[:last].replaceFirst(h[last])
	}
	return h[:last]
}
