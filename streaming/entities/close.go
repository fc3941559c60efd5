package entities

import (
	"context"
	"errors"
	"fmt"
)

// Close saves every entity, ends the viewers, and leaves no goroutine behind. The live rows
// stay in the table, and later changes to them are not saved. Close the store afterwards.
//
// If the store fails, the entities are still held: mend the cause and call Close again.
func (w *World[R]) Close() error { return w.Shutdown(context.Background()) }

// Shutdown is [World.Close] with a deadline. It may be called again.
func (w *World[R]) Shutdown(ctx context.Context) error {
	if w.core == nil {
		return errZeroWorld
	}
	if !w.closed {
		if w.keeper != nil {
			w.keeper.retryLoads()
		}
		w.tick()
		w.closed = true
		w.leftOut = w.scanner.faults.err(&w.roster)
		w.audience.close()
	}
	w.closeErr = w.leftOut
	if w.keeper != nil {
		w.closeErr = errors.Join(w.leftOut, w.keeper.lost, w.keeper.shutdown(ctx))
		w.ids.stop(ctx)
	}
	for _, f := range w.flushes {
		f.finish(w.named(w.closeErr))
	}
	w.flushes = nil
	return w.named(w.closeErr)
}

// shutdown returns nil once every row is in a stored record. One that could
// not cross is safe in its old record, and goes on when that is next loaded.
func (k *keeper) shutdown(ctx context.Context) error {
	if k.closed {
		if err := k.streamer.Shutdown(ctx); err != nil || k.limbo.asleep == nil {
			return err
		}
		// A closed streamer loads nothing, so the rows that have no record need a new one.
		if err := k.openStreamer(); err != nil {
			return err
		}
		for _, id := range k.limbo.asleep.ID() {
			if id != 0 {
				k.crossings.add(traveller{id, &k.limbo})
			}
		}
	}
	flushErr := k.flush(ctx)
	if !k.closed {
		k.closed = true
		k.unloads.Close()
		for _, one := range k.crossings.list {
			if s, live := k.roster.find(one.id); live && one.asleepIn == nil && k.roster.entities[s].home == nil {
				k.kind.putLive(k.limbo.sleepers(k.kind), &k.roster.entities[s])
			}
		}
	}
	err := k.streamer.Shutdown(ctx)
	if k.limbo.asleep != nil {
		return errors.Join(fmt.Errorf("new entities left unsaved (%d): %w", k.limbo.asleep.Len(), flushErr), err)
	}
	return err
}
