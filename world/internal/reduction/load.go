package reduction

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/internal/tilefile"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// quickStacks is more than a view of radius 8 has at one level.
const quickStacks = 400

var errNotReady = fmt.Errorf("this part of the world is not reduced yet: %w", lod.ErrNotReady)

// LoadLevel returns a chunk of any level but 0. Its voxels do not depend on
// whether they come from the cache. Without wait, it returns lod.ErrNotReady
// where it would build a tile or wait for one.
func (b *Builder) LoadLevel(ctx context.Context, k lod.Key, wait bool) (*voxel.Chunk, error) {
	if b.life.Err() != nil {
		return nil, context.Cause(b.life)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if k.Level >= lod.MaxLevels {
		return nil, fmt.Errorf("level %d is past the last, which is %d", k.Level, lod.MaxLevels-1)
	}
	tiles := b.layout.tilesOf(k)
	if len(tiles) == 0 {
		return voxel.Uniform(0), nil
	}
	// Looking at every tile first saves folding some of them in vain, again and again.
	for _, t := range tiles {
		if !wait && k.Level > 1 && b.find(t) == nil {
			return nil, errNotReady
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(b.life, func() { cancel(context.Cause(b.life)) })()
	l := load{b, wait}
	if k.Level <= tileLevel {
		return l.chunk(ctx, tiles[0], k)
	}
	s, err := l.stack(ctx, k.Level, k.Pos.X, k.Pos.Z, k.Pos.Y, k.Pos.Y)
	if err != nil {
		return nil, err
	}
	return cmp.Or(s.Chunks[k.Pos.Y], voxel.Uniform(0)), nil
}

// SpansTiles reports whether a chunk of a level is made afresh from several tiles at each load.
func SpansTiles(level uint8) bool { return level > tileLevel }

// load is one call of LoadLevel.
type load struct {
	*Builder
	wait bool
}

// stack returns the chunks from y0 to y1 of a stack of tileLevel or coarser.
func (l load) stack(ctx context.Context, level uint8, x, z, y0, y1 int32) (coarse.Stack, error) {
	tiles := l.layout.stackAt(level, x, z)
	if ctx.Err() != nil || len(tiles) == 0 {
		return coarse.Stack{}, context.Cause(ctx)
	}
	if level > tileLevel {
		quarters, err := quartersOf(x, z, func(x, z int32) (coarse.Stack, error) { return l.stack(ctx, level-1, x, z, 2*y0, 2*y1+1) })
		if err != nil {
			return coarse.Stack{}, err
		}
		return l.cfg.Rule.Reduce(level, quarters, y0, y1), nil
	}
	s := coarse.Stack{Chunks: map[int32]*voxel.Chunk{}}
	for _, t := range slices.SortedFunc(slices.Values(tiles), func(a, b *tile) int { return cmp.Compare(a.pos.Y, b.pos.Y) }) {
		survey, err := fromTile(ctx, l, t, tilefile.SurveyKey, tilefile.DecodeSurvey)
		if err != nil {
			return s, err
		}
		s.Survey = coarse.Overlay(s.Survey, survey, level)
		box := coarsen(t.hull, level)
		box.Min.Y, box.Max.Y = max(box.Min.Y, y0), min(box.Max.Y, y1)
		for pos := range box.All() {
			chunk, err := l.chunk(ctx, t, lod.Key{Level: level, Pos: pos})
			if err != nil {
				return s, err
			}
			if !coarse.IsEmpty(chunk) {
				s.Chunks[pos.Y] = chunk
			}
		}
	}
	return s, nil
}

func (l load) chunk(ctx context.Context, t *tile, k lod.Key) (*voxel.Chunk, error) {
	return fromTile(ctx, l, t, k, tilefile.Decode)
}

// fromTile decodes one of a tile's records. If that is damaged, it has the tile built again.
func fromTile[T any](ctx context.Context, l load, t *tile, k lod.Key, decode func([]byte) (T, error)) (none T, err error) {
	level := k.Level
	if k == tilefile.SurveyKey {
		level = tileLevel
	}
	for {
		c := l.find(t)
		switch {
		case c.has(level):
			record, err := c.read(k)
			if err == nil {
				if value, err := decode(record); err == nil {
					return value, nil
				}
			}
			l.discard(t, c)
		case level == 1 || c != nil:
			// Level 1 is needed only near the viewer, and at once. To do the same for
			// level 2 ahead of its tile would be to do much of the work twice.
			stack, err := l.quickStack(ctx, t, k)
			if err != nil {
				return none, err
			}
			return decode(stack.records[k])
		case !l.wait:
			return none, errNotReady
		default:
			if _, err := l.obtain(ctx, t); err != nil {
				return none, err
			}
		}
	}
}

// quickStack reduces the stack that holds a chunk, and remembers it for the chunks above and below.
func (b *Builder) quickStack(ctx context.Context, t *tile, k lod.Key) (*content, error) {
	k.Pos.Y = coarsen(t.hull, k.Level).Min.Y
	if c, ok := b.quick.Get(k); ok {
		return c, nil
	}
	wanted := func(level uint8) bool { return level == k.Level }
	p := b.newPass(t, wanted)
	if _, err := p.stack(ctx, k.Level, k.Pos.X, k.Pos.Z); err != nil {
		return nil, err
	}
	c := inMemory(p.records, wanted)
	if p.hole == nil {
		b.quick.Put(k, c)
	}
	return c, nil
}
