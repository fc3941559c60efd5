// Package reduction makes the coarse chunks of a world from its fine ones.
//
// The world is cut into tiles. Goroutines in the background reduce them, nearest
// first, and write each to a file of a cache. Chunks that are larger than a tile
// are made from the tiles' coarsest chunks and surveys when they are asked for.
package reduction

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/internal/recent"
	"github.com/chunkstream/chunkstream/world/internal/tilefile"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Config describes a Builder.
type Config struct {
	Source streaming.Source[*voxel.Chunk]
	Rule   *coarse.Rule
	// Areas hold every fine chunk that is not empty.
	Areas []streaming.Box
	// Stamp gives a text that changes with the reduced content of a box. If it is
	// nil, nothing is cached.
	Stamp  func(streaming.Box) (string, error)
	Folder tilefile.Folder
	// Expiry is the time after which other worlds' unused files are removed; 0 means never.
	Expiry  time.Duration
	Workers int
	// Near is the fine chunk to work outwards from.
	Near streaming.Coord
}

// Builder gives the coarse chunks of one world. It is safe for concurrent use.
type Builder struct {
	cfg    Config
	layout *layout
	// quick holds stacks that were reduced on demand, by the key of their lowest chunk.
	quick recent.Map[lod.Key, *content]

	life    context.Context // done once the Builder is closed, or its world is
	end     context.CancelCauseFunc
	running sync.WaitGroup
	wake    chan struct{} // tells an idle worker that the queue has a tile again

	mu    sync.Mutex
	near  streaming.Coord // a tile's position
	queue []*tile         // the nearest is last
	done  int             // tiles with content
	// allDone is closed while every tile has content.
	allDone        chan struct{}
	cacheErr, hole error // the first of each
}

// Start returns a Builder whose workers are running.
func Start(cfg Config) (*Builder, error) {
	l, err := newLayout(cfg.Areas)
	if err != nil {
		return nil, err
	}
	b := &Builder{
		cfg: cfg, layout: l, wake: make(chan struct{}, 1), allDone: make(chan struct{}),
		near: tileOf(lod.Key{Pos: cfg.Near}), queue: slices.Collect(maps.Values(l.tiles)),
	}
	b.quick.Size = quickStacks
	b.life, b.end = context.WithCancelCause(context.Background())
	if len(l.tiles) == 0 {
		close(b.allDone)
	}
	b.sortQueue()
	all := slices.Clone(b.queue)
	// One goroutine only looks in the cache, so that the progress soon shows all that is there.
	b.running.Go(func() {
		for _, t := range slices.Backward(all) {
			if b.life.Err() != nil {
				return
			}
			b.find(t)
		}
		if cfg.Stamp != nil {
			cfg.Folder.Tidy(time.Now(), cfg.Expiry)
		}
	})
	for range cfg.Workers {
		b.running.Go(b.work)
	}
	return b, nil
}

// Close stops the workers and waits for them. Later calls fail with cause.
func (b *Builder) Close(cause error) {
	b.end(cause)
	b.running.Wait()
}

// Prefer makes the workers go on outwards from a fine chunk.
func (b *Builder) Prefer(c streaming.Coord) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if near := tileOf(lod.Key{Pos: c}); near != b.near {
		b.near = near
		b.sortQueue()
	}
}

func (b *Builder) sortQueue() {
	distance := func(t *tile) int64 {
		dx, dy, dz := int64(t.pos.X-b.near.X), int64(t.pos.Y-b.near.Y)*tileHeight, int64(t.pos.Z-b.near.Z)
		return dx*dx + dy*dy + dz*dz
	}
	slices.SortFunc(b.queue, func(s, t *tile) int { return cmp.Compare(distance(t), distance(s)) })
}

// Progress counts tiles.
func (b *Builder) Progress() (done, total int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.done, len(b.layout.tiles)
}

