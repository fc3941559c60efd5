package streaming

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Coord is the position of a chunk, counted in chunks.
type Coord struct {
	X int32 `json:"x"`
	Y int32 `json:"y"`
	Z int32 `json:"z"`
}

// String formats the coordinate as "(2, 0, -1)".
func (c Coord) String() string { return space.Coord(c).String() }

// Box is the chunks from Min to Max, both included. It is empty when Min
// exceeds Max on any axis; the zero Box holds the one chunk at the origin.
type Box struct {
	Min Coord `json:"min"`
	Max Coord `json:"max"`
}

// Empty reports whether the box holds no chunk.
func (b Box) Empty() bool { return b.inner().Empty() }

// Contains reports whether c is in the box.
func (b Box) Contains(c Coord) bool { return b.inner().Contains(space.Coord(c)) }

// Size returns the number of chunks along each axis, all zero for an empty box.
func (b Box) Size() (x, y, z int) { return b.inner().Size() }

// Intersect returns the chunks that are in both boxes.
func (b Box) Intersect(o Box) Box { return boxOf(b.inner().Intersect(o.inner())) }

// All yields every chunk of the box, X changing fastest and Z slowest.
func (b Box) All() iter.Seq[Coord] {
	return func(yield func(Coord) bool) {
		for c := range b.inner().All() {
			if !yield(Coord(c)) {
				return
			}
		}
	}
}

// inner and boxOf convert to and from the box of the internal parts.
func (b Box) inner() space.Box { return space.Box{Min: space.Coord(b.Min), Max: space.Coord(b.Max)} }

func boxOf(b space.Box) Box { return Box{Coord(b.Min), Coord(b.Max)} }
