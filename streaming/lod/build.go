package lod

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/keep"
)

// built is the content that a load produced.
type built[T any] struct {
	data T
	// lacking says why an edit below a coarse chunk could not be folded in. The
	// chunk is shown without it, since one damaged record must not hide a landscape.
	lacking error
}

// builder is the workers' side of a load. A base chunk comes from the store or the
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
	bounds streaming.Box

	// life is for listing the store and writing the cache, which serve more than the load that does them.
	life context.Context
	// listed holds whether the store's chunks are in the ledger. Whoever lists them takes the value out meanwhile.
	listed chan bool
}

func newBuilder[T any](life context.Context, c *Config[T], l *ledger[T], bounds streaming.Box) *builder[T] {
	b := &builder[T]{
		source: c.Source, store: c.Store, codec: c.Codec, fold: c.Fold, ledger: l, bounds: bounds,
		life: life, listed: make(chan bool, 1),
	}
	if c.Cache != nil {
		b.cache = &cache[T]{records: c.Cache, store: c.Store, codec: c.Codec, ledger: l}
	}
	b.listed <- c.Store == nil
	return b
}

func (b *builder[T]) loader() fetch.Loader[Key, built[T]] {
	l := fetch.Loader[Key, built[T]]{Generate: b.generate}
	if b.store != nil {
		l.Read = func(ctx context.Context, k Key, _ bool) (r built[T], found bool, err error) {
			if k.Level == 0 {
				r.data, found, err = b.read(keep.Mark(ctx), k.Pos)
			}
			return r, found, err
		}
	}
	return l
}

// read returns a base chunk as the store has it.
func (b *builder[T]) read(ctx context.Context, c streaming.Coord) (data T, found bool, err error) {
	record, found, err := b.store.Load(ctx, c)
	if err != nil || !found {
		return data, false, err
	}
	if data, err = b.codec.Decode(record); err != nil {
		return data, false, fmt.Errorf("%w: decode chunk %v: %w", streaming.ErrCorrupt, c, err)
	}
	return data, true, nil
}

func (b *builder[T]) generate(ctx context.Context, k Key) (r built[T], err error) {
	if k.Level == 0 {
		r.data, err = b.source.LoadLevel(ctx, k)
		return r, err
	}
	if err := b.list(ctx); err != nil {
		return r, fmt.Errorf("list the edited chunks: %w", err)
	}
	var toCache []streaming.Record
	defer b.cache.write(b.life, &toCache)
	return b.coarse(ctx, k, &toCache)
}

// list puts the store's chunks in the ledger, unless that has been done.
func (b *builder[T]) list(ctx context.Context) error {
	var done bool
	select {
	case done = <-b.listed:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { b.listed <- done }()
	if done {
		return nil
	}
	for c, err := range b.store.(Lister).List(b.life) {
		if err != nil {
			return err
		}
		if b.bounds.Contains(c) {
			b.ledger.found(c)
		}
	}
	done = true
	return nil
}

// coarse builds a chunk above level 0. It holds one chunk of each level at a time.
func (b *builder[T]) coarse(ctx context.Context, k Key, toCache *[]streaming.Record) (r built[T], err error) {
	cached, hit, entry := b.cache.find(ctx, k)
	if hit {
		return built[T]{data: cached}, nil
	}
	if r.data, err = b.source.LoadLevel(ctx, k); err != nil {
		return r, err
	}
	for child := range childrenIn(k, b.ledger.below(k).octants) {
		if err := ctx.Err(); err != nil {
			return r, err
		}
		// A real failure is the one to report, rather than a wait.
		if err := b.foldIn(ctx, &r.data, child, toCache); r.lacking == nil || errors.Is(r.lacking, ErrNotReady) {
			r.lacking = cmp.Or(err, r.lacking)
		}
	}
	if r.lacking == nil {
		b.cache.add(b.life, toCache, entry, r.data)
	}
	return r, nil
}

// foldIn folds into parent as much as can be had of a child, and says what is lacking.
func (b *builder[T]) foldIn(ctx context.Context, parent *T, k Key, toCache *[]streaming.Record) error {
	if k.Level > 0 {
		child, err := b.coarse(ctx, k, toCache)
		if err != nil {
			return fmt.Errorf("the edits in %v are left out: %w", k, err)
		}
		b.fold(parent, child.data, k)
		return child.lacking
	}
	if b.ledger.withUnsaved(k.Pos, func(child T) { b.fold(parent, child, k) }) {
		return nil
	}
	child, found, err := b.read(ctx, k.Pos)
	if err != nil {
		return fmt.Errorf("the edits in %v are left out: %w", k, err)
	}
	if found { // or it was deleted since the listing
		b.fold(parent, child, k)
	}
	return nil
}
