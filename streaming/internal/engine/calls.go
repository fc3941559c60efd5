package engine

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/task"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// This file has the calls that only hand something to one of the parts.

// Fetch loads one chunk of level 0 ahead of all others, and gives it to the callback in a later tick.
func (e *Engine[T]) Fetch(pos space.Coord, inGrid bool, callback func(T, error)) *task.Request {
	e.runner.calls++
	call := &fetchCall[T]{pos: pos, callback: callback, order: e.runner.calls, after: e.jobs.invalidated}
	switch {
	case e.closed:
		var none T
		call.answer(none, call.refusal(ErrClosed))
		return task.New(call)
	case !inGrid:
		call.err = call.refusal(fmt.Errorf("%w: it is outside the grid", ErrInvalid))
	}
	e.runner.fetches.Push(call)
	return task.New(call)
}

// Invalidate says that the store, or the source, has newer content for a chunk.
func (e *Engine[T]) Invalidate(at space.Address) {
	if !e.closed {
		e.invalidations.invalidate(at)
	}
}

// Pregenerate generates and stores the chunks of a box that the store lacks. The box must not be empty.
func (e *Engine[T]) Pregenerate(box space.Box) (*task.Request, error) {
	if e.config.Store == nil {
		return nil, fmt.Errorf("pregenerate: %w: there is no %s.Store", ErrInvalid, e.config.Name)
	}
	p := &pregeneration{edits: e.edits, total: box.Count()}
	p.walk.Start(e.tables[0].Shape(), box, space.NoBox)
	e.pregenerations.active = append(e.pregenerations.active, p)
	return task.New(p), nil
}

// SetBudget changes the budget.
func (e *Engine[T]) SetBudget(budget int) error {
	if budget < 1 || budget > maxBudget {
		return fmt.Errorf("%w: a budget of %d must be from 1 to %d", ErrInvalid, budget, maxBudget)
	}
	e.tick.Budget = budget
	return nil
}

// Observe sets the observer.
func (e *Engine[T]) Observe(o schedule.Observer) {
	e.jobs.pool.SetTimed(o.Load != nil)
	e.tick.Observer = o
}

// Clock returns the present tick. The front may pause it.
func (e *Engine[T]) Clock() *schedule.Tick { return &e.tick }

// Chunks returns the table of a level, whose classes the front sets.
func (e *Engine[T]) Chunks(level uint8) *resident.Chunks { return &e.tables[level].Chunks }

// Post returns what the outboxes share.
func (e *Engine[T]) Post() *watch.Post { return e.notifier.post }
