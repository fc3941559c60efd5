package lod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// built is the content that a load produced.
type built[T any] struct {
	data   T
	edited bool // some edit has been folded in
	// lacking says why an edit below a coarse chunk could not be folded in. The
	// chunk is shown without it, since one damaged record must not hide a landscape.
	lacking error
}

// builder is the workers' side of a load. A base chunk that the store lacks comes from the
// source. A coarse chunk is the source's, with every edited chunk below it folded
// in. So the store's base chunks are the only truth, and no crash can leave a
// coarse chunk that disagrees with them.
type builder[T any] struct {
	source Source[T]
	store  streaming.Store // may be nil
	codec  streaming.Codec[T]
	fold   func(*T, T, Key)
	ledger *ledger[T]
	cache  *cache[T] // may be nil
	bounds space.Box

	// life is for listing the store and writing the cache, which serve more than the load that does them.
	life    context.Context
	listing chan struct{} // full while somebody lists the store
	done    atomic.Bool   // its chunks are in the ledger
}

func newBuilder[T any](c *Config[T], l *ledger[T], bounds space.Box) *builder[T] {
	b := &builder[T]{
		source: c.Source, store: c.Store, codec: c.Codec, fold: c.Fold, ledger: l, bounds: bounds,
		listing: make(chan struct{}, 1),
	}
	if c.Cache != nil {
		b.cache = &cache[T]{records: c.Cache, store: c.Store, codec: c.Codec, ledger: l}
	}
	return b
}

// read returns a base chunk as the store has it.
func (b *builder[T]) read(ctx context.Context, c streaming.Coord) (data T, found bool, err error) {
	if b.store == nil {
		return data, false, nil
	}
	record, found, err := b.store.Load(ctx, c)
	if err == nil && found {
		data, err = engine.Decode(b.codec, record)
	}
	return data, found, err
}

func (b *builder[T]) generate(ctx context.Context, at space.Address) (none T, err error) {
	if at.Level == 0 {
		return b.source.LoadLevel(ctx, keyOf(at))
	}
	if err := b.list(ctx); err != nil {
		return none, fmt.Errorf("list the edited chunks: %w", err)
	}
	var toCache []streaming.Record
	defer b.cache.write(b.life, &toCache)
	r, err := b.coarse(ctx, keyOf(at), &toCache)
	if err == nil && r.lacking != nil {
		err = fetch.Incomplete{Err: r.lacking}
	}
	return r.data, err
}

// list puts the store's chunks in the ledger, unless that has been done.
func (b *builder[T]) list(ctx context.Context) error {
	if b.store == nil || b.done.Load() {
		return nil
	}
	select {
	case b.listing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-b.listing }()
	if b.done.Load() {
		return nil
	}
	for c, err := range b.store.(Lister).List(b.life) {
		if err != nil {
			return err
		}
		if b.bounds.Contains(space.Coord(c)) {
			b.ledger.found(c)
		}
	}
	b.done.Store(true)
	return nil
}

// coarse builds a chunk above level 0. It holds one chunk of each level at a time.
func (b *builder[T]) coarse(ctx context.Context, k Key, toCache *[]streaming.Record) (r built[T], err error) {
	cached, hit, entry := b.cache.find(ctx, k)
	if hit {
		return built[T]{data: cached, edited: true}, nil
	}
	if r.data, err = b.source.LoadLevel(ctx, k); err != nil {
		return r, err
	}
	for child := range childrenIn(k, b.ledger.below(k).octants) {
		if err := ctx.Err(); err != nil {
			return r, err
		}
		// A real failure is the one to report, rather than a wait.
		if err := b.foldIn(ctx, &r, child, toCache); r.lacking == nil || errors.Is(r.lacking, ErrNotReady) {
			r.lacking = cmp.Or(err, r.lacking)
		}
	}
	if r.lacking == nil {
		b.cache.add(b.life, toCache, entry, r.data)
	}
	return r, nil
}

// foldIn folds into parent as much as can be had of a child, and says what is lacking.
func (b *builder[T]) foldIn(ctx context.Context, parent *built[T], k Key, toCache *[]streaming.Record) error {
	fold := func(child T) {
		b.fold(&parent.data, child, k)
		parent.edited = true
	}
	if k.Level > 0 {
		child, err := b.coarse(ctx, k, toCache)
		if err != nil {
			return fmt.Errorf("the edits in %v are left out: %w", k, err)
		}
		if child.edited {
			fold(child.data)
		}
		return child.lacking
	}
	if b.ledger.withUnsaved(k.Pos, fold) {
		return nil
	}
	child, found, err := b.read(ctx, k.Pos)
	if err != nil {
		return fmt.Errorf("the edits in %v are left out: %w", k, err)
	}
	if found { // or it was only invalidated, or deleted since the listing
		fold(child)
	}
	return nil
}
