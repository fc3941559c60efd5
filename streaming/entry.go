package streaming

// entry is a chunk with its rank in a queue. A greater key goes first.
type entry struct {
	key uint64
	pos Coord
}

func (e entry) before(o entry) bool {
	return e.key > o.key || e.key == o.key && e.pos.less(o.pos)
}

// heapify, siftDown and popEntry keep a binary heap with the first entry on top.
func heapify(h []entry) {
	for i := len(h)/2 - 1; i >= 0; i-- {
		siftDown(h, i, h[i])
	}
}

func siftDown(h []entry, i int, e entry) {
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(e) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = e
}

func popEntry(h []entry) []entry {
	last := len(h) - 1
	if last > 0 {
		siftDown(h[:last], 0, h[last])
	}
	return h[:last]
}

// keepFirst moves the k first entries of h to its end, and returns them and the last of them.
func keepFirst(h []entry, k int) (kept []entry, last entry) {
	heapify(h)
	for rest := h; len(h)-len(rest) < k; {
		last = rest[0]
		rest = popEntry(rest)
		h[len(rest)] = last
	}
	return h[len(h)-k:], last
}
