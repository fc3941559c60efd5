package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Fetch loads one chunk ahead of all others, for a command or to check where a
// teleport would land. It needs no free slot, and goes on while streaming is paused.
//
// The callback runs once, inside a later Tick or Close, unless the request is
// cancelled. It gets the content, and may [Streamer.Edit] the chunk. Or it gets an
// error: [ErrInvalid] outside the grid, the error of a failed load, or [ErrClosed].
// The content is never older than an Invalidate before this call. Afterwards the chunk
// stays in memory only if something wants it.
//
// On a closed streamer the callback runs at once, since there will be no later call.
func (s *Streamer[T]) Fetch(c Coord, callback func(T, error)) *Request {
	return (*Request)(s.made().Fetch(space.Coord(c), s.Tracker().grid.chunks().Contains(c), callback))
}

// Invalidate says that the store has newer content for a chunk, as when another
// server has saved it, or that the source has. It takes effect at once, also from a callback.
//
// A chunk that is in use is loaded again, replaced without a gap, and reported as
// edited; until then Edit returns [ErrStale]. A cached one is dropped. One that failed,
// or was not ready, waits no longer. A chunk with an unsaved edit keeps it, and is
// loaded again once that edit is saved.
//
// A load that is under way starts again. If that one is overtaken too, it finishes, and its
// result is shown as stale until a newer one comes. So a chunk that keeps changing still arrives.
func (s *Streamer[T]) Invalidate(c Coord) { s.made().Invalidate(space.Address{Pos: space.Coord(c)}) }

// Pregenerate generates and stores the chunks of a box that the store lacks. It
// uses only the budget that ticks have left over, and bounded memory. Called again
// after a crash, it skips what was stored.
//
// The request is done once the store has them all. A chunk that fails is skipped,
// and the first such error is the request's. The box is clipped to the grid, and
// may then hold up to [MaxRegionChunks].
func (s *Streamer[T]) Pregenerate(box Box) (*Request, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	clipped := box.Intersect(s.Tracker().grid.chunks())
	count := clipped.inner().Volume()
	switch {
	case box.Empty():
		return nil, fmt.Errorf("pregenerate: %w: the box from %v to %v is empty", ErrInvalid, box.Min, box.Max)
	case clipped.Empty():
		return nil, fmt.Errorf("pregenerate: %w: the box from %v to %v is outside the grid", ErrInvalid, box.Min, box.Max)
	case count > MaxRegionChunks:
		return nil, fmt.Errorf("pregenerate: %w: the box holds %.0f chunks, above the limit of %d; split it", ErrLimit, count, MaxRegionChunks)
	}
	request, err := s.engine.Pregenerate(clipped.inner())
	return (*Request)(request), err
}
