// Package container holds the queues that the core's parts share. Each reuses
// its storage, and gives it back through Trim once a burst has passed.
package container

// FIFO is a first-in, first-out queue. The zero value is empty.
type FIFO[T any] struct {
	items []T
	head  int
}

// Len returns the number of items.
func (q *FIFO[T]) Len() int { return len(q.items) - q.head }

// Push adds an item at the back.
func (q *FIFO[T]) Push(v T) {
	if len(q.items) == cap(q.items) && 2*q.head >= len(q.items) {
		n := copy(q.items, q.items[q.head:])
		clear(q.items[n:])
		q.items, q.head = q.items[:n], 0
	}
	q.items = append(q.items, v)
}

// Front returns the oldest item. The pointer is valid until the next Push or Pop.
func (q *FIFO[T]) Front() *T { return &q.items[q.head] }

// Items returns the items, the oldest first. The slice is valid until the next Push or Pop.
func (q *FIFO[T]) Items() []T { return q.items[q.head:] }

// Pop removes and returns the oldest item.
func (q *FIFO[T]) Pop() T {
	var zero T
	v := q.items[q.head]
	q.items[q.head] = zero
	if q.head++; q.head == len(q.items) {
		q.items, q.head = q.items[:0], 0
	}
	return v
}

// Trim gives back storage that is far more than the items need.
func (q *FIFO[T]) Trim() {
	if oversized(q.Len(), cap(q.items)) {
		q.items, q.head = append([]T(nil), q.items[q.head:]...), 0
	}
}

// Trimmed returns s, or a copy of it if its storage is far more than it needs.
func Trimmed[T any](s []T) []T {
	if oversized(len(s), cap(s)) {
		return append([]T(nil), s...)
	}
	return s
}

func oversized(used, capacity int) bool { return capacity > 4096 && capacity > 16*used }
