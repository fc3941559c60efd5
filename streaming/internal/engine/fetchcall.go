package engine

import (
	"context"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/task"
)

// fetchCall is one call of Fetch.
type fetchCall[T any] struct {
	pos      space.Coord
	callback func(T, error)
	order    int
	after    uint64 // so many calls of Invalidate came before it
	done     bool
	err      error // before it is done, why it can get no load
}

func (f *fetchCall[T]) refusal(cause error) error {
	return fmt.Errorf("fetch chunk %v: %w", f.pos, cause)
}

func (f *fetchCall[T]) answer(data T, err error) {
	f.done, f.err = true, err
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
