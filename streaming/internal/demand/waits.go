package demand

import (
	"iter"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
)

// wait is the part of a loader's want that [Waits] keeps.
type wait struct {
	link, inOrder container.Link[*Want]
	tick          int64
	start         time.Time // zero if nobody was timing waits
}

// WaitingSince returns the tick, and the time, at which a loader's wait began.
func (w *Want) WaitingSince() (tick int64, start time.Time) { return w.wait.tick, w.wait.start }

// Waits lists the loaders that may be missing a chunk within their Radius. A tick
// looks at only a few of them, in rotation. The zero value lists none.
type Waits struct {
	list      container.List[*Want] // in rotation
	inOrder   container.List[*Want] // the longest wait first
	len       int
	unchecked int // those that have not been looked at since a chunk last arrived
}

// Has reports whether a loader is listed.
func (s *Waits) Has(w *Want) bool { return w.wait.link.Listed() }

// Begin lists a loader that is not listed.
func (s *Waits) Begin(w *Want, tick int64, start time.Time) {
	w.wait.link.Value, w.wait.tick, w.wait.start = w, tick, start
	w.wait.inOrder.Value = w
	s.list.Push(&w.wait.link)
	s.inOrder.Push(&w.wait.inOrder)
	s.len++
}

// End takes a loader off the list, if it is on it.
func (s *Waits) End(w *Want) {
	if s.Has(w) {
		s.list.Remove(&w.wait.link)
		s.inOrder.Remove(&w.wait.inOrder)
		s.len--
		s.unchecked = min(s.unchecked, s.len)
	}
}

// Doubt says that any of the listed loaders may have become ready.
func (s *Waits) Doubt() { s.unchecked = s.len }

// Doubtful reports whether Next has a loader to give.
func (s *Waits) Doubtful() bool { return s.unchecked > 0 }

// Next returns a loader to look at, or nil if none can have become ready.
func (s *Waits) Next() *Want {
	if s.unchecked == 0 {
		return nil
	}
	s.unchecked--
	l := s.list.First()
	s.list.Remove(l)
	s.list.Push(l)
	return l.Value
}

// All yields the listed loaders, in the order in which their waits began.
func (s *Waits) All() iter.Seq[*Want] {
	return func(yield func(*Want) bool) {
		for l := s.inOrder.First(); l != nil && yield(l.Value); {
			l = l.Next()
		}
	}
}
