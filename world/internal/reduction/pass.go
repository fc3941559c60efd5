package reduction

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/internal/tilefile"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// pass reduces some or all of a tile from its fine chunks.
type pass struct {
	source streaming.Source[*voxel.Chunk]
	rule   *coarse.Rule
	tile   *tile
	// keep says which levels' chunks go into records. Empty ones never do.
	keep    func(level uint8) bool
	records []tilefile.Record
	// hole is the first error of a fine chunk. Such a chunk counts as empty, so
	// that one damaged column does not take a square kilometre with it.
	hole error
}

// stack returns the tile's chunks of a level at (x, z). It needs them all, since
// only the whole stack tells where the surface is.
func (p *pass) stack(ctx context.Context, level uint8, x, z int32) (coarse.Stack, error) {
	box := coarsen(p.tile.hull, level)
	box.Min.X, box.Max.X, box.Min.Z, box.Max.Z = x, x, z, z
	if !p.tile.touches(level, box) {
		return coarse.Stack{}, nil
	}
	if level == 0 {
		return p.fineStack(ctx, box)
	}
	quarters, err := quartersOf(x, z, func(x, z int32) (coarse.Stack, error) { return p.stack(ctx, level-1, x, z) })
	if err != nil {
		return coarse.Stack{}, err
	}
	s := p.rule.Reduce(level, quarters, box.Min.Y, box.Max.Y)
	for pos := range box.All() {
		if chunk := s.Chunks[pos.Y]; chunk != nil && p.keep(level) {
			p.records = append(p.records, tilefile.Record{Key: lod.Key{Level: level, Pos: pos}, Data: tilefile.Encode(chunk)})
		}
	}
	return s, nil
}

// quartersOf gets the four stacks one level below that at (x, z).
func quartersOf(x, z int32, get func(x, z int32) (coarse.Stack, error)) (quarters [4]coarse.Stack, err error) {
	for i := int32(0); i < 4 && err == nil; i++ {
		quarters[i], err = get(2*x+i%2, 2*z+i/2)
	}
	return quarters, err
}

func (p *pass) fineStack(ctx context.Context, box streaming.Box) (coarse.Stack, error) {
	chunks := map[int32]*voxel.Chunk{}
	for c := range box.All() {
		chunk, err := p.load(ctx, c)
		if err != nil {
			return coarse.Stack{}, err
		}
		if !coarse.IsEmpty(chunk) {
			chunks[c.Y] = chunk
		}
	}
	return p.rule.Fine(chunks), nil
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
	return p.source.Load(ctx, c)
}
