package atlas

import (
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Table maps the chunks in view to cells. A missing chunk is an empty one.
type Table struct {
	// Occupied is the smallest box around the chunks in view that are not empty.
	Occupied streaming.Box
	// Top is the height in voxels of the highest voxel above the bottom of Occupied, plus one.
	Top int
	// Size is the extent of Words: Occupied and a rim of one empty chunk, so
	// that the shader can look at any voxel's neighbours unchecked.
	Size [3]int
	// Words has one for each chunk, X changing fastest. The low half is the
	// cell. The high half is a solid chunk's material; for an empty chunk it is
	// two bits for each octant (bit 0 of the octant: towards -X; 1: -Y; 2: -Z)
	// with the log₂ of the side of an empty cube of chunks that starts there.
	Words []uint32

	view    streaming.Box
	scratch [2][]uint8
}

// Update rebuilds the table if the atlas or the view has changed, and reports
// whether it did. It must follow a successful [Atlas.Fit] and all the uploads.
func (t *Table) Update(a *Atlas, view streaming.Box) bool {
	if !a.changed && view == t.view {
		return false
	}
	a.changed, t.view = false, view
	t.Occupied = a.occupied(view)
	x, y, z := t.Occupied.Size()
	t.Size, t.Top = [3]int{x + 2, y + 2, z + 2}, 0
	t.Words = zeroed(t.Words, (x+2)*(y+2)*(z+2))
	for i := range a.slots {
		r := &a.slots[i]
		if !r.occupied() || !view.Contains(r.pos) {
			continue
		}
		word, top := uint32(r.cell), int(r.top)
		if r.mixed == nil {
			word, top = uint32(SolidCell)|uint32(r.fill)<<16, voxel.ChunkSize
		}
		t.Words[t.Index(r.pos)] = word
		t.Top = max(t.Top, int(r.pos.Y-t.Occupied.Min.Y)*voxel.ChunkSize+top)
	}
	t.measureCubes()
	return true
}

// Index returns the place in Words of a chunk in Occupied.
func (t *Table) Index(c streaming.Coord) int {
	lo := t.Occupied.Min
	return int(c.X-lo.X) + 1 + t.Size[0]*(int(c.Y-lo.Y)+1+t.Size[1]*(int(c.Z-lo.Z)+1))
}

func (a *Atlas) occupied(view streaming.Box) streaming.Box {
	b := streaming.Box{Min: streaming.Coord{X: 1}}
	for i := range a.slots {
		r := &a.slots[i]
		if !r.occupied() || !view.Contains(r.pos) {
			continue
		}
		if b.Empty() {
			b = streaming.Box{Min: r.pos, Max: r.pos}
		}
		b.Min = streaming.Coord{X: min(b.Min.X, r.pos.X), Y: min(b.Min.Y, r.pos.Y), Z: min(b.Min.Z, r.pos.Z)}
		b.Max = streaming.Coord{X: max(b.Max.X, r.pos.X), Y: max(b.Max.Y, r.pos.Y), Z: max(b.Max.Z, r.pos.Z)}
	}
	return b
}

// measureCubes fills in the empty cubes. Each chunk has a byte with a bit for
// each octant, set while its cube of the current side is empty. Doubling the
// cubes along one axis is then two ANDs for all the octants at once.
func (t *Table) measureCubes() {
	t.scratch[0], t.scratch[1] = zeroed(t.scratch[0], len(t.Words)), zeroed(t.scratch[1], len(t.Words))
	clearNow, next := t.scratch[0], t.scratch[1]
	for i, word := range t.Words {
		if word == uint32(EmptyCell) {
			clearNow[i] = 0xff
		}
	}
	for side := 1; side <= 4; side *= 2 {
		stride := 1
		for axis, ahead := range [3]uint8{0x55, 0x33, 0x0f} { // the octants that point along the axis
			run, step := stride*t.Size[axis], stride*side
			for start := 0; start < len(next); start += run {
				from, to := clearNow[start:start+run], next[start:start+run]
				copy(to, from)
				for i := step; i < run; i++ { // all beyond the table is empty
					to[i-step] &= from[i] | ^ahead
					to[i] &= from[i-step] | ahead
				}
			}
			clearNow, next, stride = next, clearNow, run
		}
		for i, octants := range clearNow {
			spread := uint32(octants)
			spread = (spread | spread<<4) & 0x0f0f
			spread = (spread | spread<<2) & 0x3333
			spread = (spread | spread<<1) & 0x5555
			t.Words[i] += spread << 16
		}
	}
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
