package coarse

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// FoldEdit overwrites the eighth of parent that child covers. Where the child is
// as it was before any edit, the parent is too. So the result depends on what the
// child holds now, and not on the edits that led there.
func (r *Rule) FoldEdit(parent, child, uneditedParent, uneditedChild *voxel.Chunk, childPos streaming.Coord) {
	now, was := arrays.Get().(*array), arrays.Get().(*array)
	defer arrays.Put(now)
	defer arrays.Put(was)
	child.CopyTo(now)
	uneditedChild.CopyTo(was)
	x0, y0, z0 := int(childPos.X&1)*half, int(childPos.Y&1)*half, int(childPos.Z&1)*half
	for row := range half * half {
		y, z := row%half, row/half
		same := func(dz int) bool {
			start := voxel.Index(0, 2*y, 2*z+dz)
			return *(*[2 * size]voxel.Voxel)(now[start:]) == *(*[2 * size]voxel.Voxel)(was[start:])
		}
		changed := !same(0) || !same(1)
		for x := range half {
			v := uneditedParent.At(x0+x, y0+y, z0+z)
			if changed {
				v = r.edited(v, r.cubeAt(was, x, y, z), r.cubeAt(now, x, y, z))
			}
			parent.Set(x0+x, y0+y, z0+z, v)
		}
	}
}

// edited returns what the coarse voxel v becomes when the cube under it changes.
//
// What is built in the open always shows. All else must change a good part of the
// cube, or each level would double it, and one dug voxel would become a crater.
func (r *Rule) edited(v voxel.Voxel, was, now cube) voxel.Voxel {
	var built, painted votes
	var had, removed int
	for i := range now {
		if r.covers[now[i]] > r.covers[was[i]] {
			built.add(now[i])
		}
		if was[i] != 0 {
			had++
			if now[i] == 0 {
				removed++
			}
		}
	}
	for shaft := range 4 {
		top := now.top(shaft)
		// What digging lays bare is no reason to fill a coarse voxel.
		bared := now[shaft] == 0 && top == was[shaft+4]
		if top != 0 && top != was.top(shaft) && (v != 0 || !bared) {
			painted.add(top)
		}
	}
	switch dugOut := 2*removed > had; {
	case dugOut || v == 0 && built.count > 0:
		return built.winner()
	case painted.count >= 2:
		return painted.winner()
	case built.count >= 2 && r.covers[built.winner()] > r.covers[v]:
		return built.winner() // a pier in the sea
	}
	return v
}
