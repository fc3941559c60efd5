package streaming

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/task"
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
	chunk, err := s.editable(c)
	if err != nil {
		return err
	}
	if change == nil {
		return fmt.Errorf("edit chunk %v: %w: the function is nil", c, ErrInvalid)
	}
	// Marked afterwards, even after a panic, so that a Flush inside change cannot clear the mark.
	defer s.keeper.markEdited(chunk, space.Coord(c))
	defer s.leave(s.enter("Edit"))
	change(s.chunks.Content(chunk))
	return nil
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
	switch {
	case s.wants == nil:
		return errZeroStreamer
	case s.transacting:
		return reentryError("EditAll", "EditAll")
	case change == nil:
		return fmt.Errorf("edit chunks: %w: the function is nil", ErrInvalid)
	case len(chunks) == 0:
		return fmt.Errorf("edit chunks: %w: the list is empty", ErrInvalid)
	case len(chunks) > MaxEditAll:
		return fmt.Errorf("edit chunks: %w: %d are more than the limit of %d", ErrLimit, len(chunks), MaxEditAll)
	}
	keys, contents, before := make([]space.Coord, len(chunks)), make([]*T, len(chunks)), make([]T, len(chunks))
	for i, c := range chunks {
		if slices.Contains(chunks[:i], c) {
			return fmt.Errorf("edit chunks: %w: chunk %v is listed twice", ErrInvalid, c)
		}
		chunk, err := s.editable(c)
		if err != nil {
			return err
		}
		keys[i], contents[i] = space.Coord(c), s.chunks.Content(chunk)
		before[i] = *contents[i]
	}
	if err := s.edits.Prepare(keys, s.config.MaxUnsaved); errors.Is(err, persist.ErrChain) {
		return fmt.Errorf("edit chunks: %w: %w", ErrLimit, err)
	} else if err != nil {
		return fmt.Errorf("edit chunks: an earlier transaction cannot be saved: %w", err)
	}

	returned := false
	defer func() {
		s.transacting = false
		s.edits.MarkAll(keys)
		for i, pos := range keys {
			chunk := s.chunks.At(pos)
			if !returned {
				*s.chunks.Content(chunk) = before[i]
			}
			s.keeper.edited(chunk, pos)
		}
	}()
	defer s.leave(s.enter("EditAll"))
	s.transacting = true
	change(contents)
	returned = true
	return nil
}

func (s *Streamer[T]) editable(c Coord) (chunk resident.Chunk, err error) {
	if s.inside == encoding {
		return chunk, reentryError("Edit or EditAll", encoding)
	}
	if err = s.usable(); err == nil {
		chunk, err = s.chunks.At(space.Coord(c)), ErrNotResident
		if chunk.State() == resident.Resident || chunk == s.errands.calling && chunk.InMemory() {
			err = s.keeper.mayEdit(chunk, space.Coord(c))
		}
	}
	if err != nil {
		return chunk, fmt.Errorf("edit chunk %v: %w", c, err)
	}
	return chunk, nil
}

// Flush saves every edit made so far, and waits until the store has them or ctx
// ends. If it returns nil they survive a crash. After an error they are still
// held, and later ticks try again. Without a store it does nothing.
func (s *Streamer[T]) Flush(ctx context.Context) error {
	switch {
	case s.wants == nil:
		return errZeroStreamer
	case s.transacting: // it would save half of the transaction
		return reentryError("Flush", "EditAll")
	case s.inside == encoding:
		return reentryError("Flush", encoding)
	}
	return s.edits.Flush(ctx)
}

// StartFlush is [Streamer.Flush] that does not wait: ticks carry it on, or Close does.
// When the request is done with no error, the edits made before this call survive a crash.
func (s *Streamer[T]) StartFlush() *Request {
	if s.must(); s.closed && s.config.Store != nil && s.edits.Len() > 0 {
		return newRequest(&flushTask{err: fmt.Errorf("flush: %w, so no tick can carry this on; call Flush", ErrClosed)})
	}
	return newRequest(&flushTask{flush: s.edits.StartFlush()})
}

type flushTask struct {
	flush *persist.Flush
	err   error // why it was given up
}

func (f *flushTask) Status() (bool, error) {
	if f.err != nil {
		return true, f.err
	}
	if done, err := f.flush.Done(); done {
		return true, err
	}
	return false, nil
}

func (f *flushTask) Progress() (done, total int) { return task.AllOrNothing(f) }

func (f *flushTask) Cancel() {
	if done, _ := f.Status(); !done {
		f.err = context.Canceled
	}
}

// Unsaved yields the chunks that no store holds yet, with their content, in order of
// coordinate. After a Close that failed for good, it is the way to rescue them.
func (s *Streamer[T]) Unsaved() iter.Seq2[Coord, T] {
	s.must()
	return func(yield func(Coord, T) bool) {
		for _, pos := range slices.SortedFunc(s.edits.All(), space.Coord.Compare) {
			if s.edits.Has(pos) && !yield(Coord(pos), *s.chunks.Content(s.chunks.At(pos))) {
				return
			}
		}
	}
}

// Discard gives up a chunk's unsaved edits, and those of every chunk that an unsaved
// [Streamer.EditAll] ties to it. They are then loaded again, as by [Streamer.Invalidate].
// It is for edits that the store will never take.
//
// It reports whether it did so. It does nothing if the chunk is not unsaved, while
// one of those chunks is being written, or from inside a callback.
func (s *Streamer[T]) Discard(c Coord) bool {
	if s.must(); s.inside != "" {
		return false
	}
	discarded := s.edits.Discard(space.Coord(c))
	for _, pos := range discarded {
		delete(s.errands.invalidOnceSaved, pos)
		s.errands.invalidate(s.chunks.At(pos))
	}
	return len(discarded) > 0
}
