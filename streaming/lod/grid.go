package lod

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

var noBox = streaming.Box{Max: streaming.Coord{X: -1, Y: -1, Z: -1}}

// levelGrid returns the grid of a level. base must have its chunk size filled in.
// A coarse level always has bounds, so that each of its chunks holds some base chunk.
func levelGrid(base streaming.Grid, level uint8) streaming.Grid {
	if level == 0 {
		return base
	}
	return streaming.Grid{ChunkSize: base.ChunkSize.Scale(float64(int(1) << level)), Bounds: new(coarsen(boundsOf(base), level))}
}

// boundsOf returns every chunk of a grid whose chunk size is filled in.
func boundsOf(g streaming.Grid) streaming.Box {
	axis := func(size float64) (lo, hi int32) {
		if size == 0 {
			return 0, 0
		}
		return math.MinInt32, math.MaxInt32
	}
	var b streaming.Box
	b.Min.X, b.Max.X = axis(g.ChunkSize.X)
	b.Min.Y, b.Max.Y = axis(g.ChunkSize.Y)
	b.Min.Z, b.Max.Z = axis(g.ChunkSize.Z)
	if g.Bounds != nil {
		return b.Intersect(*g.Bounds)
	}
	return b
}

// coarsen returns the chunks that hold those of b, so many levels up.
func coarsen(b streaming.Box, levels uint8) streaming.Box {
	return streaming.Box{Min: Key{Pos: b.Min}.Ancestor(levels).Pos, Max: Key{Pos: b.Max}.Ancestor(levels).Pos}
}

func spaceBox(b streaming.Box) space.Box {
	return space.Box{Min: space.Coord(b.Min), Max: space.Coord(b.Max)}
}

// around returns the chunks of b in the 3×3×3 around c.
func around(b streaming.Box, c streaming.Coord) streaming.Box {
	near := spaceBox(b).Within(space.Coord(c), 1)
	return streaming.Box{Min: streaming.Coord(near.Min), Max: streaming.Coord(near.Max)}
}

// eachOutside visits the chunks of b that are not in except.
func eachOutside(b, except streaming.Box, visit func(streaming.Coord)) {
	spaceBox(b).EachOutside(spaceBox(except), func(c space.Coord) { visit(streaming.Coord(c)) })
}
