package streaming

import "math"

// LoadQueue hands out chunks by falling priority, and equal ones by rising
// coordinate. It is for programs that schedule loads themselves; a [Streamer]
// needs none. The zero value is empty. It is not safe for concurrent use.
type LoadQueue struct{ heap []entry }

// Enqueue adds a chunk, even if it is queued already. NaN ranks below every number.
func (q *LoadQueue) Enqueue(c Coord, priority float32) {
	e := entry{priorityKey(priority), c}
	q.heap = append(q.heap, e)
	i := len(q.heap) - 1
	for ; i > 0 && e.before(q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = e
}

// Dequeue removes and returns the first chunk, or false if the queue is empty.
func (q *LoadQueue) Dequeue() (Coord, bool) {
	if len(q.heap) == 0 {
		return Coord{}, false
	}
	c := q.heap[0].pos
	q.heap = popEntry(q.heap)
	return c, true
}

// PeekPriority returns the first chunk's priority, or false if the queue is empty.
func (q *LoadQueue) PeekPriority() (float32, bool) {
	if len(q.heap) == 0 {
		return 0, false
	}
	key := uint32(q.heap[0].key)
	return math.Float32frombits(key ^ (uint32(int32(^key)>>31) | 1<<31)), true
}

// Len returns the number of queued chunks.
func (q *LoadQueue) Len() int { return len(q.heap) }

// IsEmpty reports whether no chunk is queued.
func (q *LoadQueue) IsEmpty() bool { return len(q.heap) == 0 }

// Rebuild gives every queued chunk a new priority, in linear time and without allocating.
func (q *LoadQueue) Rebuild(priority func(Coord) float32) {
	for i := range q.heap {
		q.heap[i].key = priorityKey(priority(q.heap[i].pos))
	}
	heapify(q.heap)
}

// priorityKey maps a float to an integer of the same order.
func priorityKey(p float32) uint64 {
	switch {
	case math.IsNaN(float64(p)):
		return 0
	case p == 0: // of either sign
		return 1 << 31
	}
	b := math.Float32bits(p)
	return uint64(b ^ (uint32(int32(b)>>31) | 1<<31))
}
