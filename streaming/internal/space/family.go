package space

import "github.com/chunkstream/chunkstream/internal/soa"

// A family is the chunks that share a parent at the next level of detail: 2×2×2, or 2×2 on
// a flat grid. It never crosses a page, and a page's parents are a part of one page.

// families is what a [Shape] needs for that.
type families struct {
	strides []int // from a chunk's bit to its neighbour's, along each divided axis
	firsts  Mask  // the lowest chunk of each family
	// half[bit] is the bit of a chunk's parent, for a page at the origin. double[bit] is that of a parent's first child.
	half, double [soa.PageSize]int16
}

func (s *Shape) initFamilies() {
	for _, step := range [3]Coord{{X: 1}, {Y: 1}, {Z: 1}} {
		if stride := s.Bit(step); stride > 0 {
			s.strides = append(s.strides, stride)
		}
	}
	for bit, c := range s.offsets {
		if (c.X|c.Y|c.Z)&1 == 0 {
			s.firsts.Set(bit)
		}
		s.half[bit], s.double[bit] = int16(s.Bit(c.Coarser(1))), int16(s.Bit(Coord{2 * c.X, 2 * c.Y, 2 * c.Z}))
	}
}

// Coarser returns the chunk that holds c, so many levels up. It suits a page's [Key] as well.
func (c Coord) Coarser(levels uint8) Coord { return Coord{c.X >> levels, c.Y >> levels, c.Z >> levels} }

// Coarser returns the chunks that hold those of b, so many levels up.
func (b Box) Coarser(levels uint8) Box {
	if b.Empty() {
		return NoBox
	}
	return Box{b.Min.Coarser(levels), b.Max.Coarser(levels)}
}

// Finer returns the children of the chunks of b, as if every axis were divided.
func (b Box) Finer() Box {
	if b.Empty() {
		return NoBox
	}
	return Box{Coord{2 * b.Min.X, 2 * b.Min.Y, 2 * b.Min.Z}, Coord{2*b.Max.X + 1, 2*b.Max.Y + 1, 2*b.Max.Z + 1}}
}

// KeepFirsts leaves in m the first chunk of each family that has some chunk in it.
func (s *Shape) KeepFirsts(m *Mask) {
	for _, stride := range s.strides {
		for i := range m {
			if stride < 64 {
				m[i] |= m[i] >> stride
			} else {
				m[i&^1] |= m[i]
			}
		}
	}
	m.And(m, &s.firsts)
}

// spread adds to the first chunks of families their siblings.
func (s *Shape) spread(m *Mask) {
	for _, stride := range s.strides {
		for i := range m {
			if stride < 64 {
				m[i] |= m[i] << stride
			} else {
				m[i|1] |= m[i]
			}
		}
	}
}

// Widen adds to m the siblings of its chunks.
func (s *Shape) Widen(m *Mask) {
	s.KeepFirsts(m)
	s.spread(m)
}

// Parents returns the parents of some chunks of a page, as chunks of the page above it.
func (s *Shape) Parents(page Key, m Mask) (parents Mask) {
	base := s.Bit(s.Origin(page).Coarser(1))
	s.KeepFirsts(&m)
	for bit := range m.All() {
		parents.Set(base + int(s.half[bit]))
	}
	return parents
}

// Children returns the chunks of a page whose parents are among some chunks of the page above it.
func (s *Shape) Children(page Key, parents *Mask) (children Mask) {
	var above Mask
	s.Within(Key(Coord(page).Coarser(1)), s.Box(page).Coarser(1), &above)
	above.And(&above, parents)
	for bit := range above.All() {
		children.Set(int(s.double[bit]))
	}
	s.spread(&children)
	return children
}
