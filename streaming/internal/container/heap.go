package container

// Item is what a [Heap] holds.
type Item[T any] interface {
	// Before reports whether the item leaves the heap sooner than another.
	Before(T) bool
	// Placed tells the item its place, counted from 1, or 0 when it leaves.
	Placed(place int)
}

// Heap is a priority queue whose items know their places, so that any of them
// can be moved or removed. The zero value is empty.
type Heap[T Item[T]] struct{ items []T }

// Len returns the number of items.
func (h *Heap[T]) Len() int { return len(h.items) }

// At returns the item at a place. The first is at 1.
func (h *Heap[T]) At(place int) T { return h.items[place-1] }

// Push adds an item.
func (h *Heap[T]) Push(v T) {
	h.items = append(h.items, v)
	h.Replace(len(h.items), v)
}

// Remove removes and returns the item at a place.
func (h *Heap[T]) Remove(place int) T {
	var zero T
	v, last := h.items[place-1], len(h.items)-1
	moved := h.items[last]
	h.items[last], h.items = zero, h.items[:last]
	if place <= last {
		h.Replace(place, moved)
	}
	v.Placed(0)
	return v
}

// Replace puts v instead of the item at a place, and moves it to where it belongs.
func (h *Heap[T]) Replace(place int, v T) {
	items, i := h.items, place-1
	for ; i > 0 && v.Before(items[(i-1)/2]); i = (i - 1) / 2 {
		items[i] = items[(i-1)/2]
		items[i].Placed(i + 1)
	}
	for child := 2*i + 1; child < len(items); child = 2*i + 1 {
		if child+1 < len(items) && items[child+1].Before(items[child]) {
			child++
		}
		if !items[child].Before(v) {
			break
		}
		items[i] = items[child]
		items[i].Placed(i + 1)
		i = child
	}
	items[i] = v
	v.Placed(i + 1)
}

// Trim gives back storage that is far more than the items need.
func (h *Heap[T]) Trim() { h.items = Trimmed(h.items) }
