package streaming

import (
	"context"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/task"
)

// Fetch loads one chunk ahead of all others, for a command or to check where a
// teleport would land. It needs no free slot, and goes on while streaming is paused.
//
// The callback runs once, inside a later Tick or Close, unless the request is
// cancelled. It gets the content, and may [Streamer.Edit] the chunk. Or it gets an
// error: [ErrInvalid] outside the grid, the error of a failed load, or [ErrClosed].
// Afterwards the chunk stays in memory only if something wants it.
//
// On a closed streamer the callback runs at once, since there will be no later call.
func (s *Streamer[T]) Fetch(c Coord, callback func(T, error)) *Request {
	s.must()
	s.errands.calls++
	call := &fetchCall[T]{pos: space.Coord(c), callback: callback, order: s.errands.calls}
	if !s.wants.tracker.grid.chunks().Contains(c) {
		call.err = call.refusal(fmt.Errorf("%w: it is outside the grid", ErrInvalid))
	}
	if s.closed {
		call.answer(nil, resident.Chunk{}, call.refusal(ErrClosed))
	} else {
		s.errands.fetches.Push(call)
	}
	return newRequest(call)
}

// Invalidate says that the store has newer content for a chunk, as when another
// server has saved it.
//
// A chunk that is in use is loaded again, replaced without a gap, and reported as
// edited; until then Edit returns [ErrStale]. A cached one is dropped. A load that
// is under way starts again. A chunk with an unsaved edit keeps it, and is loaded
// again once that edit is saved.
func (s *Streamer[T]) Invalidate(c Coord) {
	s.must()
	pos := space.Coord(c)
	chunk := s.chunks.At(pos)
	if s.closed || !chunk.Known() {
		return
	}
	if s.edits.Edited(pos) { // the store may have taken that edit before the newer content
		s.errands.invalidOnceSaved[pos] = true
		return
	}
	// A callback may have interrupted the chunk's encoding, or its way into a slot. And a
	// generated chunk that is unsaved cannot be given up while it is being written.
	interrupted := s.inside == encoding || s.inside != "" && chunk.State() != resident.Resident
	if interrupted || s.edits.Has(pos) && s.edits.Discard(pos) == nil {
		s.errands.invalidLater = append(s.errands.invalidLater, c)
		return
	}
	s.errands.invalidate(chunk)
}

// saved is called once the store has a chunk's last edit.
func (s *Streamer[T]) saved(pos space.Coord) {
	if s.keeper.release(pos); s.errands.invalidOnceSaved[pos] {
		delete(s.errands.invalidOnceSaved, pos)
		s.Invalidate(Coord(pos))
	}
}

// fetchCall is one call of Fetch.
type fetchCall[T any] struct {
	pos      space.Coord
	callback func(T, error)
	order    int
	done     bool
	err      error // before it is done, why it can get no load
}

func (f *fetchCall[T]) refusal(cause error) error {
	return fmt.Errorf("fetch chunk %v: %w", f.pos, cause)
}

// answer runs the callback, with the chunk's content unless there is an error.
func (f *fetchCall[T]) answer(chunks *resident.Table[T], c resident.Chunk, err error) {
	var data T
	if f.done, f.err = true, err; err == nil {
		data = *chunks.Content(c)
	}
	if f.callback != nil {
		f.callback(data, err)
	}
}

func (f *fetchCall[T]) Status() (bool, error) {
	if !f.done {
		return false, nil
	}
	return true, f.err
}

func (f *fetchCall[T]) Progress() (done, total int) { return task.AllOrNothing(f) }

func (f *fetchCall[T]) Cancel() {
	if !f.done {
		f.done, f.err = true, context.Canceled
	}
}
