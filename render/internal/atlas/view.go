package atlas

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Place is where a chunk is: Pos counts in chunks of its level, which are 2^Level chunks wide.
type Place struct {
	Level uint8
	Pos   streaming.Coord
}

// corner returns the lowest chunk of level 0 in the place.
func (p Place) corner() [3]int64 {
	return [3]int64{int64(p.Pos.X) << p.Level, int64(p.Pos.Y) << p.Level, int64(p.Pos.Z) << p.Level}
}

// View is the part of the world to draw.
type View struct {
	// Top is the coarsest level, and Box is in chunks of that level.
	Top uint8
	Box streaming.Box
	// Ball narrows a round view. It is in chunks of the coarsest level too.
	Ball Ball
	// Eye is the chunk of level 0 that holds the eye.
	Eye [3]int64
	// Reach is how many of its own chunks each level is expected to reach from the eye.
	// It decides only how fast the picture is drawn.
	Reach int
}

func (v *View) contains(p Place) bool {
	if p.Level > v.Top {
		return false
	}
	n := v.Top - p.Level
	c := streaming.Coord{X: p.Pos.X >> n, Y: p.Pos.Y >> n, Z: p.Pos.Z >> n}
	return v.Box.Contains(c) && v.Ball.Contains(c)
}

// Ball is the chunks within a round radius. The zero Ball holds all chunks.
type Ball struct {
	Center streaming.Coord
	Radius int32
}

// Contains reports whether the ball holds a chunk.
func (b Ball) Contains(c streaming.Coord) bool {
	x, y, z := float64(c.X)-float64(b.Center.X), float64(c.Y)-float64(b.Center.Y), float64(c.Z)-float64(b.Center.Z)
	r := float64(b.Radius)
	return b.Radius == 0 || x*x+y*y+z*z <= r*r+r
}

// Extent is the voxels of level 0 from Lo up to but not including Hi. The zero Extent is empty.
type Extent struct{ Lo, Hi [3]int64 }

// content lists the chunks in view that show anything, and returns the box around
// them. The top of the box is that of the highest voxel.
func (a *Atlas) content(view *View, list []*record) ([]*record, Extent) {
	var e Extent
	for i := range a.slots {
		r := &a.slots[i]
		if !r.occupied() || !view.contains(r.place) || (r.mixed == nil && a.kinds.of(r.fill) == Invisible) {
			continue
		}
		size := [3]int64{voxel.ChunkSize, voxel.ChunkSize, voxel.ChunkSize}
		if r.mixed != nil {
			size[1] = max(int64(a.cells[r.cell].top), 1)
		}
		for axis, c := range r.place.corner() {
			lo := c * voxel.ChunkSize
			hi := lo + size[axis]<<r.place.Level
			if len(list) > 0 {
				lo, hi = min(lo, e.Lo[axis]), max(hi, e.Hi[axis])
			}
			e.Lo[axis], e.Hi[axis] = lo, hi
		}
		list = append(list, r)
	}
	return list, e
}
