package debugmap

import (
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// rounded gives its corners to the rectangle around a round radius. It is empty if the radius misses the map.
func (m *MapSnapshot) rounded(r MapRect, center streaming.Coord, radius int) MapRect {
	column, row := m.cell(center)
	layers := int64(m.Center[m.Axes[2]]) - ints(center)[m.Axes[2]]
	limit, edge := int64(radius)*int64(radius+1)-layers*layers, int64(m.Side)+1

	var right, left [][2]int // both from the top down
	for y := max(r.Y, -1); y < min(r.Y+r.H, edge); y++ {
		rest := limit - (y-row)*(y-row)
		if rest < 0 {
			continue
		}
		half := int64(math.Sqrt(float64(rest)))
		if from, to := max(column-half, r.X, -1), min(column+half+1, r.X+r.W, edge); from < to {
			right, left = extend(right, int(to), int(y)), extend(left, int(from), int(y))
		}
	}
	if right == nil {
		return MapRect{}
	}
	slices.Reverse(left)
	for _, corner := range append(right, left...) {
		r.Corners = append(r.Corners, corner[:]...)
	}
	return r
}

// extend takes one side of an outline down past the row y, where it lies at x.
func extend(side [][2]int, x, y int) [][2]int {
	if n := len(side); n > 0 && side[n-1][0] == x {
		side[n-1][1] = y + 1
		return side
	}
	return append(side, [2]int{x, y}, [2]int{x, y + 1})
}
