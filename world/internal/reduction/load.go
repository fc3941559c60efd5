package reduction

import (
	"context"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/tilefile"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var errNotReady = fmt.Errorf("this part of the world is not reduced yet: %w", lod.ErrNotReady)

// LoadLevel returns a chunk of any level but 0. Its voxels do not depend on
// whether they come from the cache.
func (b *Builder) LoadLevel(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
	if b.life.Err() != nil {
		return nil, context.Cause(b.life)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if k.Level >= lod.MaxLevels {
		return nil, fmt.Errorf("level %d is past the last, which is %d", k.Level, lod.MaxLevels-1)
	}
	// Looking at every tile first saves folding some of them in vain, again and again.
	for _, t := range b.layout.tilesOf(k) {
		if b.cfg.NoWait && k.Level > 1 && b.find(t) == nil {
			return nil, errNotReady
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(b.life, func() { cancel(context.Cause(b.life)) })()
	chunk, err := b.chunk(ctx, k)
	if err != nil {
		return nil, err
	}
	return orEmpty(chunk), nil
}

// chunk may return nil for an empty chunk.
func (b *Builder) chunk(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
	tiles := b.layout.tilesOf(k)
	switch {
	case ctx.Err() != nil || len(tiles) == 0:
		return nil, context.Cause(ctx)
	case k.Level <= tileLevel:
		return b.fromTile(ctx, tiles[0], k)
	}
	parent := voxel.Uniform(0)
	for i := range int32(8) {
		pos := streaming.Coord{X: 2*k.Pos.X + i&1, Y: 2*k.Pos.Y + i>>1&1, Z: 2*k.Pos.Z + i>>2}
		child, err := b.chunk(ctx, lod.Key{Level: k.Level - 1, Pos: pos})
		if err != nil {
			return nil, err
		}
		b.cfg.Reducer.Fold(parent, child, pos)
	}
	return compact(parent), nil
}

func (b *Builder) fromTile(ctx context.Context, t *tile, k lod.Key) (*voxel.Chunk, error) {
	for {
		c := b.find(t)
		switch {
		case c.has(k.Level):
			record, err := c.read(k)
			if err == nil {
				if chunk, err := tilefile.Decode(record); err == nil {
					return chunk, nil
				}
			}
			b.discard(t, c)
		case k.Level == 1 || c != nil:
			// Level 1 is needed only near the viewer, and at once. To do the same for
			// level 2 ahead of its tile would be to do much of the work twice.
			chunks, err := b.newPass(t).stack(ctx, k.Level, k.Pos.X, k.Pos.Z, k.Pos.Y, k.Pos.Y)
			if err != nil {
				return nil, err
			}
			return chunks[0], nil
		case b.cfg.NoWait:
			return nil, errNotReady
		default:
			if _, err := b.obtain(ctx, t); err != nil {
				return nil, err
			}
		}
	}
}
