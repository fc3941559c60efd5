package voxel

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// Reducer makes coarse chunks out of finer ones, one voxel for every 2×2×2.
//
// A coarse voxel is empty only if all eight are, so ground, water and walls of
// one voxel never vanish. Of their materials it takes the one that shows most
// from outside, and above all from the top: the grass, not the stone below it.
// Invisible materials and those with a [Shape] count as empty.
//
// A Reducer is safe for concurrent use.
type Reducer struct {
	covers [math.MaxUint16 + 1]cover
}

// cover is how well a voxel hides what is behind it.
type cover uint8

const (
	absent cover = iota
	translucent
	opaque
	// unknown stands for a voxel in the next chunk, which a Reducer cannot see.
	unknown
)

// A voxel's score is the sum over its faces of a weight, which these tables give
// by the cover of the voxel and that of its neighbour. Two orders matter at the
// top of a chunk, where the neighbour is unknown: water there must beat the bed
// just under it, and lose to a floor that has water on both sides.
var (
	topWeight    = faceWeights(8, 2, 3)
	sideWeight   = faceWeights(4, 1, 1)
	bottomWeight = faceWeights(3, 2, 1)
)

func faceWeights(open, behindTranslucent, atBorder uint8) [4][4]uint8 {
	return [4][4]uint8{
		translucent: {absent: open, unknown: atBorder},
		opaque:      {absent: open, translucent: behindTranslucent, unknown: atBorder},
	}
}

// NewReducer returns a Reducer for the given materials, each of which it asks
// for once. With nil, every voxel but 0 is an opaque cube.
func NewReducer(material func(Voxel) Material) *Reducer {
	r := new(Reducer)
	for v := 1; v < len(r.covers); v++ {
		var m Material
		if material != nil {
			m = material(Voxel(v))
		}
		switch {
		case m.Invisible || m.Shape != Shape{}:
		case m.Transparency > 0:
			r.covers[v] = translucent
		default:
			r.covers[v] = opaque
		}
	}
	return r
}

// Fold overwrites the eighth of parent that child covers. The child's position
// is in chunks of its own level. A nil child is empty.
func (r *Reducer) Fold(parent, child *Chunk, childPos streaming.Coord) {
	const half = ChunkSize / 2
	if child == nil {
		child = &Chunk{}
	}
	same := r.kept(child.fill)
	if child.mixed == nil && parent.mixed == nil && parent.fill == same {
		return
	}
	parent.rewrite(false, func(voxels *[ChunkVolume]Voxel) {
		corner := voxels[Index(int(childPos.X&1)*half, int(childPos.Y&1)*half, int(childPos.Z&1)*half):]
		if child.mixed == nil {
			for row := range half * half {
				fill(corner[Index(0, row%half, row/half):][:half], same)
			}
			return
		}
		child.read(func(fine *[ChunkVolume]Voxel) {
			for row := range half * half {
				y, z := row%half, row/half
				r.reduceRow(corner[Index(0, y, z):][:half], fine, 2*y, 2*z)
			}
		})
	})
}

// kept returns v, or 0 if it counts as empty.
func (r *Reducer) kept(v Voxel) Voxel {
	if r.covers[v] == absent {
		return 0
	}
	return v
}

// reduceRow reduces the four rows of voxels from (0, y, z) on to one.
func (r *Reducer) reduceRow(dst []Voxel, src *[ChunkVolume]Voxel, y, z int) {
	start := Index(0, y, z)
	row := func(offset int) *[ChunkSize]Voxel { return (*[ChunkSize]Voxel)(src[start+offset:]) }
	a, b, c, d := row(0), row(strideY), row(strideZ), row(strideY+strideZ)
	for x := 0; x < ChunkSize-1; x += 2 {
		v := a[x]
		if (v^a[x+1])|(v^b[x])|(v^b[x+1])|(v^c[x])|(v^c[x+1])|(v^d[x])|(v^d[x+1]) == 0 {
			dst[x/2] = r.kept(v)
		} else {
			dst[x/2] = r.mostSeen(src, x, y, z)
		}
	}
}

// mostSeen chooses among the eight voxels from (x0, y0, z0) on. The upper ones
// come first, and win a tie.
func (r *Reducer) mostSeen(src *[ChunkVolume]Voxel, x0, y0, z0 int) Voxel {
	var materials [8]Voxel
	var scores [8]int
	n := 0
	for corner := range 8 {
		x, y, z := x0+corner&1, y0+1-corner>>2, z0+corner>>1&1
		i := Index(x, y, z)
		v := src[i]
		own := r.covers[v] & 3
		if own == absent {
			continue
		}
		neighbour := func(coordinate, step, stride int) cover {
			if uint(coordinate+step) >= ChunkSize {
				return unknown
			}
			return r.covers[src[(i+step*stride)&(ChunkVolume-1)]] & 3
		}
		side := &sideWeight[own]
		faces := topWeight[own][neighbour(y, 1, strideY)] + bottomWeight[own][neighbour(y, -1, strideY)] +
			side[neighbour(x, 1, 1)] + side[neighbour(x, -1, 1)] + side[neighbour(z, 1, strideZ)] + side[neighbour(z, -1, strideZ)]
		k := 0
		for k < n && materials[k] != v {
			k++
		}
		// The count of voxels, at most 7 here, decides only between equal faces.
		materials[k], scores[k], n = v, scores[k]+8*int(faces)+1, max(n, k+1)
	}
	best := 0
	for k := 1; k < n; k++ {
		if scores[k] > scores[best] {
			best = k
		}
	}
	return materials[best]
}
