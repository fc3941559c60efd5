package schedule

import (
	"iter"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
)

// Wait is a loader's place in [Waits]. It lives inside the loader.
type Wait[L any] struct {
	// Loader leads back to what holds the wait. Its holder sets it.
	Loader L

	link, inOrder container.Link[*Wait[L]]
	tick          int64
	start         time.Time // zero if nobody was timing waits
}

// Waits lists the loaders that may be missing a chunk within their Radius. A tick
// looks at only a few of them, in rotation.
type Waits[L any] struct {
	Tick *Tick
	// Ready reports whether a loader has all of those chunks.
	Ready func(L) bool

	list      container.List[*Wait[L]] // in rotation
	inOrder   container.List[*Wait[L]] // the longest wait first
	len       int
	unchecked int // those that have not been looked at since a chunk last arrived
}

// Begin notes that a loader may no longer be ready. Whether that is so is checked later,
// unless an observer times the waits and must hear of real ones only.
func (s *Waits[L]) Begin(w *Wait[L]) {
	timed := s.Tick.Observer.Ready != nil
	if !w.link.Listed() && (!timed || !s.Ready(w.Loader)) {
		w.link.Value, w.inOrder.Value, w.tick, w.start = w, w, s.Tick.Now, time.Time{}
		if timed {
			w.start = time.Now()
		}
		s.list.Push(&w.link)
		s.inOrder.Push(&w.inOrder)
		s.len++
	}
	s.unchecked = s.len
}

// End takes a loader off the list, if it is on it.
func (s *Waits[L]) End(w *Wait[L]) {
	if w.link.Listed() {
		s.list.Remove(&w.link)
		s.inOrder.Remove(&w.inOrder)
		s.len--
		s.unchecked = min(s.unchecked, s.len)
	}
}

// Idle reports whether no listed loader can have become ready.
func (s *Waits[L]) Idle() bool { return s.unchecked == 0 }

// EndSome looks at some of the loaders, and ends the wait of those that are ready.
func (s *Waits[L]) EndSome() {
	if s.Tick.Loaded > 0 {
		s.unchecked = s.len
	}
	// A tick may find only a few loaders that still miss a chunk, since looking at those achieves nothing.
	for holes, n := 16+s.Tick.Budget/32, s.Tick.UpkeepLimit(); holes > 0 && n > 0 && s.unchecked > 0; n-- {
		s.unchecked--
		w := s.list.First().Value
		s.list.Remove(&w.link)
		s.list.Push(&w.link)
		if s.Ready(w.Loader) {
			s.End(w)
			if observe := s.Tick.Observer.Ready; observe != nil && !w.start.IsZero() {
				observe(time.Since(w.start))
			}
		} else {
			holes--
		}
		if !s.Tick.Left() {
			return
		}
	}
}

// All yields the loaders that are not ready, each with the ticks that it has waited, the longest wait first.
func (s *Waits[L]) All() iter.Seq2[L, int] {
	return func(yield func(L, int) bool) {
		for l := s.inOrder.First(); l != nil; l = l.Next() {
			if w := l.Value; !s.Ready(w.Loader) && !yield(w.Loader, int(s.Tick.Now-w.tick)) {
				return
			}
		}
	}
}
