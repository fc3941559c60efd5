package coarse

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// octant returns the position of one of a chunk's children, which are by y, then z, then x.
func octant(i int) (x, y, z int) { return i % 2, i / 4, i / 2 % 2 }

// fillObject overwrites parent with its children, by the rule of voxel.Reducer.
func (r *Rule) fillObject(parent *array, children *[8]*voxel.Chunk) {
	clear(parent[:])
	parent[0] = 1 // FromVoxels would let go of an array of one material
	chunk := voxel.FromVoxels(parent)
	parent[0] = 0
	for i, child := range children {
		if x, y, z := octant(i); child != nil {
			r.Reducer.Fold(chunk, child, streaming.Coord{X: int32(x), Y: int32(y), Z: int32(z)})
		}
	}
}

// fillLand overwrites parent with its children. Each voxel takes what shows most
// from above. The Reducer's care for sides would take most of the time here, and
// be spent on ores that nobody sees.
func (r *Rule) fillLand(parent *array, children *[8]*voxel.Chunk) {
	clear(parent[:])
	fine := arrays.Get().(*array)
	defer arrays.Put(fine)
	for i, child := range children {
		if child == nil {
			continue
		}
		child.CopyTo(fine)
		ox, oy, oz := octant(i)
		for row := range half * half {
			y, z := row%half, row/half
			r.fillRow((*[half]voxel.Voxel)(parent[voxel.Index(ox*half, oy*half+y, oz*half+z):]), fine, y, z)
		}
	}
}

func (r *Rule) fillRow(dst *[half]voxel.Voxel, fine *array, y, z int) {
	row := func(dy, dz int) *[size]voxel.Voxel {
		return (*[size]voxel.Voxel)(fine[voxel.Index(0, 2*y+dy, 2*z+dz):])
	}
	near, far, lowerNear, lowerFar := row(1, 0), row(1, 1), row(0, 0), row(0, 1)
	for x := 0; x < size-1; x += 2 {
		a, b, c, d := near[x], near[x+1], far[x], far[x+1]
		switch before := dst[max(x/2-1, 0)]; {
		case (a == before || b == before || c == before || d == before) && r.covers[before] == opaque:
			// Rock that goes on swallows specks of ore, so the chunk packs smaller.
			dst[x/2] = before
		case (a == b || a == c || a == d) && r.covers[a] != absent:
			dst[x/2] = a
		case a|b|c|d|lowerNear[x]|lowerNear[x+1]|lowerFar[x]|lowerFar[x+1] != 0:
			below := r.cubeAt(fine, x/2, y, z)
			var tops votes
			for shaft := range 4 {
				if top := below.top(shaft); top != 0 {
					tops.add(top)
				}
			}
			dst[x/2] = tops.winner()
		}
	}
}
