package vox

import (
	"slices"

	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	brickShift  = 4
	bricksASide = 256 >> brickShift
	brickCount  = bricksASide * bricksASide * bricksASide
)

// model is a list of voxels, shared by all its instances.
type model struct {
	voxels [][4]uint8 // x, y, z, colour
	// A model with more voxels than there are bricks is sorted by brick, and
	// brick b is voxels[starts[b]:starts[b+1]]. A smaller one has no starts.
	starts *[brickCount + 1]int32
	bounds box
	pivot  point
	// work estimates the voxels read to draw one chunk.
	work int
}

func brickOf(v [4]uint8) int {
	return int(v[0]>>brickShift) + bricksASide*(int(v[1]>>brickShift)+bricksASide*int(v[2]>>brickShift))
}

// newModel copies the content of an XYZI chunk.
func newModel(size [3]int32, data []byte) *model {
	m := &model{bounds: noBox, pivot: point{int64(size[0] / 2), int64(size[1] / 2), int64(size[2] / 2)}}
	m.voxels = make([][4]uint8, 0, len(data)/4)
	lo, hi := [3]uint8{255, 255, 255}, [3]uint8{}
	for ; len(data) >= 4; data = data[4:] {
		v := [4]uint8(data)
		// Colour 0 is empty. A voxel outside the size is skipped, as other readers do.
		if v[3] == 0 || int32(v[0]) >= size[0] || int32(v[1]) >= size[1] || int32(v[2]) >= size[2] {
			continue
		}
		for i := range lo {
			lo[i], hi[i] = min(lo[i], v[i]), max(hi[i], v[i])
		}
		m.voxels = append(m.voxels, v)
	}
	for i := range lo {
		m.bounds.lo[i], m.bounds.hi[i] = int64(lo[i]), int64(hi[i])
	}
	if m.work = len(m.voxels); m.work > brickCount {
		m.sortByBrick()
	}
	return m
}

// sortByBrick keeps the order within a brick, so a repeated cell ends with its last colour.
func (m *model) sortByBrick() {
	m.starts = new([brickCount + 1]int32)
	for _, v := range m.voxels {
		m.starts[brickOf(v)+1]++
	}
	const bricksAChunk = voxel.ChunkVolume >> (3 * brickShift)
	m.work = int(min(int64(m.work), bricksAChunk*int64(slices.Max(m.starts[:]))))
	for b := range brickCount {
		m.starts[b+1] += m.starts[b]
	}
	next, sorted := *m.starts, make([][4]uint8, len(m.voxels))
	for _, v := range m.voxels {
		b := brickOf(v)
		sorted[next[b]] = v
		next[b]++
	}
	m.voxels = sorted
}

// draw writes the model into a chunk; t maps its cells to the chunk's own.
func (m *model) draw(dst *[voxel.ChunkVolume]voxel.Voxel, t transform) {
	if m.starts == nil {
		drawVoxels(dst, t, m.voxels)
		return
	}
	const last = voxel.ChunkSize - 1
	b := t.inverse().applyBox(box{hi: point{last, last, last}}).intersect(m.bounds).coarsen(brickShift)
	for z := b.lo[2]; z <= b.hi[2]; z++ {
		for y := b.lo[1]; y <= b.hi[1]; y++ {
			row := m.starts[bricksASide*(y+bricksASide*z):]
			drawVoxels(dst, t, m.voxels[row[b.lo[0]]:row[b.hi[0]+1]])
		}
	}
}

func drawVoxels(dst *[voxel.ChunkVolume]voxel.Voxel, t transform, voxels [][4]uint8) {
	for i := range voxels {
		v := &voxels[i]
		x := int64(t.sign[0])*int64(v[t.axis[0]&3]) + t.shift[0]
		y := int64(t.sign[1])*int64(v[t.axis[1]&3]) + t.shift[1]
		z := int64(t.sign[2])*int64(v[t.axis[2]&3]) + t.shift[2]
		if uint64(x|y|z) < voxel.ChunkSize {
			dst[voxel.Index(int(x), int(y), int(z))] = voxel.Voxel(v[3])
		}
	}
}
