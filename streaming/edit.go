package streaming

import (
	"context"
	"iter"

	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// MaxEditAll is the most chunks in one call of [Streamer.EditAll]: 256.
const MaxEditAll = persist.MaxGroup

// Edit lets change alter a resident chunk, and marks the chunk unsaved. The next
// tick hands it to the sink again, at no cost to the budget. change must not
// keep the pointer. A program that reads chunks on other goroutines should
// store a new value through it instead of altering the old one.
//
// It fails with [ErrNotResident], [ErrStale], [ErrClosed] or the error of [Config.CanEdit].
func (s *Streamer[T]) Edit(c Coord, change func(*T)) error {
	if s.engine == nil {
		return errZeroStreamer
	}
	return s.engine.Edit(space.Coord(c), change)
}

// EditAll is a transaction. It lets change alter several resident chunks, given in
// the same order, and after a crash the store has all of that edit or none. If any
// chunk could not be edited alone, nothing changes. If change panics, the values
// are put back, though not what they point to.
//
// Transactions that share an unsaved chunk are saved together. When such a chain
// would pass [MaxEditAll] chunks, the earlier ones are encoded at once and saved
// first. That fails with [ErrLimit], and changes nothing, while MaxUnsaved
// records are already waiting for the store.
func (s *Streamer[T]) EditAll(chunks []Coord, change func([]*T)) error {
	if s.engine == nil {
		return errZeroStreamer
	}
	return s.engine.EditAll(engine.Coords[space.Coord](chunks), change)
}

// Flush saves every edit made so far, and waits until the store has them or ctx
// ends. If it returns nil they survive a crash. After an error they are still
// held, and later ticks try again. Without a store it does nothing.
func (s *Streamer[T]) Flush(ctx context.Context) error {
	if s.engine == nil {
		return errZeroStreamer
	}
	return s.engine.Flush(ctx)
}

// StartFlush is [Streamer.Flush] that does not wait: ticks carry it on, or Close does.
// When the request is done with no error, the edits made before this call survive a crash.
func (s *Streamer[T]) StartFlush() *Request { return (*Request)(s.made().StartFlush()) }

// Unsaved yields the chunks that no store holds yet, with their content, in order of
// coordinate. After a Close that failed for good, it is the way to rescue them.
func (s *Streamer[T]) Unsaved() iter.Seq2[Coord, T] { return engine.Unsaved[Coord](s.made()) }

// Discard gives up a chunk's unsaved edits, and those of every chunk that an unsaved
// [Streamer.EditAll] ties to it. They are then loaded again, as by [Streamer.Invalidate].
// It is for edits that the store will never take.
//
// It reports whether it did so. It does nothing if the chunk is not unsaved, while
// one of those chunks is being written, or from inside a callback.
func (s *Streamer[T]) Discard(c Coord) bool { return s.made().Discard(space.Coord(c)) }
