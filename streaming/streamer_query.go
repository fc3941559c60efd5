package streaming

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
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
	return s.made().Get(space.Address{Pos: space.Coord(c)})
}

// Version names the content of a chunk that is in memory. It rises with each change, and is never
// reused, so a server can encode each version once. It is 0 for a chunk that is not in memory.
func (s *Streamer[T]) Version(c Coord) uint64 { return s.made().Chunks(0).At(space.Coord(c)).Version() }

// Tracker returns the tracker that the streamer follows.
func (s *Streamer[T]) Tracker() *Tracker {
	s.made()
	return s.front.tracker
}

// LastTick returns what the last Tick returned.
func (s *Streamer[T]) LastTick() TickResult { return s.last }

// IsChunkLoadedAt reports whether the chunk that holds a world position is resident.
func (s *Streamer[T]) IsChunkLoadedAt(pos Vec3) bool {
	c, err := s.Tracker().grid.locate(pos)
	return err == nil && s.front.chunks.At(space.Coord(c)).State() == resident.Resident
}

// Ready reports whether every chunk within a loader's Radius is resident, and
// what fraction is: the test and the bar of a loading screen. A loader that is
// unknown, or has not been through an update, is not ready.
func (s *Streamer[T]) Ready(id LoaderID) (ready bool, fraction float64) {
	t := s.Tracker()
	row, err := t.row(id)
	if err != nil || s.engine.Closed() || !t.loaders.Placed()[row] {
		return false, 0
	}
	zone := &t.loaders.Payload()[row].region.Load
	if n, all := s.front.chunks.ResidentIn(zone), t.shape.Count(*zone); n < all {
		return false, float64(n) / float64(all)
	}
	return true, 1
}

// Waiting yields the loaders that are not ready, each with the ticks that it has
// waited, the longest wait first. The loop must not call Update or Tick.
func (s *Streamer[T]) Waiting() iter.Seq2[LoaderID, int] {
	t := s.Tracker()
	return func(yield func(LoaderID, int) bool) {
		for w, ticks := range s.front.waits.All() {
			if _, err := t.row(LoaderID(w.Loader)); err == nil && !s.engine.Closed() && !yield(LoaderID(w.Loader), ticks) {
				return
			}
		}
	}
}

// Throttled is [Streamer.Waiting] for the loaders that wait for the network: those whose
// outboxes were last reported so, through [Outbox.Report].
func (s *Streamer[T]) Throttled() iter.Seq2[LoaderID, int] {
	return watch.Throttled[LoaderID](s.made().Post())
}

// Chunks yields the chunks of a box that are wanted, active or in memory. The
// box may be of any size. The loop must not call Update or Tick, or change a request.
func (s *Streamer[T]) Chunks(box Box) iter.Seq[ChunkInfo] {
	known := s.made().Known(0, box.inner())
	return func(yield func(ChunkInfo) bool) {
		for pos := range known {
			if !yield(s.info(pos, s.engine.Info(space.Address{Pos: pos}))) {
				return
			}
		}
	}
}

func (s *Streamer[T]) info(pos space.Coord, in engine.Info) ChunkInfo {
	t := s.front.tracker
	info := ChunkInfo{Pos: Coord(pos), Residency: Residency(in.Residency), Class: Class(in.Class), Unsaved: in.Unsaved}
	if p, bit := t.pages.Find(t.shape.Key(pos)), t.shape.Bit(pos); p != nil {
		info.State, info.RefCount = p.state(bit), p.kept.At(bit)
	}
	return info
}
