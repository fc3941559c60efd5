package terrain

import (
	"context"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// World is the landscape of one seed. It satisfies world.Leveled and
// world.Described, and is safe for concurrent use.
type World struct {
	seed   int64
	land   land
	x0, z0 int64 // where the origin lies on the land
	stacks [lod.MaxLevels]stackCache
}

// New returns a seed's landscape of coasts, hills and mountains up to 160 voxels high.
func New(seed int64) *World { return newWorld(lowlands, seed) }

// NewHighlands returns a seed's landscape of wide valleys, and ranges between
// 1,000 and 2,000 voxels high. It is made to be seen with levels of detail.
func NewHighlands(seed int64) *World { return newWorld(highlands, seed) }

func newWorld(kind landscape, seed int64) *World {
	w := &World{seed: seed, land: newLand(kind, seed)}
	w.x0, w.z0 = w.land.home()
	return w
}

// Load generates a chunk. It fails only if ctx is done.
func (w *World) Load(ctx context.Context, c streaming.Coord) (*voxel.Chunk, error) {
	return w.LoadLevel(ctx, lod.Key{Pos: c})
}

// LoadLevel generates a chunk of any level of detail. A coarse one is sampled
// directly, so it costs about as much as a fine one. It fails only if ctx is
// done or the level is [lod.MaxLevels] or more.
func (w *World) LoadLevel(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if k.Level >= lod.MaxLevels {
		return nil, fmt.Errorf("terrain: level %d is past the last, which is %d", k.Level, lod.MaxLevels-1)
	}
	y0 := int64(k.Pos.Y) * size
	if chunk := uniformChunk(y0, w.land.floor>>k.Level-maxSkin-1, w.land.ceiling>>k.Level); chunk != nil {
		return chunk, nil
	}
	return w.stacks[k.Level].chunk(&w.land, k.Pos.X, k.Pos.Z, y0, func() stack {
		if k.Level == 0 {
			return w.column(k.Pos.X, k.Pos.Z)
		}
		return w.land.coarseColumn(lattice{w.x0 + int64(k.Pos.X)*size<<k.Level, w.z0 + int64(k.Pos.Z)*size<<k.Level, k.Level})
	}), nil
}

func (w *World) column(x, z int32) *column {
	return w.land.column(w.x0+int64(x)*size, w.z0+int64(z)*size)
}

// Height returns a height above the ground and the water at (x, z), without
// generating a chunk. That is their surface, except among crags, where it can be
// up to 32 voxels higher. Trees, which are up to 13 tall, do not count.
func (w *World) Height(x, z int64) int64 {
	height, crag := w.land.relief(w.x0+x, w.z0+z)
	return max((height+max(crag-one, 0))>>places+1, 0)
}

// Bounds reports that the terrain is endless.
func (*World) Bounds() (streaming.Box, bool) { return streaming.Box{}, false }

// Focus returns the surface around the origin, facing water and a mountain.
func (w *World) Focus() voxel.Focus {
	low, high := w.land.ceiling, int64(0)
	for c := range (streaming.Box{Min: streaming.Coord{X: -1, Z: -2}, Max: streaming.Coord{Z: 2}}).All() {
		col := w.column(c.X, c.Z)
		low, high = min(low, max(col.low+soilDepth+1, 0)), max(high, col.high+1)
	}
	_, top := w.column(0, 0).ground[0][0].span()
	return voxel.Focus{
		Min:    streaming.Vec3{X: -size, Y: float64(low), Z: -2 * size},
		Max:    streaming.Vec3{X: size, Y: float64(high), Z: 3 * size},
		Target: streaming.Vec3{Y: float64(top + 1)},
		Facing: streaming.Vec3{Z: -1},
	}
}

// ID names the landscape, its version and the seed.
func (w *World) ID() string { return fmt.Sprintf("%s seed %d", w.land.name, w.seed) }

// Close does nothing: the terrain holds no files.
func (*World) Close() error { return nil }
