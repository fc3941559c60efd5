package engine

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

// encoding is what Engine.inside holds while the codec encodes. An edit made then
// would count as saved, so edits and flushes are refused.
const encoding = "Codec.Encode"

func (e *Engine[T]) encode(pos space.Coord) ([]byte, error) {
	defer e.leave(e.enter(encoding))
	return e.config.Codec.Encode(*e.content(e.tables[0].At(pos)))
}

// Edit lets change alter a resident chunk of level 0, and marks the chunk unsaved.
func (e *Engine[T]) Edit(pos space.Coord, change func(*T)) error {
	if change == nil {
		return fmt.Errorf("edit chunk %v: %w: the function is nil", pos, ErrInvalid)
	}
	c, err := e.editable(pos)
	if err != nil {
		return err
	}
	e.journal.Lock()
	defer e.journal.Unlock()
	// Marked afterwards, even after a panic, so that a Flush inside change cannot clear the mark.
	defer func() {
		e.edits.Mark(pos)
		e.residency.edited(c)
	}()
	defer e.leave(e.enter("Edit"))
	change(e.content(c))
	return nil
}

// EditAll is Edit for several chunks, which are saved together or not at all.
func (e *Engine[T]) EditAll(chunks []space.Coord, change func([]*T)) error {
	switch {
	case e.transacting:
		return Reentry("EditAll", "EditAll")
	case change == nil:
		return fmt.Errorf("edit chunks: %w: the function is nil", ErrInvalid)
	case len(chunks) == 0:
		return fmt.Errorf("edit chunks: %w: the list is empty", ErrInvalid)
	case len(chunks) > persist.MaxGroup:
		return fmt.Errorf("edit chunks: %w: %d are more than the limit of %d", ErrLimit, len(chunks), persist.MaxGroup)
	}
	chunks = slices.Clone(chunks) // change may write to the caller's
	contents, before := make([]*T, len(chunks)), make([]T, len(chunks))
	for i, pos := range chunks {
		if slices.Contains(chunks[:i], pos) {
			return fmt.Errorf("edit chunks: %w: chunk %v is listed twice", ErrInvalid, pos)
		}
		c, err := e.editable(pos)
		if err != nil {
			return err
		}
		contents[i] = e.content(c)
		before[i] = *contents[i]
	}
	if err := e.edits.Prepare(chunks, e.config.MaxUnsaved); errors.Is(err, persist.ErrChain) {
		return fmt.Errorf("edit chunks: %w: %w", ErrLimit, err)
	} else if err != nil {
		return fmt.Errorf("edit chunks: an earlier transaction cannot be saved: %w", err)
	}

	returned := false
	e.journal.Lock()
	defer e.journal.Unlock()
	defer func() {
		e.transacting = false
		e.edits.MarkAll(chunks)
		for i, pos := range chunks {
			c := e.tables[0].At(pos)
			if !returned {
				*e.content(c) = before[i]
			}
			e.residency.edited(c)
		}
	}()
	defer e.leave(e.enter("EditAll"))
	e.transacting = true
	change(contents)
	returned = true
	return nil
}

func (e *Engine[T]) editable(pos space.Coord) (c resident.Chunk, err error) {
	switch c = e.tables[0].At(pos); {
	case e.inside == encoding:
		return c, Reentry("Edit or EditAll", encoding)
	case e.closed:
		err = ErrClosed
	case c.State() == resident.Resident || c == e.runner.calling && c.InMemory():
		err = e.residency.mayEdit(c)
	default:
		err = ErrNotResident
	}
	if err != nil {
		return c, fmt.Errorf("edit chunk %v: %w", pos, err)
	}
	return c, nil
}

// Alter lets the front change a resident chunk that is not saved, such as a coarse one.
func (e *Engine[T]) Alter(c resident.Chunk, change func(*T)) {
	defer e.notifier.changed(c)
	change(e.content(c))
}

// Flush saves every edit made so far, and waits until the store has them or ctx ends.
func (e *Engine[T]) Flush(ctx context.Context) error {
	switch {
	case e.transacting: // it would save half of the transaction
		return Reentry("Flush", "EditAll")
	case e.inside == encoding:
		return Reentry("Flush", encoding)
	}
	return e.edits.Flush(ctx)
}

// StartFlush is Flush that later ticks carry on.
func (e *Engine[T]) StartFlush() *task.Request {
	switch {
	case e.closed && e.config.Store != nil && e.edits.Len() > 0:
		return task.New(&flushTask{err: fmt.Errorf("flush: %w, so no tick can carry this on; call Flush", ErrClosed)})
	case e.inside == encoding:
		return task.New(&flushTask{err: Reentry("StartFlush", encoding)})
	}
	return task.New(&flushTask{flush: e.edits.StartFlush()})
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

// Unsaved yields the chunks that no store holds yet, with their content, in order of coordinate.
func Unsaved[C coord, T any](e *Engine[T]) iter.Seq2[C, T] {
	return func(yield func(C, T) bool) {
		for _, pos := range slices.SortedFunc(e.edits.All(), space.Coord.Compare) {
			if e.edits.Has(pos) && !yield(C(pos), *e.content(e.tables[0].At(pos))) {
				return
			}
		}
	}
}

// Discard gives up a chunk's unsaved edits, and those that transactions tie to it, and reports whether it did.
func (e *Engine[T]) Discard(pos space.Coord) bool {
	if e.inside != "" {
		return false
	}
	discarded := e.edits.Discard(pos)
	for _, pos := range discarded {
		e.journal.Forget(pos)
		delete(e.invalidations.onceSaved, pos)
		e.invalidations.invalidate(space.Address{Pos: pos})
	}
	return len(discarded) > 0
}
