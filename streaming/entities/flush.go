package entities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/task"
)

// pollInterval is how long Flush leaves the workers to load before it looks again.
const pollInterval = 500 * time.Microsecond

// Flush does a [World.Tick], and waits until the store has every entity as it is now, in
// the chunk where it stands, or until ctx ends. If it returns nil, they survive a crash.
//
// A row that cannot be saved is named in the error, and holds up no other. After any
// error nothing is lost, and later ticks try again. Without a store it saves nothing.
func (w *World[R]) Flush(ctx context.Context) error {
	if w.core == nil {
		return errZeroWorld
	}
	if w.closed {
		return w.Shutdown(ctx)
	}
	return w.named(w.flush(ctx))
}

func (w *core) flush(ctx context.Context) error {
	if w.keeper == nil {
		w.tick()
		return w.scanner.faults.err(&w.roster)
	}
	w.keeper.retryLoads()
	w.tick()
	err := w.keeper.flush(ctx)
	return errors.Join(w.scanner.faults.err(&w.roster), w.keeper.lost, err)
}

// flush carries the present crossings through, and saves.
func (k *keeper) flush(ctx context.Context) error {
	awaited := k.crossings.await()
	// Saving first keeps a load that hangs from costing the other rows, and finds a store that is down.
	for save := true; len(awaited.ids) > 0; save = k.crossings.jammed || k.backedUp() {
		if save {
			if err := k.streamer.Flush(ctx); err != nil {
				return err
			}
		}
		before := len(awaited.ids)
		k.roster.now++
		if !k.closed {
			k.retireRefused()
		}
		k.tick()
		awaited.update(&k.crossings)
		if len(awaited.ids) > 0 && ctx.Err() != nil {
			return fmt.Errorf("flush: entities still wait for their new chunks (%d): %w", len(awaited.ids), ctx.Err())
		}
		if len(awaited.ids) == before && k.streamer.LastTick().Stats.LoadedThisTick == 0 {
			time.Sleep(pollInterval)
		}
	}
	return errors.Join(k.streamer.Flush(ctx), awaited.failed.err())
}

// backedUp reports whether loads may be waiting for the store.
func (k *keeper) backedUp() bool {
	stats := k.streamer.LastTick().Stats
	return stats.SaveErr != nil || stats.Reason == streaming.StallSaveQueueFull
}

// awaited is the crossings that a flush waits for. Those that start later are not its concern.
type awaited struct {
	ids    map[uint64]bool
	failed causes
}

func (c *crossings) await() awaited {
	a := awaited{ids: map[uint64]bool{}}
	for _, one := range c.list {
		a.ids[one.id] = true
	}
	a.update(c)
	return a
}

// update drops the crossings that have ended, and those that have failed.
func (a *awaited) update(c *crossings) {
	left := map[uint64]bool{}
	for i := range c.list {
		switch one := &c.list[i]; {
		case !a.ids[one.id] || one.excused:
		case one.err != nil:
			a.failed.add(one.failure)
		default:
			left[one.id] = true
		}
	}
	a.ids = left
}

// StartFlush is [World.Flush] that does not wait, and leaves the table alone: the next ticks carry
// it on, or Close does. When the request is done with no error, all changes made before this
// call survive a crash.
func (w *World[R]) StartFlush() *streaming.Request {
	w.must()
	f := &flushTask{}
	if w.closed {
		f.finish(w.named(w.closeErr))
	} else {
		w.flushes = append(w.flushes, f)
		if w.keeper != nil {
			w.keeper.retryLoads()
		}
	}
	return (*streaming.Request)(task.New(f))
}

// flushTask is one call of StartFlush. It saves, waits for its crossings, and saves again.
type flushTask struct {
	started bool
	awaited awaited
	saving  *streaming.Request
	again   bool  // crossings have ended since saving began
	faults  error // of the rows, when it started
	done    bool
	err     error
}

// advance is called after each tick.
func (f *flushTask) advance(w *core) {
	k := w.keeper
	if !f.started {
		f.started, f.faults = true, w.scanner.faults.err(&w.roster)
		if k != nil {
			f.faults = errors.Join(f.faults, k.lost)
			f.awaited, f.saving = k.crossings.await(), k.streamer.StartFlush()
			f.again = len(f.awaited.ids) > 0
		}
	} else if len(f.awaited.ids) > 0 {
		f.awaited.update(&k.crossings)
	}
	if !f.saving.Done() {
		return
	}
	err := f.saving.Err()
	if err == nil && len(f.awaited.ids) > 0 {
		if err = k.streamer.LastTick().Stats.SaveErr; err == nil {
			return
		}
	}
	if err == nil && f.again {
		f.saving, f.again = k.streamer.StartFlush(), false
		return
	}
	f.finish(w.named(errors.Join(f.faults, err, f.awaited.failed.err())))
}

func (f *flushTask) finish(err error) {
	if !f.done {
		f.done, f.err = true, err
	}
}

func (f *flushTask) Status() (bool, error) { return f.done, f.err }

func (f *flushTask) Progress() (done, total int) { return task.AllOrNothing(f) }

func (f *flushTask) Cancel() { f.finish(context.Canceled) }
