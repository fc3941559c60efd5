// Package space is the core's geometry: coordinates, boxes, and the pages of 512
// chunks in which every other part keeps its state.
//
// The public Coord and Vec3 of package streaming convert to these at no cost.
package space

import (
	"cmp"
	"fmt"
	"iter"
	"math"
)

// Coord is the position of a chunk, counted in chunks.
type Coord struct{ X, Y, Z int32 }

// String formats the coordinate as "(2, 0, -1)".
func (c Coord) String() string { return fmt.Sprintf("(%d, %d, %d)", c.X, c.Y, c.Z) }

// Vec returns the coordinate as a vector.
func (c Coord) Vec() Vec { return Vec{float64(c.X), float64(c.Y), float64(c.Z)} }

// Box is the chunks from Min to Max, both included.
type Box struct{ Min, Max Coord }

// NoBox holds no chunk.
var NoBox = Box{Max: Coord{-1, -1, -1}}

// Empty reports whether the box holds no chunk.
func (b Box) Empty() bool { return b.Min.X > b.Max.X || b.Min.Y > b.Max.Y || b.Min.Z > b.Max.Z }

// Contains reports whether c is in the box.
func (b Box) Contains(c Coord) bool {
	return b.Min.X <= c.X && c.X <= b.Max.X &&
		b.Min.Y <= c.Y && c.Y <= b.Max.Y &&
		b.Min.Z <= c.Z && c.Z <= b.Max.Z
}

// Size returns the number of chunks along each axis, all zero for an empty box.
func (b Box) Size() (x, y, z int) {
	if b.Empty() {
		return 0, 0, 0
	}
	return int(b.Max.X) - int(b.Min.X) + 1, int(b.Max.Y) - int(b.Min.Y) + 1, int(b.Max.Z) - int(b.Min.Z) + 1
}

// Intersect returns the chunks that are in both boxes.
func (b Box) Intersect(o Box) Box {
	return Box{
		Min: Coord{max(b.Min.X, o.Min.X), max(b.Min.Y, o.Min.Y), max(b.Min.Z, o.Min.Z)},
		Max: Coord{min(b.Max.X, o.Max.X), min(b.Max.Y, o.Max.Y), min(b.Max.Z, o.Max.Z)},
	}
}

// All yields every chunk of the box, X changing fastest and Z slowest.
func (b Box) All() iter.Seq[Coord] {
	return func(yield func(Coord) bool) {
		if b.Empty() {
			return
		}
		// 64-bit counters, so that a box that ends at MaxInt32 ends.
		for z := int64(b.Min.Z); z <= int64(b.Max.Z); z++ {
			for y := int64(b.Min.Y); y <= int64(b.Max.Y); y++ {
				for x := int64(b.Min.X); x <= int64(b.Max.X); x++ {
					if !yield(Coord{int32(x), int32(y), int32(z)}) {
						return
					}
				}
			}
		}
	}
}

// Hull returns the smallest box that holds both.
func (b Box) Hull(o Box) Box {
	switch {
	case b.Empty():
		return o
	case o.Empty():
		return b
	}
	return Box{
		Min: Coord{min(b.Min.X, o.Min.X), min(b.Min.Y, o.Min.Y), min(b.Min.Z, o.Min.Z)},
		Max: Coord{max(b.Max.X, o.Max.X), max(b.Max.Y, o.Max.Y), max(b.Max.Z, o.Max.Z)},
	}
}

// Count returns the number of chunks.
func (b Box) Count() int {
	x, y, z := b.Size()
	return x * y * z
}

// Volume is Count for a box of any size.
func (b Box) Volume() float64 {
	side := func(lo, hi int32) float64 { return max(float64(hi)-float64(lo)+1, 0) }
	return side(b.Min.X, b.Max.X) * side(b.Min.Y, b.Max.Y) * side(b.Min.Z, b.Max.Z)
}

// minus returns the chunks of b outside o as up to six disjoint boxes, stored in buf.
func (b Box) minus(o Box, buf *[6]Box) []Box {
	out := buf[:0]
	if b.Empty() {
		return out
	}
	in := b.Intersect(o)
	if in.Empty() {
		return append(out, b)
	}
	if b.Min.X < in.Min.X {
		out = append(out, Box{b.Min, Coord{in.Min.X - 1, b.Max.Y, b.Max.Z}})
	}
	if b.Max.X > in.Max.X {
		out = append(out, Box{Coord{in.Max.X + 1, b.Min.Y, b.Min.Z}, b.Max})
	}
	b.Min.X, b.Max.X = in.Min.X, in.Max.X
	if b.Min.Y < in.Min.Y {
		out = append(out, Box{b.Min, Coord{b.Max.X, in.Min.Y - 1, b.Max.Z}})
	}
	if b.Max.Y > in.Max.Y {
		out = append(out, Box{Coord{b.Min.X, in.Max.Y + 1, b.Min.Z}, b.Max})
	}
	b.Min.Y, b.Max.Y = in.Min.Y, in.Max.Y
	if b.Min.Z < in.Min.Z {
		out = append(out, Box{b.Min, Coord{b.Max.X, b.Max.Y, in.Min.Z - 1}})
	}
	if b.Max.Z > in.Max.Z {
		out = append(out, Box{Coord{b.Min.X, b.Min.Y, in.Max.Z + 1}, b.Max})
	}
	return out
}

// Within returns the chunks of b that are at most d from c on every axis.
func (b Box) Within(c Coord, d int32) Box {
	lo := func(v int32) int32 { return max(v, math.MinInt32+d) - d }
	hi := func(v int32) int32 { return min(v, math.MaxInt32-d) + d }
	return b.Intersect(Box{Coord{lo(c.X), lo(c.Y), lo(c.Z)}, Coord{hi(c.X), hi(c.Y), hi(c.Z)}})
}

// Compare orders coordinates by X, then Y, then Z.
func (c Coord) Compare(d Coord) int {
	return cmp.Or(cmp.Compare(c.X, d.X), cmp.Compare(c.Y, d.Y), cmp.Compare(c.Z, d.Z))
}
