package atlas

import (
	"slices"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// A word of a [Table] describes one chunk. Bits 0 to 2 say which kind of word it
// is, and bits 3 to 7 hold the chunk's level. The rest depends on the kind:
//
//	none   an empty chunk. The high half has two bits for each octant (bit 0 of
//	       the octant: towards -X; 1: -Y; 2: -Z) with the log₂ of the side of an
//	       empty cube of such chunks that starts there.
//	Solid  a uniform chunk. In the plane of materials, the high half is its material.
//	Mixed  in a ray's plane the rest is a keptBlocks. In that of materials, from
//	       PlaceShift on is the place of its bricks, in sixteens of words.
//	Split  finer chunks are drawn here. From PlaceShift on is the place of eight words for them.
const (
	Solid = 1 << iota
	Mixed
	Split

	LevelShift = 3
	PlaceShift = 8

	kindBits  = Solid | Mixed | Split
	levelBits = 31 << LevelShift
)

// maxEyeChunks is how far from the eye the chunks of a view with one level are
// drawn. Beyond it float32 cannot tell voxels apart.
const maxEyeChunks = 1 << 16

// Table maps positions in view to words. A missing chunk is an empty one.
//
// With one level it is a grid over the content, with a rim of one empty chunk so
// that the shader can look at any voxel's neighbours unchecked. With more it is a
// cubic grid around the eye for each level; see [Table.nest]. X changes fastest.
type Table struct {
	// Rays is how many of the rays get a plane. The plane of materials comes after theirs.
	Rays int
	// Words has the planes one after another, each of Plane words.
	Words []uint32
	Plane int
	// Size is the extent of a grid. With one level, Corner is the chunk at its start.
	Size   [3]int
	Corner [3]int64
	// Content is the box around all that shows.
	Content Extent

	version uint64
	view    View
	shown   []*record
	scratch [2][]uint8
	bare    []int32 // the words that measureCubes is filling in
}

// Update rebuilds the table if the atlas or the view has changed, and reports whether
// it did. It must follow a successful [Atlas.Fit], and [Atlas.Build].
func (t *Table) Update(a *Atlas, view View) bool {
	if view.Top == 0 {
		view.Eye, view.Reach = [3]int64{}, 0 // one level's table is the same from anywhere
	}
	if a.version == t.version && view == t.view {
		return false
	}
	t.version, t.view = a.version, view
	if t.shown, t.Content = a.content(&view, t.shown[:0]); view.Top == 0 {
		t.flatten()
	} else {
		t.nest()
	}
	t.makePlanes(a)
	return true
}

// Near reports whether the content is near enough to an eye in that chunk to be drawn.
func (t *Table) Near(eye [3]int64) bool {
	if t.view.Top == 0 {
		return len(t.shown) > 0 && t.distance(eye) <= maxEyeChunks
	}
	return len(t.shown) > 0 && t.distance(eye) <= maxNestChunks
}

// distance returns how many chunks of level 0 the content reaches from one, along the furthest axis.
func (t *Table) distance(from [3]int64) (d int64) {
	for axis, c := range from {
		d = max(d, c-t.Content.Lo[axis]>>5, (t.Content.Hi[axis]-1)>>5-c)
	}
	return d
}

// word describes a chunk until makePlanes: the high half is its material or its cell.
func (r *record) word() uint32 {
	if r.mixed == nil {
		return Solid | uint32(r.place.Level)<<LevelShift | uint32(r.fill)<<16
	}
	return Mixed | uint32(r.place.Level)<<LevelShift | uint32(r.cell)<<16
}

// flatten lays out the words of a view with one level.
func (t *Table) flatten() {
	for axis := range 3 {
		t.Corner[axis] = t.Content.Lo[axis]/voxel.ChunkSize - 1
		t.Size[axis] = int((t.Content.Hi[axis]-1)>>5-t.Corner[axis]) + 2
	}
	t.Words = zeroed(t.Words, t.Size[0]*t.Size[1]*t.Size[2])
	for _, r := range t.shown {
		c := r.place.corner()
		t.Words[t.index(int(c[0]-t.Corner[0]), int(c[1]-t.Corner[1]), int(c[2]-t.Corner[2]))] = r.word()
	}
	t.measureCubes(t.Words, 0, true)
}

func (t *Table) index(x, y, z int) int { return x + t.Size[0]*(y+t.Size[1]*z) }

// makePlanes makes each plane word for word from those laid out, which the first one then replaces.
func (t *Table) makePlanes(a *Atlas) {
	t.Plane = len(t.Words)
	t.Words = slices.Grow(t.Words, t.Rays*t.Plane)[:(t.Rays+1)*t.Plane]
	for n := t.Rays; n >= 0; n-- {
		plane := t.Words[n*t.Plane:][:t.Plane]
		var from, to uint32
		for i, word := range t.Words[:t.Plane] {
			switch {
			case i > 0 && word == from: // neighbours are mostly alike
			case n == t.Rays:
				from, to = word, a.materialsWord(word)
			default:
				from, to = word, a.rayWord(Ray(n), word)
			}
			plane[i] = to
		}
	}
}

func (a *Atlas) materialsWord(word uint32) uint32 {
	if word&kindBits != Mixed {
		return word
	}
	return Mixed | word&levelBits | uint32(a.cells[word>>16].bricks.at/brickAlign)<<PlaceShift
}

func (a *Atlas) rayWord(ray Ray, word uint32) uint32 {
	level, kind := word&levelBits, Air
	switch word & kindBits {
	case Split:
		return word
	case Mixed:
		return Mixed | level | uint32(a.cells[word>>16].blocks[ray])
	case Solid:
		kind = a.kinds.of(voxel.Voxel(word >> 16))
	}
	switch {
	case kind&stops[ray] != 0:
		return Solid | level
	case kind == Air:
		return word
	}
	return level // empty to this ray, with no cubes
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
