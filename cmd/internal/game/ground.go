package game

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// An endless world that cannot tell its height is searched between these layers of chunks.
const endlessBottom, endlessTop = -2, 7

// ground returns the height of the highest voxel in the column of chunks at pos.
func (p planner) ground(pos streaming.Vec3) (height float64, found bool) {
	c := p.view.grid.ChunkAt(pos)
	if w, ok := p.world.(interface{ Height(x, z int64) int64 }); ok {
		const spacing, across = 4, voxel.ChunkSize / 4
		highest := int64(math.MinInt64)
		for i := range int64(across * across) {
			highest = max(highest, w.Height(int64(c.X)*voxel.ChunkSize+i%across*spacing, int64(c.Z)*voxel.ChunkSize+i/across*spacing))
		}
		return float64(highest), true
	}
	bottom, top := int32(endlessBottom), int32(endlessTop)
	if b := p.view.grid.Bounds; b != nil {
		// A scene's parts can be millions of layers apart; those near the path are enough.
		const layers = 64
		c.Y = min(max(c.Y, b.Min.Y), b.Max.Y)
		if !b.Contains(c) {
			return 0, false
		}
		bottom, top = max(b.Min.Y, c.Y-layers), min(b.Max.Y, c.Y+layers)
	}
	for c.Y = top; c.Y >= bottom; c.Y-- {
		chunk, err := p.world.Load(p.ctx, c)
		if err != nil {
			break // the streamer reports it if the flight comes near
		}
		if layers := filledLayers(chunk); layers > 0 {
			return float64(c.Y)*voxel.ChunkSize + float64(layers), true
		}
	}
	return 0, false
}

// filledLayers returns the height of a chunk's highest voxel, or 0 if it is empty.
func filledLayers(c *voxel.Chunk) (layers int) {
	switch v, uniform := c.Uniform(); {
	case uniform && v == 0:
		return 0
	case uniform:
		return voxel.ChunkSize
	}
	var voxels [voxel.ChunkVolume]voxel.Voxel
	c.CopyTo(&voxels)
	for i, v := range &voxels {
		if v != 0 {
			layers = max(layers, i/voxel.ChunkSize%voxel.ChunkSize+1)
		}
	}
	return layers
}
