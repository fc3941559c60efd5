package tiles

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// ChunkSize is the number of tiles along each side of a chunk.
const ChunkSize = 64

// Grid returns the endless 2D grid that tile chunks lie on.
func Grid() streaming.Grid {
	return streaming.Grid{ChunkSize: streaming.Vec3{X: ChunkSize, Y: ChunkSize}}
}

// Locate returns the chunk that holds the world position p, and the tile within
// that chunk. For a position that is NaN or beyond the int32 range of chunks,
// x or y is -1, which names no tile.
func Locate(p streaming.Vec3) (c streaming.Coord, x, y int) {
	// Floor first: dividing a tiny negative number would round it to zero.
	p = streaming.Vec3{X: math.Floor(p.X), Y: math.Floor(p.Y)}
	c = Grid().ChunkAt(p)
	return c, tileOnAxis(p.X, c.X), tileOnAxis(p.Y, c.Y)
}

func tileOnAxis(p float64, chunk int32) int {
	if t := p - float64(chunk)*ChunkSize; t >= 0 && t < ChunkSize {
		return int(t)
	}
	return -1
}
