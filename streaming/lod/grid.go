package lod

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// levelGrid returns the grid of a level. base must have its chunk size filled in.
// A coarse level always has bounds, so that each of its chunks holds some base chunk.
func levelGrid(base streaming.Grid, level uint8) streaming.Grid {
	if level == 0 {
		return base
	}
	return streaming.Grid{ChunkSize: base.ChunkSize.Scale(float64(int(1) << level)), Bounds: new(publicBox(boundsOf(base).Coarser(level)))}
}

// boundsOf returns every chunk of a grid whose chunk size is filled in.
func boundsOf(g streaming.Grid) space.Box {
	axis := func(size float64) (lo, hi int32) {
		if size == 0 {
			return 0, 0
		}
		return math.MinInt32, math.MaxInt32
	}
	var b space.Box
	b.Min.X, b.Max.X = axis(g.ChunkSize.X)
	b.Min.Y, b.Max.Y = axis(g.ChunkSize.Y)
	b.Min.Z, b.Max.Z = axis(g.ChunkSize.Z)
	if g.Bounds != nil {
		return b.Intersect(spaceBox(*g.Bounds))
	}
	return b
}

func spaceBox(b streaming.Box) space.Box {
	return space.Box{Min: space.Coord(b.Min), Max: space.Coord(b.Max)}
}

func publicBox(b space.Box) streaming.Box {
	return streaming.Box{Min: streaming.Coord(b.Min), Max: streaming.Coord(b.Max)}
}
