// Package chunkset is a set of chunks, in which a store notes those that it has.
package chunkset

import (
	"iter"
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming"
)

// A page is a cube of 8×8×8 chunks, with a word for each Z. On a flat world it holds 64.
type page [8]uint64

func pageOf(c streaming.Coord) streaming.Coord {
	return streaming.Coord{X: c.X >> 3, Y: c.Y >> 3, Z: c.Z >> 3}
}

func place(c streaming.Coord) (word int32, bit uint64) { return c.Z & 7, 1 << (c.X&7 | c.Y&7<<3) }

// Set holds chunks as page masks. The zero Set is empty and ready. Like a map, it
// may be read from several goroutines at once, while none changes it.
type Set struct {
	pages map[streaming.Coord]*page
	len   int
}

// Len returns the number of chunks.
func (s *Set) Len() int { return s.len }

// Has reports whether c is in the set.
func (s *Set) Has(c streaming.Coord) bool {
	p := s.pages[pageOf(c)]
	word, bit := place(c)
	return p != nil && p[word]&bit != 0
}

// Add puts c in the set, and reports whether it is new.
func (s *Set) Add(c streaming.Coord) bool {
	p := s.pages[pageOf(c)]
	if p == nil {
		if s.pages == nil {
			s.pages = map[streaming.Coord]*page{}
		}
		p = new(page)
		s.pages[pageOf(c)] = p
	}
	word, bit := place(c)
	if p[word]&bit != 0 {
		return false
	}
	p[word] |= bit
	s.len++
	return true
}

// Remove takes c out of the set, and reports whether it was there.
func (s *Set) Remove(c streaming.Coord) bool {
	p := s.pages[pageOf(c)]
	word, bit := place(c)
	if p == nil || p[word]&bit == 0 {
		return false
	}
	p[word] &^= bit
	s.len--
	if *p == (page{}) {
		delete(s.pages, pageOf(c))
	}
	return true
}

// Lacks sets lacks[i] to whether chunks[i] is outside the set. Neighbours that
// follow each other share one look-up.
func (s *Set) Lacks(chunks []streaming.Coord, lacks []bool) {
	var last streaming.Coord
	p := s.pages[last]
	for i, c := range chunks {
		if ((c.X^last.X)|(c.Y^last.Y)|(c.Z^last.Z))>>3 != 0 { // another page
			last, p = c, s.pages[pageOf(c)]
		}
		word, bit := place(c)
		lacks[i] = p == nil || p[word]&bit == 0
	}
}

// All yields the chunks in no fixed order.
func (s *Set) All() iter.Seq[streaming.Coord] {
	return func(yield func(streaming.Coord) bool) {
		for key, p := range s.pages {
			for z, word := range p {
				for ; word != 0; word &= word - 1 {
					n := int32(bits.TrailingZeros64(word))
					if !yield(streaming.Coord{X: key.X<<3 | n&7, Y: key.Y<<3 | n>>3, Z: key.Z<<3 | int32(z)}) {
						return
					}
				}
			}
		}
	}
}
