package terrain

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// cacheSide² columns are remembered, at 16 KiB each.
	cacheSide = 48
	// coarseCacheSide² are remembered for each coarser level, at 8 KiB each.
	coarseCacheSide = 40
)

// World is the landscape of one seed. It satisfies world.Leveled and
// world.Described, and is safe for concurrent use.
type World struct {
	seed    int64
	land    land
	x0, z0  int64 // where the origin lies on the land
	columns [cacheSide * cacheSide]atomic.Pointer[column]
	coarse  [lod.MaxLevels - 1][coarseCacheSide * coarseCacheSide]atomic.Pointer[coarseColumn]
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
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	low, high := w.land.floor-soilDepth, w.land.ceiling
	y0 := int64(c.Y) * size
	var col *column
	if y0 <= high && y0+size > low {
		col = w.column(c.X, c.Z)
		low, high = col.low, col.high
	}
	switch {
	case y0 > high:
		return voxel.Uniform(0), nil
	case y0+size <= low:
		return voxel.Uniform(stone), nil
	}
	return voxel.FromVoxels(w.land.fill(col, y0)), nil
}

func (w *World) column(x, z int32) *column {
	x0, z0 := w.x0+int64(x)*size, w.z0+int64(z)*size
	slot := &w.columns[cacheSlot(x, z, cacheSide)]
	c := slot.Load()
	if c == nil || c.x0 != x0 || c.z0 != z0 {
		c = w.land.column(x0, z0)
		slot.Store(c)
	}
	return c
}

// cacheSlot gives each column of any square with the given side a slot of its own.
func cacheSlot(x, z, side int32) int32 { return (x%side+side)%side + (z%side+side)%side*side }

// LoadLevel generates a chunk of any level of detail. A coarse one is sampled
// directly, so it costs about as much as a fine one. It fails only if ctx is
// done or the level is [lod.MaxLevels] or more.
func (w *World) LoadLevel(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
	switch {
	case k.Level == 0 || ctx.Err() != nil:
		return w.Load(ctx, k.Pos)
	case k.Level >= lod.MaxLevels:
		return nil, fmt.Errorf("terrain: level %d is past the last, which is %d", k.Level, lod.MaxLevels-1)
	}
	// As in Load, but in voxels of the level.
	low, high := w.land.floor>>k.Level-maxSkin, w.land.ceiling>>k.Level
	y0 := int64(k.Pos.Y) * size
	var col *coarseColumn
	if y0 <= high && y0+size > low {
		col = w.coarseColumn(k)
		low, high = col.low, col.high
	}
	switch {
	case y0 > high:
		return voxel.Uniform(0), nil
	case y0+size <= low:
		return voxel.Uniform(stone), nil
	}
	return voxel.FromVoxels(w.land.fillCoarse(col, y0)), nil
}

func (w *World) coarseColumn(k lod.Key) *coarseColumn {
	grid := lattice{w.x0 + int64(k.Pos.X)*size<<k.Level, w.z0 + int64(k.Pos.Z)*size<<k.Level, k.Level}
	slot := &w.coarse[k.Level-1][cacheSlot(k.Pos.X, k.Pos.Z, coarseCacheSide)]
	c := slot.Load()
	if c == nil || c.lattice != grid {
		c = w.land.coarseColumn(grid)
		slot.Store(c)
	}
	return c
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
