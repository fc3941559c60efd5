package schedule

import "github.com/chunkstream/chunkstream/streaming/internal/container"

// MinShare and MaxShare bound an owner's share, so that the clock of a [Turns] is exact.
const (
	MinShare = 1e-6
	MaxShare = 1e6
)

// Seat is an owner's place in a [Turns]. It lives inside the owner.
type Seat[O any] struct {
	// Owner leads back to what holds the seat. Its holder sets it.
	Owner O
	place int32
}

// Taken reports whether the owner is waiting for turns.
func (s *Seat[O]) Taken() bool { return s.place != 0 }

// Turns shares work among owners in proportion to their shares.
//
// It keeps a clock of its own, on which one unit of work takes an owner 1/share.
// The owner whose next unit would end soonest goes next. So a newcomer waits
// about one round, and time spent away earns no credit. The zero value is empty.
type Turns[O any] struct {
	heap  container.Heap[turn[O]]
	now   uint64 // it wraps
	count uint64
}

type turn[O any] struct {
	end   uint64
	order uint64 // among those that end together, the longest waiting goes first
	seat  *Seat[O]
}

func (t turn[O]) Before(o turn[O]) bool {
	return int64(t.end-o.end) < 0 || t.end == o.end && t.order < o.order
}

func (t turn[O]) Placed(place int) { t.seat.place = int32(place) }

func unitTime(share float64) uint64 { return uint64((1 << 30) / share) }

// Len returns the number of owners that are waiting.
func (t *Turns[O]) Len() int { return t.heap.Len() }

// Join makes an owner wait for turns. One that is waiting already keeps its place.
func (t *Turns[O]) Join(s *Seat[O], share float64) {
	if !s.Taken() {
		t.count++
		t.heap.Push(turn[O]{t.now + unitTime(share), t.count, s})
	}
}

// Leave ends an owner's waiting, if it is waiting.
func (t *Turns[O]) Leave(s *Seat[O]) {
	if s.Taken() {
		t.heap.Remove(int(s.place))
	}
}

// Next returns the owner whose turn it is. There must be one.
func (t *Turns[O]) Next() O { return t.heap.At(1).seat.Owner }

// Charge counts so many units of work for a waiting owner, in its turn or ahead of it.
func (t *Turns[O]) Charge(s *Seat[O], share float64, units int) {
	const mostAhead = 1 << 60 // so that the wrapping clock still compares
	t.now = t.heap.At(1).end
	t.count++
	ahead := t.heap.At(int(s.place)).end - t.now + uint64(units)*unitTime(share)
	t.heap.Replace(int(s.place), turn[O]{t.now + min(ahead, mostAhead), t.count, s})
}

// Trim gives back storage after a burst.
func (t *Turns[O]) Trim() { t.heap.Trim() }
