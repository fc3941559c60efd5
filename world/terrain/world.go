package terrain

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// generation is part of the ID. Raise it with any change to the voxels that a
// seed gives, so that saved edits are never laid over other ground.
const generation = 1

// cacheSide² columns are remembered, at 16 KiB each.
const cacheSide = 48

// World is the landscape of one seed. It satisfies world.World, and is safe for concurrent use.
type World struct {
	seed    int64
	land    land
	x0, z0  int64 // where the origin lies on the land
	columns [cacheSide * cacheSide]atomic.Pointer[column]
}

// New returns the landscape of a seed.
func New(seed int64) *World {
	w := &World{seed: seed, land: newLand(seed)}
	w.x0, w.z0 = w.land.home()
	return w
}

// Load generates a chunk. It fails only if ctx is done.
func (w *World) Load(ctx context.Context, c streaming.Coord) (*voxel.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	low, high := int64(seaFloor-soilDepth), int64(ceiling)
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
	wrap := func(v int32) int32 { return (v%cacheSide + cacheSide) % cacheSide }
	slot := &w.columns[wrap(x)+cacheSide*wrap(z)]
	c := slot.Load()
	if c == nil || c.x0 != x0 || c.z0 != z0 {
		c = w.land.column(x0, z0)
		slot.Store(c)
	}
	return c
}

// Bounds reports that the terrain is endless.
func (*World) Bounds() (streaming.Box, bool) { return streaming.Box{}, false }

// Focus returns the surface around the origin, facing water and a mountain.
func (w *World) Focus() voxel.Focus {
	low, high := int64(ceiling), int64(0)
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

// ID names the seed and the generator's version.
func (w *World) ID() string { return fmt.Sprintf("terrain/%d seed %d", generation, w.seed) }

// Close does nothing: the terrain holds no files.
func (*World) Close() error { return nil }
