package streaming

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// LoadQueue hands out chunks by falling priority, and equal ones by rising
// coordinate. It is for programs that schedule loads themselves; a [Streamer]
// needs none. The zero value is empty. It is not safe for concurrent use.
type LoadQueue struct{ heap rank.Entries }

// Enqueue adds a chunk, even if it is queued already. NaN ranks below every number.
func (q *LoadQueue) Enqueue(c Coord, priority float32) {
	q.heap = q.heap.Push(rank.Entry{Key: priorityKey(priority), Pos: space.Coord(c)})
}

// Dequeue removes and returns the first chunk, or false if the queue is empty.
func (q *LoadQueue) Dequeue() (Coord, bool) {
	if len(q.heap) == 0 {
		return Coord{}, false
	}
	c := Coord(q.heap[0].Pos)
	q.heap = q.heap.Pop()
	return c, true
}

// PeekPriority returns the first chunk's priority, or false if the queue is empty.
func (q *LoadQueue) PeekPriority() (float32, bool) {
	if len(q.heap) == 0 {
		return 0, false
	}
	key := uint32(q.heap[0].Key)
	return math.Float32frombits(key ^ (uint32(int32(^key)>>31) | 1<<31)), true
}

// Len returns the number of queued chunks.
func (q *LoadQueue) Len() int { return len(q.heap) }

// IsEmpty reports whether no chunk is queued.
func (q *LoadQueue) IsEmpty() bool { return len(q.heap) == 0 }

// Rebuild gives every queued chunk a new priority, in linear time and without allocating.
func (q *LoadQueue) Rebuild(priority func(Coord) float32) {
	for i := range q.heap {
		q.heap[i].Key = priorityKey(priority(Coord(q.heap[i].Pos)))
	}
	q.heap.Init()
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
