package lod

import (
	"context"
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// The methods here mean what a [streaming.Streamer]'s do. Their coordinates are those of level 0.

// Edit lets change alter a resident chunk of level 0, and marks the chunk unsaved.
// The next tick hands it to the sink again and folds it into the coarser levels, at
// no cost to the budget. change must not keep the pointer.
func (p *Pyramid[T]) Edit(c streaming.Coord, change func(*T)) error {
	return p.made().engine.Edit(space.Coord(c), change)
}

// EditAll is a transaction; see [streaming.Streamer.EditAll].
func (p *Pyramid[T]) EditAll(chunks []streaming.Coord, change func([]*T)) error {
	return p.made().engine.EditAll(engine.Coords[space.Coord](chunks), change)
}

// Flush saves every edit made so far, and waits until the store has them or ctx
// ends. If it returns nil they survive a crash, at every level. After an error they
// are still held, and later ticks try again. Without a store it does nothing.
func (p *Pyramid[T]) Flush(ctx context.Context) error { return p.made().engine.Flush(ctx) }

// StartFlush is [Pyramid.Flush] that does not wait: ticks carry it on, or Close does.
func (p *Pyramid[T]) StartFlush() *streaming.Request {
	return (*streaming.Request)(p.made().engine.StartFlush())
}

// Unsaved yields the edited chunks that no store holds yet, also after a failed
// Close. The loop must not change the pyramid.
func (p *Pyramid[T]) Unsaved() iter.Seq2[streaming.Coord, T] {
	return engine.Unsaved[streaming.Coord](p.made().engine)
}

// Discard gives up a chunk's unsaved edits, at every level; see [streaming.Streamer.Discard].
func (p *Pyramid[T]) Discard(c streaming.Coord) bool { return p.made().engine.Discard(space.Coord(c)) }

// Fetch loads one chunk of level 0 ahead of all others; see [streaming.Streamer.Fetch].
func (p *Pyramid[T]) Fetch(c streaming.Coord, callback func(T, error)) *streaming.Request {
	return (*streaming.Request)(p.made().engine.Fetch(space.Coord(c), p.front.tree.inside(Key{Pos: c}), callback))
}

// Invalidate says that there is newer content for a chunk; see [streaming.Streamer.Invalidate].
// At level 0 its ancestors follow, if there is a Fold. Above, only that chunk's source has changed.
func (p *Pyramid[T]) Invalidate(k Key) {
	if !p.made().front.tree.inside(k) {
		return
	}
	if k.Level > 0 && p.front.cached {
		p.front.ledger.distrust(k)
	}
	p.engine.Invalidate(k.address())
}
