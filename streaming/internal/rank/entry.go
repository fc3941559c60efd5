package rank

import "github.com/chunkstream/chunkstream/streaming/internal/space"

// Entry is a chunk with its rank. A greater key goes first, and then a lower coordinate.
type Entry struct {
	Key uint64
	Pos space.Coord
}

// Before reports whether e goes before o.
func (e Entry) Before(o Entry) bool {
	return e.Key > o.Key || e.Key == o.Key && e.Pos.Less(o.Pos)
}

// Compare returns 1 if e goes before o, -1 if it goes after, and otherwise 0.
func (e Entry) Compare(o Entry) int {
	switch {
	case e.Before(o):
		return 1
	case e == o:
		return 0
	}
	return -1
}

// Entries is a binary heap with the first entry at index 0. It is written out for
// this one type, since ranking spends much of its time here.
type Entries []Entry

// Init puts the entries in heap order.
func (h Entries) Init() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.siftDown(i, h[i])
	}
}

func (h Entries) siftDown(i int, e Entry) {
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].Before(h[child]) {
			child++
		}
		if !h[child].Before(e) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = e
}

// Push returns the heap with an entry added.
func (h Entries) Push(e Entry) Entries {
	h = append(h, e)
	i := len(h) - 1
	for ; i > 0 && e.Before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = e
	return h
}

// Pop returns the heap without its first entry.
func (h Entries) Pop() Entries {
	last := len(h) - 1
	if last > 0 {
		h[:last].siftDown(0, h[last])
	}
	return h[:last]
}

// keepFirst returns the k first entries, in any order, and the last of them.
func (h Entries) keepFirst(k int) (kept Entries, last Entry) {
	h.Init()
	for rest := h; len(h)-len(rest) < k; {
		last = rest[0]
		rest = rest.Pop()
		h[len(rest)] = last
	}
	return h[:copy(h, h[len(h)-k:])], last
}
