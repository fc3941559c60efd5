package streaming

import (
	"iter"
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Events is the batch of events of one update. Handle its Loads, then its
// Preloads, then its Unloads; no chunk appears twice in a batch. The order
// within each kind is the same on every run. A batch can be read many times.
type Events struct {
	// Events are stored as a set for each page, and spelled out only as they are read.
	shape           *space.Shape
	loads, preloads runList
	unloads         []space.Run
	count           int
	readers         int // the tracker, and subscriptions that have yet to pass it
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
func (l *runList) all(s *space.Shape) iter.Seq[LoadChunk] {
	return func(yield func(LoadChunk) bool) {
		shared := 0
		for i := range l.runs {
			r := &l.runs[i]
			origin, loadedFor := s.Origin(r.Page), r.owner[:]
			corner := origin.Vec()
			for j, w := range &r.Mask {
				for ; w != 0; w &= w - 1 {
					if r.owner[0] == 0 {
						loadedFor = l.loadedFor(shared)
						shared++
					}
					bit := j<<6 | bits.TrailingZeros64(w)
					if !yield(LoadChunk{Pos: Coord(s.At(origin, bit)), WorldPos: Vec3(s.Center(corner, bit)), LoadedFor: loadedFor}) {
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
			origin := s.Origin(r.Page)
			corner := origin.Vec()
			for j, w := range &r.Mask {
				for ; w != 0; w &= w - 1 {
					bit := j<<6 | bits.TrailingZeros64(w)
					if !yield(UnloadChunk{Pos: Coord(s.At(origin, bit)), WorldPos: Vec3(s.Center(corner, bit))}) {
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

// release recycles a batch when its last reader is done.
func (t *Tracker) release(e *Events) {
	const maxSpare = 16
	if e.readers--; e.readers > 0 {
		return
	}
	t.bulky = t.bulky || e.loads.bulky() || e.preloads.bulky() || cap(e.unloads) > bulkyLen
	e.loads.reset()
	e.preloads.reset()
	e.unloads, e.count = e.unloads[:0], 0
	if len(t.spareEvents) < maxSpare {
		t.spareEvents = append(t.spareEvents, e)
	}
}
