package tiles

import (
	"context"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
)

// World generates caves from a seed. It is a streaming.Source of chunks, and
// is safe for concurrent use.
type World struct {
	seed    int64
	density densityMap
}

// New returns the world of a seed.
func New(seed int64) *World { return &World{seed, newDensityMap(seed)} }

// ID names the world for a save file: the generator's version and the seed.
func (w *World) ID() string { return fmt.Sprintf("tiles/1 seed %d", w.seed) }

// Spawn returns a place to start: the middle of a hall that tunnels lead out
// of, with no wall within 6 tiles.
func (w *World) Spawn() streaming.Vec3 { return streaming.Vec3{X: spawnTile + 0.5, Y: spawnTile + 0.5} }

// Load generates chunk c, whose Z must be 0. The result depends on the seed and c alone.
func (w *World) Load(ctx context.Context, c streaming.Coord) (*Chunk, error) {
	if c.Z != 0 {
		return nil, fmt.Errorf("tiles: %w: chunk %v is not on a 2D grid; give the tracker tiles.Grid()", streaming.ErrInvalid, c)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	chunk := new(Chunk)
	w.density.fill(chunk, float64(c.X)*ChunkSize-spawnTile, float64(c.Y)*ChunkSize-spawnTile)
	return chunk, nil
}
