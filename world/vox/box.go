package vox

import (
	"iter"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

type point [3]int64

// box holds the cells from lo to hi, both included.
type box struct{ lo, hi point }

var noBox = box{
	point{math.MaxInt64, math.MaxInt64, math.MaxInt64},
	point{math.MinInt64, math.MinInt64, math.MinInt64},
}

func (b box) empty() bool { return b.lo[0] > b.hi[0] || b.lo[1] > b.hi[1] || b.lo[2] > b.hi[2] }

func (b box) union(o box) box {
	for i := range 3 {
		b.lo[i], b.hi[i] = min(b.lo[i], o.lo[i]), max(b.hi[i], o.hi[i])
	}
	return b
}

func (b box) intersect(o box) box {
	for i := range 3 {
		b.lo[i], b.hi[i] = max(b.lo[i], o.lo[i]), min(b.hi[i], o.hi[i])
	}
	return b
}

// coarsen returns the cubes of side 1<<shift that the box touches.
func (b box) coarsen(shift int) box {
	for i := range 3 {
		b.lo[i], b.hi[i] = b.lo[i]>>shift, b.hi[i]>>shift
	}
	return b
}

// chunks returns the chunks that the box touches.
func (b box) chunks() streaming.Box {
	lo, _, _, _ := voxel.Locate(b.lo[0], b.lo[1], b.lo[2])
	hi, _, _, _ := voxel.Locate(b.hi[0], b.hi[1], b.hi[2])
	return streaming.Box{Min: lo, Max: hi}
}

func (b box) points() iter.Seq[point] {
	return func(yield func(point) bool) {
		for z := b.lo[2]; z <= b.hi[2]; z++ {
			for y := b.lo[1]; y <= b.hi[1]; y++ {
				for x := b.lo[0]; x <= b.hi[0]; x++ {
					if !yield(point{x, y, z}) {
						return
					}
				}
			}
		}
	}
}
