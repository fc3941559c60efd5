package persist

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Flush is a wait until the store has every edit made before it began. It first
// waits for those edits to be encoded, and then for the saver to write them.
type Flush struct {
	sweep   uint64   // it waits for the groups of this sweep and earlier ones
	barrier *barrier // once they are encoded
	done    bool
	err     error
}

// Done reports whether the flush has ended, and why it failed if it did.
func (f *Flush) Done() (bool, error) { return f.done, f.err }

// StartFlush begins a flush that later ticks carry on.
func (e *Edits) StartFlush() *Flush {
	f := &Flush{sweep: e.sweep, done: e.saver == nil || len(e.chunks) == 0}
	if !f.done {
		e.lineUpAll()
		e.flushes = append(e.flushes, f)
	}
	return f
}

// Flush saves every edit made so far, and waits for the store or the end of ctx.
func (e *Edits) Flush(ctx context.Context) error {
	if e.saver == nil {
		return nil
	}
	f := e.StartFlush()
	for e.lined > 0 {
		_ = e.encode(e.linedUp.First().Value) // the flush hears of an error
	}
	if e.advanceFlushes(); !f.done {
		select {
		case <-f.barrier.done:
		case <-ctx.Done():
			return fmt.Errorf("flush: %w", ctx.Err())
		}
	}
	e.Collect()
	e.letGo(func() bool { return true })
	e.advanceFlushes()
	return f.err
}

// Interrupt cancels the context of a save that is under way, and fails the flushes that
// wait for the store. No other save begins before the next Tick or Flush.
func (e *Edits) Interrupt() {
	if e.saver != nil {
		e.saver.interrupt()
		e.advanceFlushes()
	}
}

// failFlushes tells the flushes that wait for a group that it cannot be encoded.
func (e *Edits) failFlushes(g *group) {
	for _, f := range e.flushes {
		if g.sweep <= f.sweep {
			f.err = g.err
		}
	}
}

func (e *Edits) advanceFlushes() {
	e.flushes = slices.DeleteFunc(e.flushes, func(f *Flush) bool {
		if f.barrier == nil {
			if e.lined > 0 && e.linedUp.First().Value.sweep <= f.sweep {
				return false
			}
			f.barrier = e.saver.await()
		}
		select {
		case <-f.barrier.done:
		default:
			return false
		}
		if f.done, f.err = true, errors.Join(f.barrier.err, f.err); f.err != nil {
			f.err = fmt.Errorf("edited chunks left unsaved (%d): %w", len(e.chunks), f.err)
		}
		return true
	})
}