// Wait returns once every tile has content, or that can no longer happen.
func (b *Builder) Wait(ctx context.Context) error {
	b.mu.Lock()
	allDone := b.allDone
	b.mu.Unlock()
	select {
	case <-allDone:
		return nil
	case <-b.life.Done():
		return context.Cause(b.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Err returns the first failure of the cache, and the first of a fine chunk.
func (b *Builder) Err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return errors.Join(b.cacheErr, b.hole)
}

func (b *Builder) warn(first *error, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*first = cmp.Or(*first, err)
}

func (b *Builder) work() {
	for b.life.Err() == nil {
		t := b.next()
		if t == nil {
			select {
			case <-b.wake:
			case <-b.life.Done():
			}
		} else if _, err := b.obtain(b.life, t); err != nil {
			b.end(err)
		}
	}
}

func (b *Builder) next() (t *tile) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.queue) - 1; last >= 0 {
		t, b.queue = b.queue[last], b.queue[:last]
	}
	return t
}

// fileOf returns the file that a tile's present content belongs in, or nil if there is none.
func (b *Builder) fileOf(t *tile) *tilefile.File {
	if b.cfg.Stamp == nil {
		return nil
	}
	lines := make([]string, len(t.areas))
	for i, area := range t.areas {
		stamp, err := b.cfg.Stamp(area)
		if err != nil {
			b.warn(&b.cacheErr, fmt.Errorf("part of the far view is not cached: %w", err))
			return nil
		}
		lines[i] = fmt.Sprintf("%d %q\n", [...]int32{area.Min.X, area.Min.Y, area.Min.Z, area.Max.X, area.Max.Y, area.Max.Z}, stamp)
	}
	slices.Sort(lines) // the areas come in any order
	file := b.cfg.Folder.File(t.pos, sha256.Sum256(fmt.Append(nil, lines)))
	return &file
}

// find returns a tile's content if it is in the cache or has been built, and otherwise nil.
func (b *Builder) find(t *tile) *content {
	t.lookedFor.Do(func() {
		if file := b.fileOf(t); file != nil && file.Check() == nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.setContent(t, &content{file: file})
		}
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	return t.content
}

// setContent needs the mutex, and a tile without content.
func (b *Builder) setContent(t *tile, c *content) {
	t.content = c
	if b.done++; b.done == len(b.layout.tiles) {
		close(b.allDone)
	}
}

// discard queues a tile again whose file could not be read.
func (b *Builder) discard(t *tile, bad *content) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.content != bad {
		return // another reader found out first
	}
	if b.done == len(b.layout.tiles) {
		b.allDone = make(chan struct{})
	}
	b.done--
	t.content, t.damaged, b.queue = nil, t.damaged+1, append(b.queue, t)
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// obtain returns a tile's content. It builds it on this goroutine, unless another is at it.
func (b *Builder) obtain(ctx context.Context, t *tile) (*content, error) {
	b.find(t)
	for {
		b.mu.Lock()
		c, other, damaged := t.content, t.building, t.damaged
		if c == nil && other == nil {
			t.building = make(chan struct{})
		}
		b.mu.Unlock()
		switch {
		case c != nil:
			return c, nil
		case other == nil:
			// A disk that loses a file twice would have it built without end.
			return b.build(ctx, t, damaged < 2)
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// build is called by the goroutine that set t.building.
func (b *Builder) build(ctx context.Context, t *tile, toDisk bool) (c *content, err error) {
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if c != nil {
			b.setContent(t, c)
		}
		close(t.building)
		t.building = nil
	}()
	var file *tilefile.File
	if toDisk {
		// The stamp is taken first, so that a change during the build makes the file stale.
		file = b.fileOf(t)
	}
	p := b.newPass(t, func(level uint8) bool { return file != nil || isSlow(level) })
	top, err := p.stack(ctx, tileLevel, t.pos.X, t.pos.Z)
	if err != nil {
		return nil, err
	}
	records := p.records
	if top.Survey != nil {
		records = append(records, tilefile.Record{Key: tilefile.SurveyKey, Data: tilefile.EncodeSurvey(top.Survey)})
	}
	// A hole is not stored, since its cause may pass.
	if b.warn(&b.hole, p.hole); file != nil && p.hole == nil {
		err := file.Write(records)
		if err == nil {
			return &content{file: file}, nil
		}
		b.warn(&b.cacheErr, fmt.Errorf("the far view cannot be cached, and will be made again next time: %w", err))
	}
	return inMemory(records, isSlow), nil
}

func (b *Builder) newPass(t *tile, keep func(level uint8) bool) *pass {
	return &pass{source: b.cfg.Source, rule: b.cfg.Rule, tile: t, keep: keep}
}
