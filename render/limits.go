package render

import (
	"cmp"
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// Limits on the box of a view, in chunks. The side keeps every ray below the
// 65,535 loop steps after which Mesa's software rasteriser gives up.
const (
	maxViewSide   = 513
	maxViewChunks = 1 << 22
)

// CheckRadius tells in advance whether a viewer with this Radius and Cap is too
// large to draw. An endless world is taken to have two mixed chunks in each column.
// Denser content can still fill the atlas; Draw then says so.
func (r *Renderer) CheckRadius(radius int, limit streaming.Coord) error {
	return r.CheckLevels(1, radius, limit)
}

// CheckLevels is [Renderer.CheckRadius] for the viewer of a pyramid with so many levels.
func (r *Renderer) CheckLevels(levels, radius int, limit streaming.Coord) error {
	if levels < 1 || levels > lod.MaxLevels {
		return fmt.Errorf("%w: %d levels must be from 1 to %d", streaming.ErrInvalid, levels, lod.MaxLevels)
	}
	var world [3]int
	if r.bounds != nil {
		world[0], world[1], world[2] = r.bounds.Size()
	}
	var side [3]int
	for axis, most := range [3]int32{limit.X, limit.Y, limit.Z} {
		reach := min(max(radius, 0), math.MaxInt32/2-1)
		if most != 0 {
			reach = min(reach, max(int(most), 0))
		}
		side[axis] = min(2*reach+1, cmp.Or(world[axis], math.MaxInt))
	}
	if err := checkView(side[0], side[1], side[2]); err != nil {
		return err
	}
	if cells := min(side[1], 2) * columnsShown(levels, side[0], side[2]); r.bounds == nil && cells > r.store.maxCells {
		most := 0
		for 2*columnsShown(levels, 2*most+3, 2*most+3) <= r.store.maxCells {
			most++
		}
		return fmt.Errorf("%w: radius %d needs about %d atlas cells and the cap is %d; use a radius of at most %d",
			ErrTooLarge, radius, cells, r.store.maxCells, most)
	}
	return nil
}

// columnsShown returns the columns of chunks in a view of x by z chunks at each level. Each
// level but the top is widened to whole parents, and hides those parents.
func columnsShown(levels, x, z int) int {
	return x*z + (levels-1)*(x+1)*(z+1)*3/4
}

func checkView(x, y, z int) error {
	if max(x, y, z) > maxViewSide || x*y*z > maxViewChunks {
		return fmt.Errorf("%w: a view of %d×%d×%d chunks passes the limit of %d a side and %d in all; use a smaller radius",
			ErrTooLarge, x, y, z, maxViewSide, maxViewChunks)
	}
	return nil
}
