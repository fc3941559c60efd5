package stages

import (
	"context"
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	defaultCache = 4096
	// maxBaseChunks bounds what one load holds in memory.
	maxBaseChunks = 1 << 16
)

// Stage is one step of generation.
type Stage[T any] struct {
	// Reach is how many neighbours Run needs along each axis, in both directions.
	Reach streaming.Coord
	// Run returns a new value for chunk c, the same each time. before gives the
	// previous step's result for c or a neighbour within Reach, and the zero value
	// outside the grid's bounds. Asking it for any other chunk fails the load.
	//
	// What before gives is shared: Run must not change it, and the last stage must
	// not return any part of it that the game may edit. Run is called from several
	// goroutines at once, and should return soon after ctx is cancelled.
	Run func(ctx context.Context, c streaming.Coord, before func(streaming.Coord) T) (T, error)
}

// Config sets up a [Pipeline].
type Config[T any] struct {
	// Grid is the tracker's. It says which axes are divided, and where the world ends.
	Grid streaming.Grid
	// Base makes a chunk without looking at any other.
	Base streaming.Source[T]
	// Stages run in order after Base.
	Stages []Stage[T]
	// Cache is how many results are kept for neighbours that load later, beside
	// those that loads are using. It changes the speed, never the world. The
	// default is 4,096.
	Cache int
}

// check returns the box of all chunks that exist.
func (c Config[T]) check() (world streaming.Box, err error) {
	// A tracker is the judge of grids.
	if _, err := streaming.NewTracker(c.Grid); err != nil {
		return world, err
	}
	switch {
	case c.Base == nil:
		return world, fmt.Errorf("%w: Config.Base is nil", streaming.ErrInvalid)
	case c.Cache < 0:
		return world, fmt.Errorf("%w: Config.Cache is %d; it must not be negative", streaming.ErrInvalid, c.Cache)
	}
	// Positions beyond any chunk are clamped to the last one, and to 0 on an axis that is not divided.
	far := streaming.Vec3{X: math.Inf(1), Y: math.Inf(1), Z: math.Inf(1)}
	world = streaming.Box{Min: c.Grid.ChunkAt(far.Scale(-1)), Max: c.Grid.ChunkAt(far)}
	if c.Grid.Bounds != nil {
		world = world.Intersect(*c.Grid.Bounds)
	}

	var x, y, z float64 // the reach of all stages together
	for i, s := range c.Stages {
		switch {
		case s.Run == nil:
			return world, fmt.Errorf("%w: Config.Stages[%d].Run is nil", streaming.ErrInvalid, i)
		case min(s.Reach.X, s.Reach.Y, s.Reach.Z) < 0:
			return world, fmt.Errorf("%w: Config.Stages[%d].Reach is %v; it must not be negative", streaming.ErrInvalid, i, s.Reach)
		}
		x, y, z = x+float64(s.Reach.X), y+float64(s.Reach.Y), z+float64(s.Reach.Z)
	}
	side := func(reach float64, lo, hi int32) float64 { return min(2*reach, float64(hi)-float64(lo)) + 1 }
	if n := side(x, world.Min.X, world.Max.X) * side(y, world.Min.Y, world.Max.Y) * side(z, world.Min.Z, world.Max.Z); n > maxBaseChunks {
		return world, fmt.Errorf("%w: the stages' reaches add up, so that one chunk needs %.0f of the base; the most is %d", streaming.ErrLimit, n, maxBaseChunks)
	}
	return world, nil
}
