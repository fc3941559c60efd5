package voxel

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// Sweep moves the box with the corners lo and hi in a straight line by move,
// and returns the first voxel that it runs into, however long the move is.
// The arguments get and stops are those of [Raycast].
//
// Touching is not a hit, so a box can slide along a floor, and an overlap of
// less than a millionth of a voxel counts as touching. Voxels that the box
// overlaps at the start are ignored, so that it can get out of them. But a box
// that starts in a missing chunk gets [Missing] at once.
func Sweep(get func(streaming.Coord) (*Chunk, bool), lo, hi, move streaming.Vec3, stops func(Voxel) bool) Hit {
	length := math.Hypot(math.Hypot(move.X, move.Y), move.Z)
	if !onGrid(toVector(lo)) || !onGrid(toVector(hi)) || !(length <= math.MaxFloat64) {
		return Hit{Kind: Missing}
	}
	spans := [3]span{newSpan(lo.X, hi.X, move.X), newSpan(lo.Y, hi.Y, move.Y), newSpan(lo.Z, hi.Z, move.Z)}
	covered := func(t float64) (first, last cell) {
		for axis := range spans {
			first[axis], last[axis] = spans[axis].cells(t)
		}
		return first, last
	}
	p := probe{get: get, stops: stops}
	if hit := p.missingChunk(covered(0)); hit.Kind != Clear {
		return hit
	}
	// Each time a front face of the box enters a new layer of voxels, the part
	// of the layer that the box then covers is searched.
	for {
		times := vector{spans[0].crossing(), spans[1].crossing(), spans[2].crossing()}
		axis := earliest(times)
		t, s := times[axis], &spans[axis]
		if t >= 1 {
			return Hit{Moved: move, Distance: length}
		}
		s.front += s.step
		first, last := covered(t)
		first[axis], last[axis] = s.front, s.front
		if hit := p.search(first, last); hit.Kind != Clear {
			hit.Normal, hit.Moved, hit.Distance = facing(axis, s.step), move.Scale(t), length*t
			return hit
		}
	}
}

// Slide moves a box as [Sweep] does, but goes on along whatever stops it, as a
// walker does along a floor or a wall. A missing chunk stops it like a wall.
//
// It returns how far the box moved, and the sum of the normals of the faces that
// stopped it: blocked.Y is 1 for a box that landed. Set the velocity to zero
// along each axis on which blocked is not.
func Slide(get func(streaming.Coord) (*Chunk, bool), lo, hi, move streaming.Vec3, stops func(Voxel) bool) (moved, blocked streaming.Vec3) {
	// Each hit ends the motion along at least one axis, so there are three at most.
	for move != (streaming.Vec3{}) {
		hit := Sweep(get, lo.Add(moved), hi.Add(moved), move, stops)
		moved, move = moved.Add(hit.Moved), move.Sub(hit.Moved)
		if hit.Kind == Clear {
			break
		}
		if hit.Normal == (streaming.Vec3{}) {
			return moved, blocked.Sub(streaming.Vec3{X: float64(sign(move.X)), Y: float64(sign(move.Y)), Z: float64(sign(move.Z))})
		}
		blocked = blocked.Add(hit.Normal)
		move = move.Sub(hit.Normal.Scale(move.Dot(hit.Normal)))
	}
	return moved, blocked
}

// span is a moving box along one axis. Time runs from 0 to 1.
type span struct {
	lo, hi, move float64
	// skin is the overlap that counts as touching. Without it, rounding would
	// leave a box inside the floor that it landed on, and then let it through.
	skin float64
	step int64 // the sign of move
	// front is the layer of voxels that the leading face has reached. It is
	// counted, not measured, so that no layer can be skipped.
	front int64
}

func newSpan(a, b, move float64) span {
	s := span{lo: min(a, b), hi: max(a, b), move: move, step: sign(move)}
	s.skin = max(1e-6, max(-s.lo, s.hi)*0x1p-48)
	if s.front = s.first(0); s.step > 0 {
		s.front = s.last(0)
	}
	return s
}

func (s *span) first(t float64) int64 { return int64(math.Floor(s.lo + s.move*t + s.skin)) }

func (s *span) last(t float64) int64 { return int64(math.Ceil(s.hi+s.move*t-s.skin)) - 1 }

// cells returns the layers that the box covers at time t. Even a flat box covers one.
func (s *span) cells(t float64) (first, last int64) {
	if s.step > 0 {
		return min(s.first(t), s.front), s.front
	}
	return s.front, max(s.last(t), s.front)
}

// crossing returns the time at which the leading face leaves its layer.
func (s *span) crossing() float64 {
	switch s.step {
	case 1:
		return max((float64(s.front+1)-s.hi)/s.move, 0)
	case -1:
		return max((float64(s.front)-s.lo)/s.move, 0)
	}
	return math.Inf(1)
}

// search returns a voxel that blocks a box of cells, or else one that is missing.
func (p *probe) search(first, last cell) (hit Hit) {
	for z := first[2]; z <= last[2]; z++ {
		for y := first[1]; y <= last[1]; y++ {
			for x := first[0]; x <= last[0]; x++ {
				switch kind, v := p.at(cell{x, y, z}); {
				case kind == Blocked:
					return Hit{Kind: Blocked, Voxel: v, X: x, Y: y, Z: z}
				case kind == Missing && hit.Kind == Clear:
					hit = Hit{Kind: Missing, X: x, Y: y, Z: z}
				}
			}
		}
	}
	return hit
}

// missingChunk looks at one voxel of each chunk that a box of cells reaches into.
func (p *probe) missingChunk(first, last cell) Hit {
	next := func(v int64) int64 { return (v | (ChunkSize - 1)) + 1 }
	for z := first[2]; z <= last[2]; z = next(z) {
		for y := first[1]; y <= last[1]; y = next(y) {
			for x := first[0]; x <= last[0]; x = next(x) {
				if kind, _ := p.at(cell{x, y, z}); kind == Missing {
					return Hit{Kind: Missing, X: x, Y: y, Z: z}
				}
			}
		}
	}
	return Hit{}
}
