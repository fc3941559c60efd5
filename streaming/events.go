package streaming

import (
	"iter"
	"math/bits"
)

// Events is the batch of events of one update. Handle its Loads, then its
// Preloads, then its Unloads; no chunk appears twice in a batch. The order
// within each kind is the same on every run. A batch can be read many times.
type Events struct {
	shape           *pageShape
	loads, preloads runList
	unloads         []run
	count           int
	readers         int // the tracker, and subscriptions that have yet to pass it
	oversized       int // uses in a row that filled little of the storage
}

// run is one kind of event for some chunks of a page. Events are stored this
// way and spelled out only as they are read.
type run struct {
	mask mask
	page pageKey
}

// Len returns the number of events of all three kinds.
func (e *Events) Len() int { return e.count }

// Loads yields the chunks that came within some loader's Radius.
func (e *Events) Loads() iter.Seq[LoadChunk] { return e.loads.all(e.shape) }

// Preloads yields the inactive chunks that came within some PreloadRadius, and no Radius.
func (e *Events) Preloads() iter.Seq[PreloadChunk] {
	return func(yield func(PreloadChunk) bool) {
		e.preloads.all(e.shape)(func(l LoadChunk) bool { return yield(PreloadChunk(l)) })
	}
}

// all keeps its loop inside the returned function, where the compiler can merge
// it with the caller's loop body. That halves the cost of reading an event.
func (l *runList) all(s *pageShape) iter.Seq[LoadChunk] {
	return func(yield func(LoadChunk) bool) {
		shared := 0
		for i := range l.runs {
			r := &l.runs[i]
			origin, loadedFor := s.origin(r.page), r.owner[:]
			corner := origin.vec()
			for j, w := range &r.mask {
				for ; w != 0; w &= w - 1 {
					if r.owner[0] == 0 {
						loadedFor = l.loadedFor(shared)
						shared++
					}
					bit := j<<6 | bits.TrailingZeros64(w)
					if !yield(LoadChunk{Pos: s.at(origin, bit), WorldPos: s.center(corner, bit), LoadedFor: loadedFor}) {
						return
					}
				}
			}
		}
	}
}

// Unloads yields the active chunks that are now outside every UnloadRadius.
func (e *Events) Unloads() iter.Seq[UnloadChunk] {
	return func(yield func(UnloadChunk) bool) {
		s := e.shape
		for i := range e.unloads {
			r := &e.unloads[i]
			origin := s.origin(r.page)
			corner := origin.vec()
			for j, w := range &r.mask {
				for ; w != 0; w &= w - 1 {
					bit := j<<6 | bits.TrailingZeros64(w)
					if !yield(UnloadChunk{Pos: s.at(origin, bit), WorldPos: s.center(corner, bit)}) {
						return
					}
				}
			}
		}
	}
}

func (t *Tracker) newEvents() *Events {
	n := len(t.spareEvents) - 1
	if n < 0 {
		return &Events{shape: t.shape, readers: 1}
	}
	e := t.spareEvents[n]
	t.spareEvents[n], t.spareEvents = nil, t.spareEvents[:n]
	e.readers = 1
	return e
}

// release recycles a batch when its last reader is done. Storage that one burst
// made large, such as every player joining at once, is let go after a while.
func (t *Tracker) release(e *Events) {
	const maxSpare, largeBytes, patience = 16, 1 << 16, 64
	if e.readers--; e.readers > 0 {
		return
	}
	used, held := e.loads.bytes()
	preUsed, preHeld := e.preloads.bytes()
	used, held = used+preUsed+runBytes*len(e.unloads), held+preHeld+runBytes*cap(e.unloads)
	if e.oversized++; held < largeBytes || 8*used > held {
		e.oversized = 0
	}
	e.loads.reset()
	e.preloads.reset()
	e.unloads, e.count = e.unloads[:0], 0
	if e.oversized < patience && len(t.spareEvents) < maxSpare {
		t.spareEvents = append(t.spareEvents, e)
	}
}
