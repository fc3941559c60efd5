package world

import (
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Leveled is a [World] that makes its own coarse chunks, as the terrain does.
type Leveled interface {
	World
	// LoadLevel returns a new chunk, each of whose voxels stands for a cube of
	// 2ⁿ fine ones a side at level n. Level 0 is what Load returns.
	lod.Source[*voxel.Chunk]
}
