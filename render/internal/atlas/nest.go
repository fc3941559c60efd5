package atlas

import "slices"

// The bounds of a grid's reach from the eye, in its own chunks. Past the upper one
// the grids would take longer to make than they save.
const (
	minNestReach = 4
	maxNestReach = 19
)

// maxNestChunks is how far from the eye, in chunks of level 0, a view with
// several levels is drawn. It keeps the shader's positions well inside an int32.
const maxNestChunks = 1 << 22

// NestAlignment is a multiple of the side of every grid's chunks, in chunks of level 0.
// The shader may count chunks from any multiple of it.
const NestAlignment = 1 << 22

// nest lays out the words of a view with several levels: grids, and then a tree.
//
// The tree is an octree of the chunks shown, in groups of eight words, so it can
// describe any cut. The grids save the walk down it. Grid n has the tree's words
// for the chunks of level n within a reach of the eye, or the word of a coarser
// chunk that stands in their place. A ray reads the finest grid that holds its
// position, and so finds the chunk at once unless a finer one is shown that far
// out. There are as many grids as it takes to reach all the content.
func (t *Table) nest() {
	view := &t.view
	reach := min(max(view.Reach, minNestReach), maxNestReach)
	side := 2*reach + 1
	t.Size = [3]int{side, side, side}
	if !t.Near(view.Eye) {
		t.Words = zeroed(t.Words, 1)
		return
	}
	// One coarsest voxel more, for the neighbours of those at the edge.
	top, far := view.Top, t.distance(view.Eye)+1+1<<view.Top/32
	for int64(reach)<<top <= far {
		top++
	}
	volume := side * side * side
	grids := (int(top) + 1) * volume
	t.Words = slices.Grow(t.Words[:0], grids)[:grids]
	t.plant(top, reach)
	for level := int(top); level >= 0; level-- {
		grid := t.Words[level*volume:][:volume]
		if level < int(top) {
			t.refine(grid, t.Words[(level+1)*volume:][:volume], level, reach)
		}
		t.measureCubes(grid, uint8(level), level == int(top))
	}
}

// plant fills the last grid, which is of level top, and appends the tree that grows from it.
func (t *Table) plant(top uint8, reach int) {
	root := len(t.Words) - t.Size[0]*t.Size[1]*t.Size[2]
	for i := root; i < len(t.Words); i++ {
		t.Words[i] = uint32(top) << LevelShift
	}
	eye := t.view.Eye
	for _, r := range t.shown {
		c := r.place.corner()
		at := root + t.index(int(c[0]>>top-eye[0]>>top)+reach, int(c[1]>>top-eye[1]>>top)+reach, int(c[2]>>top-eye[2]>>top)+reach)
		for level := top; level > r.place.Level; {
			if t.Words[at]&Split == 0 {
				t.Words[at] = Split | uint32(level)<<LevelShift | uint32(len(t.Words))<<PlaceShift
				none := uint32(level-1) << LevelShift
				t.Words = append(t.Words, none, none, none, none, none, none, none, none)
			}
			level--
			at = int(t.Words[at]>>PlaceShift) + int(c[0]>>level&1|c[1]>>level&1<<1|c[2]>>level&1<<2)
		}
		t.Words[at] = r.word()
	}
}

// refine fills the grid of a level from the next coarser one.
func (t *Table) refine(grid, coarser []uint32, level, reach int) {
	// For each index along each axis: its share of the parent's index, and of the place among the eight.
	var parent, octant [3][2*maxNestReach + 1]int
	side, stride := t.Size[0], 1
	for axis, eye := range t.view.Eye {
		for i := range side {
			c := eye>>level + int64(i-reach)
			parent[axis][i] = (int(c>>1-eye>>(level+1)) + reach) * stride
			octant[axis][i] = int(c&1) << axis
		}
		stride *= side
	}
	for z := range side {
		for y := range side {
			row := grid[t.index(0, y, z):][:side]
			parents, half := coarser[parent[1][y]+parent[2][z]:], octant[1][y]+octant[2][z]
			for x := range row {
				word := parents[parent[0][x]]
				if word&Split != 0 {
					word = t.Words[int(word>>PlaceShift)+half+octant[0][x]]
				}
				row[x] = word
			}
		}
	}
}
