package space

import "math/bits"

// largestStencil is the largest radius whose masks are kept: 6 MB of them in 3D, if its centre goes everywhere.
const largestStencil = 40

// balls works out which chunks of a page are in a ball, and keeps the answers for small balls.
//
// It takes a page's axes in the order of their bits: along a row, across the rows
// of a word (in 3D only), and from word to word.
type balls struct {
	axes     [3]int   // into {X, Y, Z, 0}
	sides    [3]int32 // of a page
	shifts   [3]uint8 // the logarithms of those
	deep     uint8    // 0 if a word is one chunk deep, as in 3D, and 1 if two
	stencils [largestStencil + 1][]column
	scratch  Mask
}

// column is the words of a ball that lie behind one another. Any eight in a row are a
// page's mask, and those at each end are empty.
type column []uint64

var noWords = make(column, len(Mask{}))

func (s *Shape) initBalls() {
	var divided []int
	for axis, size := range [3]float64{s.ChunkSize.X, s.ChunkSize.Y, s.ChunkSize.Z} {
		if size != 0 {
			divided = append(divided, axis)
		}
	}
	s.axes = [3]int{divided[0], 3, divided[len(divided)-1]}
	if len(divided) == 3 {
		s.axes[1] = 1
	}
	s.sides = s.onAxes(s.offsets[len(s.offsets)-1])
	for i := range s.sides {
		s.sides[i]++
		s.shifts[i] = uint8(bits.TrailingZeros32(uint32(s.sides[i])))
	}
	s.deep = uint8(s.sides[2] >> 4)
}

func (b *balls) onAxes(c Coord) [3]int32 {
	all := [4]int32{c.X, c.Y, c.Z}
	return [3]int32{all[b.axes[0]&3], all[b.axes[1]&3], all[b.axes[2]&3]}
}

func (b *balls) pageOf(axis int, chunk int32) int32 { return chunk >> (b.shifts[axis] & 31) }

// keyAt is the reverse of onAxes, for a page.
func (b *balls) keyAt(page *[3]int32) Key {
	var all [4]int32
	all[b.axes[0]&3], all[b.axes[1]&3], all[b.axes[2]&3] = page[0], page[1], page[2]
	return Key{X: all[0], Y: all[1], Z: all[2]}
}

// ball returns the chunks of a page that are in a zone's ball, whose box the page must meet.
// The mask is valid until the next call. The grid has two divided axes or three.
func (s *Shape) ball(page Key, z *Zone) *Mask {
	o := s.Origin(page)
	at := s.onAxes(Coord{o.X - z.center.X, o.Y - z.center.Y, o.Z - z.center.Z})
	if z.radius > largestStencil {
		for i := range s.scratch {
			s.scratch[i] = s.ballWord(z.limit(), at[0], at[1], at[2]+int32(i)<<s.deep)
		}
		return &s.scratch
	}
	c := s.column(z, at[0], at[1], at[2])
	return (*Mask)(c[int(at[2]>>s.deep)+len(c)/2:])
}

// column returns the words for a page at an offset from a ball's centre. The centre is in the middle word.
func (s *Shape) column(z *Zone, along, across, behind int32) column {
	r, deep := int32(z.radius), s.deep&1
	width, height := 2*r+s.sides[0], 2*r+s.sides[1]
	if s.stencils[r] == nil {
		s.stencils[r] = make([]column, width*height<<deep)
	}
	odd, middle := behind&int32(deep), r>>deep+int32(len(noWords))+1
	c := &s.stencils[r][((r-across)*width+r-along)<<deep|odd]
	if *c == nil {
		*c = make(column, 2*middle)
		for i := range *c {
			(*c)[i] = s.ballWord(z.limit(), along, across, (int32(i)-middle)<<deep|odd)
		}
	}
	return *c
}

// ballWord returns the word of a ball whose first chunk is at an offset from the centre.
func (s *Shape) ballWord(limit int64, along, across, behind int32) (word uint64) {
	for bit := int32(0); bit < 64; bit += s.sides[0] {
		at := s.onAxes(s.offsets[bit])
		half := reach(limit - squared(0, across+at[1], behind+at[2]))
		if lo, hi := max(-half-along, 0), min(half-along, s.sides[0]-1); lo <= hi {
			word |= (1<<(hi-lo+1) - 1) << (bit + lo)
		}
	}
	return word
}
