package lod

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
)

// newEdits connects the core's saving to the ledger, which has every unsaved chunk.
func newEdits[T any](c *Config[T], l *ledger[T]) *persist.Edits[streaming.Coord] {
	config := persist.Config[streaming.Coord]{
		Encode: func(pos streaming.Coord) ([]byte, error) {
			data, _ := l.held(pos)
			return c.Codec.Encode(data)
		},
		Refusal: func(err error) bool {
			return errors.Is(err, streaming.ErrRefused) || errors.Is(err, streaming.ErrLimit) || errors.Is(err, streaming.ErrInvalid)
		},
		Saved: l.saved, AutosaveTicks: c.AutosaveTicks, BackOff: c.backOff(),
	}
	if store := c.Store; store != nil {
		config.Save = func(ctx context.Context, batch []persist.Record[streaming.Coord]) error {
			records := make([]streaming.Record, len(batch))
			for i, r := range batch {
				records[i] = streaming.Record{Pos: r.Key, Data: r.Data}
			}
			return store.Save(ctx, records)
		}
	}
	return persist.New(config)
}

// Edit lets change alter a resident chunk of level 0, and marks the chunk unsaved.
// The next tick hands it to the sink again and folds it into the coarser levels, at
// no cost to the budget. change must not keep the pointer.
func (p *Pyramid[T]) Edit(c streaming.Coord, change func(*T)) error {
	n := p.made().tree.find(Key{Pos: c})
	switch {
	case p.closed:
		return fmt.Errorf("edit chunk %v: %w", c, streaming.ErrClosed)
	case change == nil:
		return fmt.Errorf("edit chunk %v: %w: the function is nil", c, streaming.ErrInvalid)
	case p.config.Levels > 1 && p.config.Fold == nil:
		return fmt.Errorf("edit chunk %v: %w: lod.Config.Fold is nil, so the edit could not reach the coarser levels", c, streaming.ErrInvalid)
	case n == nil || !n.resident:
		return fmt.Errorf("edit chunk %v: %w", c, streaming.ErrNotResident)
	}
	outer := p.inside
	p.inside = "an edit"
	// Marked afterwards, even after a panic, so that a Flush inside change cannot clear the mark.
	defer func() {
		p.inside = outer
		p.edits.Mark(c)
		p.folds.changed(n)
	}()
	p.ledger.edit(c, p.contents.of(n), change)
	return nil
}

// Flush saves every edit made so far, and waits until the store has them or ctx
// ends. If it returns nil they survive a crash, at every level. After an error they
// are still held, and later ticks try again. Without a store it does nothing.
func (p *Pyramid[T]) Flush(ctx context.Context) error { return p.made().edits.Flush(ctx) }

// Unsaved yields the edited chunks that no store holds yet, also after a failed
// Close. The loop must not change the pyramid.
func (p *Pyramid[T]) Unsaved() iter.Seq2[streaming.Coord, T] {
	return maps.All(p.made().ledger.unsaved)
}

// saveQueueFull reports whether loads must wait for the store.
func (p *Pyramid[T]) saveQueueFull() bool {
	limit := p.config.MaxUnsaved
	return p.edits.Len() >= limit && (p.edits.Down() || p.edits.Backlog() >= limit)
}
