package streaming

import (
	"iter"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// ChunkInfo is the state of one chunk, as a debug map draws it.
type ChunkInfo struct {
	// Pos is the chunk.
	Pos Coord
	// State is its state in the tracker.
	State ChunkState
	// Residency says where its content is.
	Residency Residency
	// Class says how much it is wanted.
	Class Class
	// RefCount is the number of loaders whose UnloadRadius covers it.
	RefCount int
	// Unsaved says that it has an edit that no store holds yet.
	Unsaved bool
}

// Get returns a resident chunk's content. Change it only through [Streamer.Edit].
func (s *Streamer[T]) Get(c Coord) (data T, ok bool) {
	s.must()
	chunk := s.chunks.At(space.Coord(c))
	if chunk.State() != resident.Resident {
		return data, false
	}
	return *s.chunks.Content(chunk), true
}

// Tracker returns the tracker that the streamer follows.
func (s *Streamer[T]) Tracker() *Tracker { s.must(); return s.wants.tracker }

// LastTick returns what the last Tick returned.
func (s *Streamer[T]) LastTick() TickResult { return s.report.last }

// IsChunkLoadedAt reports whether the chunk that holds a world position is resident.
func (s *Streamer[T]) IsChunkLoadedAt(pos Vec3) bool {
	c, err := s.Tracker().grid.locate(pos)
	return err == nil && s.chunks.At(space.Coord(c)).State() == resident.Resident
}

// Ready reports whether every chunk within a loader's Radius is resident, and
// what fraction is: the test and the bar of a loading screen. A loader that is
// unknown, or has not been through an update, is not ready.
func (s *Streamer[T]) Ready(id LoaderID) (ready bool, fraction float64) {
	t := s.Tracker()
	row, err := t.row(id)
	if err != nil || s.closed || !t.loaders.Placed()[row] {
		return false, 0
	}
	box := t.loaders.Payload()[row].region.Load
	if n := s.chunks.ResidentIn(box); n < box.Count() {
		return false, float64(n) / float64(box.Count())
	}
	return true, 1
}

// Waiting yields the loaders that are not ready, each with the ticks that it has
// waited, the longest wait first. The loop must not call Update or Tick.
func (s *Streamer[T]) Waiting() iter.Seq2[LoaderID, int] {
	s.must()
	return func(yield func(LoaderID, int) bool) {
		for w := range s.wants.waits.All() {
			id := LoaderID(w.Loader)
			since, _ := w.WaitingSince()
			if _, err := s.wants.tracker.row(id); err == nil && !s.closed && !s.wants.ready(w) && !yield(id, int(s.tick.now-since)) {
				return
			}
		}
	}
}

// Chunks yields the chunks of a box that are wanted, active or in memory. The
// box may be of any size. The loop must not call Update or Tick, or change a request.
func (s *Streamer[T]) Chunks(box Box) iter.Seq[ChunkInfo] {
	s.must()
	shape := s.chunks.Shape()
	return func(yield func(ChunkInfo) bool) {
		var w space.Walk
		each := func(box space.Box) bool {
			for w.Start(shape, box, space.NoBox); w.Next(); {
				p := s.chunks.Find(w.Key)
				if p == nil {
					continue
				}
				p.KeepKnown(&w.Mask)
				for bit := range w.Mask.All() {
					if !yield(s.info(Coord(shape.Coord(w.Key, bit)))) {
						return false
					}
				}
			}
			return true
		}
		if box.Empty() {
			return
		}
		// Walk the box or the pages, whichever are fewer.
		lo, hi := shape.Key(space.Coord(box.Min)), shape.Key(space.Coord(box.Max))
		side := func(lo, hi int32) float64 { return float64(hi) - float64(lo) + 1 }
		if side(lo.X, hi.X)*side(lo.Y, hi.Y)*side(lo.Z, hi.Z) <= float64(s.chunks.PageCount()) {
			each(box.inner())
			return
		}
		for key := range s.chunks.Pages() {
			if !each(box.inner().Intersect(shape.Box(key))) {
				return
			}
		}
	}
}

func (s *Streamer[T]) info(c Coord) ChunkInfo {
	t, pos := s.wants.tracker, space.Coord(c)
	info := ChunkInfo{Pos: c, Class: ClassUnwanted, Unsaved: s.edits.Has(pos)}
	if p, bit := t.pages.Find(t.shape.Key(pos)), t.shape.Bit(pos); p != nil {
		info.State, info.RefCount = p.state(bit), p.kept.At(bit)
	}
	chunk := s.chunks.At(pos)
	if !chunk.Known() {
		return info
	}
	state, class := chunk.State(), chunk.Class()
	if class != soa.ClassCached || state == resident.Resident {
		info.Class = Class(class)
	}
	switch {
	case state == resident.Resident:
		info.Residency = Resident
	case chunk.Has(resident.Held):
		info.Residency = Held
	case state == resident.Loading:
		info.Residency = InFlight
	case class >= rank.Wanted:
	case s.loads.retries.Find(pos) != nil:
		info.Residency = Failed
	default:
		info.Residency = Queued
	}
	return info
}
