package space

import "github.com/chunkstream/chunkstream/internal/soa"

// Mask is a set of a page's chunks. A chunk's place in it is its bit.
type Mask = soa.PageMask

// FullMask holds every chunk of a page.
var FullMask = soa.FullPageMask()

// Key is the position of a page, counted in pages.
type Key = soa.PageKey

// Pages finds pages by key and recycles them. The zero value has none.
type Pages[P any] = soa.PageIndex[P]

// Run is some chunks of one page.
type Run struct {
	Mask Mask
	Page Key
}

// Shape cuts a grid into pages of 512 chunks: 8×8×8, or 32×16 on a grid with
// two divided axes, so that no bit is wasted on a flat world.
type Shape struct {
	// ChunkSize is a chunk's extent in world units, 0 on an axis that is not divided.
	ChunkSize Vec
	grid      soa.PageShape
	// from[axis][v] is the chunks at v or beyond on that axis.
	from [3][]Mask
	// offsets[bit] is a chunk's place in its page.
	offsets [soa.PageSize]Coord
	// middles[bit] is the same plus a half, which saves converting it for each event.
	middles [soa.PageSize]Vec
	families
	balls
}

// NewShape returns the shape for chunks of a size, which must not be all zero.
func NewShape(chunkSize Vec) *Shape {
	s := &Shape{ChunkSize: chunkSize, grid: soa.NewPageShape(chunkSize.X != 0, chunkSize.Y != 0, chunkSize.Z != 0)}
	for bit := range s.offsets {
		c := Coord(s.grid.Pos(Key{}, bit))
		s.offsets[bit], s.middles[bit] = c, c.Vec().Add(Vec{0.5, 0.5, 0.5})
	}
	last := s.offsets[soa.PageSize-1]
	for axis := range s.from {
		from := make([]Mask, [3]int32{last.X, last.Y, last.Z}[axis]+2)
		for bit, c := range s.offsets {
			from[[3]int32{c.X, c.Y, c.Z}[axis]].Set(bit)
		}
		for v := len(from) - 2; v >= 0; v-- {
			from[v].Or(&from[v+1])
		}
		s.from[axis] = from
	}
	s.initFamilies()
	s.initBalls()
	return s
}

// Key returns the page that holds a chunk.
func (s *Shape) Key(c Coord) Key { return s.grid.Key(soa.ChunkPos(c)) }

// Bit returns a chunk's bit in its page.
func (s *Shape) Bit(c Coord) int { return s.grid.Bit(soa.ChunkPos(c)) }

// Origin returns a page's lowest chunk.
func (s *Shape) Origin(k Key) Coord { return Coord(s.grid.Origin(k)) }

// At returns the chunk at a bit of the page that starts at origin.
func (s *Shape) At(origin Coord, bit int) Coord {
	o := &s.offsets[bit&(soa.PageSize-1)]
	return Coord{origin.X | o.X, origin.Y | o.Y, origin.Z | o.Z}
}

// Coord returns the chunk at a bit of a page.
func (s *Shape) Coord(k Key, bit int) Coord { return s.At(s.Origin(k), bit) }

// Box returns the chunks of a page.
func (s *Shape) Box(k Key) Box { return Box{s.Origin(k), s.Coord(k, soa.PageSize-1)} }

// Center returns the world position of the middle of a chunk, given as a bit of
// the page that starts at origin.
func (s *Shape) Center(origin Vec, bit int) Vec {
	m, size := &s.middles[bit&(soa.PageSize-1)], &s.ChunkSize
	return Vec{(origin.X + m.X) * size.X, (origin.Y + m.Y) * size.Y, (origin.Z + m.Z) * size.Z}
}
