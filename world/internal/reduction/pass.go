package reduction

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// pass reduces some or all of a tile from its fine chunks.
type pass struct {
	source  streaming.Source[*voxel.Chunk]
	reducer *voxel.Reducer
	tile    *tile
	// made, if it is not nil, hears of each coarse chunk that is not empty.
	made func(lod.Key, *voxel.Chunk)
	// hole is the first error of a fine chunk. Such a chunk counts as empty, so
	// that one damaged column does not take a square kilometre with it.
	hole error
}

// stack returns the chunks of a level at (x, z), from the height y0 to y1. Nil
// stands for an empty one. Chunks above one another are loaded together, since
// they come from the same columns of a file.
func (p *pass) stack(ctx context.Context, level uint8, x, z, y0, y1 int32) ([]*voxel.Chunk, error) {
	if !p.tile.touches(level, streaming.Box{Min: streaming.Coord{X: x, Y: y0, Z: z}, Max: streaming.Coord{X: x, Y: y1, Z: z}}) {
		return nil, nil
	}
	chunks := make([]*voxel.Chunk, y1-y0+1)
	if level == 0 {
		for i := range chunks {
			var err error
			if chunks[i], err = p.load(ctx, streaming.Coord{X: x, Y: y0 + int32(i), Z: z}); err != nil {
				return nil, err
			}
		}
		return chunks, nil
	}
	for quarter := range int32(4) {
		cx, cz := 2*x+quarter%2, 2*z+quarter/2
		children, err := p.stack(ctx, level-1, cx, cz, 2*y0, 2*y1+1)
		if err != nil {
			return nil, err
		}
		for i, child := range children {
			if child != nil {
				chunks[i/2] = orEmpty(chunks[i/2])
				p.reducer.Fold(chunks[i/2], child, streaming.Coord{X: cx, Y: int32(i), Z: cz})
			}
		}
	}
	for i := range chunks {
		if chunks[i] = compact(chunks[i]); chunks[i] != nil && p.made != nil {
			p.made(lod.Key{Level: level, Pos: streaming.Coord{X: x, Y: y0 + int32(i), Z: z}}, chunks[i])
		}
	}
	return chunks, nil
}

// load fails only if no more can be loaded at all.
func (p *pass) load(ctx context.Context, c streaming.Coord) (chunk *voxel.Chunk, err error) {
	if !p.tile.touches(0, streaming.Box{Min: c, Max: c}) {
		return nil, nil
	}
	defer func() {
		// On a goroutine in the background, nobody else could recover.
		if v := recover(); v != nil {
			err = fmt.Errorf("the world panicked: %v", v)
		}
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if err != nil && !errors.Is(err, fs.ErrClosed) {
			if p.hole == nil {
				p.hole = fmt.Errorf("chunk %v is left out of the far view: %w", c, err)
			}
			chunk, err = nil, nil
		}
	}()
	chunk, err = p.source.Load(ctx, c)
	return compact(chunk), err
}

// compact makes a chunk of one material uniform, and an empty one nil.
func compact(c *voxel.Chunk) *voxel.Chunk {
	if c == nil {
		return nil
	}
	if _, uniform := c.Uniform(); !uniform {
		var voxels [voxel.ChunkVolume]voxel.Voxel
		c.CopyTo(&voxels)
		c = voxel.Pack(&voxels)
	}
	if v, uniform := c.Uniform(); uniform && v == 0 {
		return nil
	}
	return c
}

func orEmpty(c *voxel.Chunk) *voxel.Chunk {
	if c == nil {
		return voxel.Uniform(0)
	}
	return c
}
