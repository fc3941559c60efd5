package entities

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

var (
	errNotFinite   = fmt.Errorf("%w: its position is not finite", streaming.ErrInvalid)
	errOutOfBounds = fmt.Errorf("%w: its position is out of the grid's bounds", streaming.ErrInvalid)
)

// chunkAt returns the chunk of a position, or why no entity can stand there.
func chunkAt(grid *streaming.Grid, pos [3]float64) (streaming.Coord, error) {
	if math.IsNaN(0*pos[0] + 0*pos[1] + 0*pos[2]) {
		return streaming.Coord{}, errNotFinite
	}
	c := grid.ChunkAt(streaming.Vec3{X: pos[0], Y: pos[1], Z: pos[2]})
	// ChunkAt gives the last chunk of an axis for all positions beyond it.
	beyond := min(c.X, c.Y, c.Z) == math.MinInt32 || max(c.X, c.Y, c.Z) == math.MaxInt32
	if beyond || grid.Bounds != nil && !grid.Bounds.Contains(c) {
		return c, errOutOfBounds
	}
	return c, nil
}
