package space

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
)

// Mask is a set of a page's chunks. A chunk's place in it is its bit.
type Mask = bitpage.Mask

// FullMask holds every chunk of a page.
var FullMask = Mask{1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1}

// Key is the position of a page, counted in pages.
type Key = soa.Key

// Run is some chunks of one page.
type Run struct {
	Mask Mask
	Page Key
}

// Shape cuts a grid into pages of 512 chunks: 8×8×8, or 32×16 on a grid with
// two divided axes, so that no bit is wasted on a flat world.
type Shape struct {
	// ChunkSize is a chunk's extent in world units, 0 on an axis that is not divided.
	ChunkSize  Vec
	sx, sy, sz uint8 // log2 of a page's side
	last       Coord // a page's side less one
	// from[axis][v] is the chunks at v or beyond on that axis.
	from [3][]Mask
	// offsets[bit] is a chunk's place in its page.
	offsets [bitpage.Size]Coord
	// middles[bit] is the same plus a half, which saves converting it for each event.
	middles [bitpage.Size]Vec
}

// NewShape returns the shape for chunks of a size, which must not be all zero.
func NewShape(chunkSize Vec) *Shape {
	var divided []int
	for axis, size := range [3]float64{chunkSize.X, chunkSize.Y, chunkSize.Z} {
		if size != 0 {
			divided = append(divided, axis)
		}
	}
	var shift [3]uint8
	for i := range 9 {
		shift[divided[i%len(divided)]]++
	}
	s := &Shape{
		ChunkSize: chunkSize, sx: shift[0], sy: shift[1], sz: shift[2],
		last: Coord{1<<shift[0] - 1, 1<<shift[1] - 1, 1<<shift[2] - 1},
	}
	for c := range (Box{Max: s.last}).All() {
		s.offsets[s.Bit(c)], s.middles[s.Bit(c)] = c, c.Vec().Add(Vec{0.5, 0.5, 0.5})
	}
	for axis := range s.from {
		from := make([]Mask, 1<<shift[axis]+1)
		for bit, c := range s.offsets {
			from[[3]int32{c.X, c.Y, c.Z}[axis]].Set(bit)
		}
		for v := len(from) - 2; v >= 0; v-- {
			from[v].Or(&from[v+1])
		}
		s.from[axis] = from
	}
	return s
}

// Key returns the page that holds a chunk.
func (s *Shape) Key(c Coord) Key {
	return Key{X: c.X >> (s.sx & 31), Y: c.Y >> (s.sy & 31), Z: c.Z >> (s.sz & 31)}
}

// Bit returns a chunk's bit in its page.
func (s *Shape) Bit(c Coord) int {
	return int(c.X&s.last.X | (c.Y&s.last.Y|(c.Z&s.last.Z)<<(s.sy&31))<<(s.sx&31))
}

// Origin returns a page's lowest chunk.
func (s *Shape) Origin(k Key) Coord {
	return Coord{k.X << (s.sx & 31), k.Y << (s.sy & 31), k.Z << (s.sz & 31)}
}

// At returns the chunk at a bit of the page that starts at origin.
func (s *Shape) At(origin Coord, bit int) Coord {
	o := &s.offsets[bit&(bitpage.Size-1)]
	return Coord{origin.X | o.X, origin.Y | o.Y, origin.Z | o.Z}
}

// Coord returns the chunk at a bit of a page.
func (s *Shape) Coord(k Key, bit int) Coord { return s.At(s.Origin(k), bit) }

// Box returns the chunks of a page.
func (s *Shape) Box(k Key) Box { return Box{s.Origin(k), s.Coord(k, bitpage.Size-1)} }

// Center returns the world position of the middle of a chunk, given as a bit of
// the page that starts at origin.
func (s *Shape) Center(origin Vec, bit int) Vec {
	m, size := &s.middles[bit&(bitpage.Size-1)], &s.ChunkSize
	return Vec{(origin.X + m.X) * size.X, (origin.Y + m.Y) * size.Y, (origin.Z + m.Z) * size.Z}
}

// Pages finds pages by key and recycles them. The zero value has none.
type Pages[P any] struct {
	index  soa.Index[*P]
	spares container.Spares[P]
	warmed byte // what Warm read, so that the reads are not optimised away
}

// Len returns the number of pages.
func (s *Pages[P]) Len() int { return s.index.Len() }

// Find returns a page, or nil if there is none.
func (s *Pages[P]) Find(k Key) *P {
	p, _ := s.index.Get(k)
	return p
}

// Obtain returns a page, and adds it if there is none.
func (s *Pages[P]) Obtain(k Key) *P {
	p, ok := s.index.Get(k)
	if !ok {
		p = s.spares.Get()
		s.index.Put(k, p)
	}
	return p
}

// Warm reads some pages, only so that the processor fetches them from memory together.
// Otherwise it would wait for each in turn, which takes far longer than the work on it.
func (s *Pages[P]) Warm(keys []Key) {
	const cacheLine = 64
	var pages [64]*P
	for batch := range slices.Chunk(keys, len(pages)) {
		for i, key := range batch {
			pages[i] = s.Find(key)
		}
		for _, p := range pages[:len(batch)] {
			if p == nil {
				continue
			}
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p))
			for i := len(bytes) - 1; i > -cacheLine; i -= cacheLine {
				s.warmed += bytes[max(i, 0)]
			}
		}
	}
}

// Release removes a page, which must be as good as new.
func (s *Pages[P]) Release(k Key) {
	p, _ := s.index.Delete(k)
	s.spares.Put(p)
}

// All yields the pages in an order that is the same on every run. None may be added or released meanwhile.
func (s *Pages[P]) All() iter.Seq2[Key, *P] { return s.index.All() }
