package voxel

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// HitKind says how a [Raycast] or a [Sweep] ended.
type HitKind uint8

const (
	// Clear means that nothing was in the way.
	Clear HitKind = iota
	// Blocked means that a voxel was in the way.
	Blocked
	// Missing means that the way leads into a chunk that is not there, so what
	// it holds is unknown.
	Missing
)

// String returns the kind's name in lower case.
func (k HitKind) String() string {
	if k > Missing {
		return fmt.Sprintf("HitKind(%d)", uint8(k))
	}
	return [...]string{Clear: "clear", Blocked: "blocked", Missing: "missing"}[k]
}

// Hit is where a [Raycast] or a [Sweep] ended. Its units are voxels, and voxel
// (x, y, z) spans from that point to (x+1, y+1, z+1).
type Hit struct {
	Kind HitKind
	// Voxel is the material in the way, if Kind is Blocked.
	Voxel Voxel
	// X, Y and Z are the place of the voxel in the way, unless Kind is Clear.
	X, Y, Z int64
	// Normal points out of the face that was met, so adding it to X, Y and Z
	// gives the place in front. It is zero if no face was crossed.
	Normal streaming.Vec3
	// Moved is how far the ray or the box got, and Distance is its length.
	Moved    streaming.Vec3
	Distance float64
}

// cell is the place of a voxel, and vector a Vec3, with axes that a loop can index.
type (
	cell   = [3]int64
	vector = [3]float64
)

func toVector(v streaming.Vec3) vector { return vector{v.X, v.Y, v.Z} }

func toVec3(v vector) streaming.Vec3 { return streaming.Vec3{X: v[0], Y: v[1], Z: v[2]} }

// gridEdge is where the chunks' int32 coordinates end, in voxels.
const gridEdge = 1 << (31 + chunkShift)

// onGrid is false for NaN too.
func onGrid(v vector) bool {
	return max(math.Abs(v[0]), math.Abs(v[1]), math.Abs(v[2])) < gridEdge
}

// facing returns the normal of the face that a step along an axis runs into.
func facing(axis int, step int64) streaming.Vec3 {
	var n vector
	n[axis] = float64(-step)
	return toVec3(n)
}

// probe looks at voxels for one query. It remembers the last chunk, since the
// next voxel is nearly always in the same one.
type probe struct {
	get   func(streaming.Coord) (*Chunk, bool)
	stops func(Voxel) bool

	asked bool
	pos   streaming.Coord
	chunk *Chunk // nil if it is missing
}

// at says what a query meets at a place.
func (p *probe) at(c cell) (HitKind, Voxel) {
	if min(c[0], c[1], c[2]) < -gridEdge || max(c[0], c[1], c[2]) >= gridEdge {
		return Missing, 0
	}
	pos, x, y, z := Locate(c[0], c[1], c[2])
	if !p.asked || pos != p.pos {
		chunk, ok := p.get(pos)
		if !ok {
			chunk = nil
		}
		p.asked, p.pos, p.chunk = true, pos, chunk
	}
	if p.chunk == nil {
		return Missing, 0
	}
	if v := p.chunk.At(x, y, z); v != 0 && (p.stops == nil || p.stops(v)) {
		return Blocked, v
	}
	return Clear, 0
}
