package space

// largestStencil is the largest radius whose masks are kept: 6 MB of them in 3D, if its centre goes everywhere.
const largestStencil = 40

// balls works out which chunks of a page are in a ball, and keeps the answers for small balls.
//
// It takes a page's axes in the order of their bits: along a row, across the rows
// of a word (in 3D only), and from word to word.
type balls struct {
	axes     [3]int   // into {X, Y, Z, 0}
	sides    [3]int32 // of a page
	stencils [largestStencil + 1][]column
	scratch  Mask
}

// column is the words of a ball that lie behind one another. Any eight in a row are a page's mask.
type column []uint64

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
	s.sides[0], s.sides[1], s.sides[2] = s.onAxes(s.offsets[len(s.offsets)-1])
	for i := range s.sides {
		s.sides[i]++
	}
}

func (b *balls) onAxes(c Coord) (along, across, behind int32) {
	all := [4]int32{c.X, c.Y, c.Z}
	return all[b.axes[0]&3], all[b.axes[1]&3], all[b.axes[2]&3]
}

// ball returns the chunks of a page that are in a zone's ball, whose box the page must meet.
// The mask is valid until the next call. The grid has two divided axes or three.
func (s *Shape) ball(page Key, z *Zone) *Mask {
	o, r := s.Origin(page), int32(z.radius)
	along, across, behind := s.onAxes(Coord{o.X - z.center.X, o.Y - z.center.Y, o.Z - z.center.Z})
	shift := s.sides[2] >> 4 // a word is one chunk deep in 3D, and two on a flat grid
	if r > largestStencil {
		for i := range s.scratch {
			s.scratch[i] = s.ballWord(z.limit(), along, across, behind+int32(i)<<shift)
		}
		return &s.scratch
	}
	width, height := 2*r+s.sides[0], 2*r+s.sides[1]
	if s.stencils[r] == nil {
		s.stencils[r] = make([]column, width*height<<shift)
	}
	odd, middle := behind&shift, r>>shift+9
	c := &s.stencils[r][((r-across)*width+r-along)<<shift|odd]
	if *c == nil {
		*c = make(column, 2*middle)
		for i := range *c {
			(*c)[i] = s.ballWord(z.limit(), along, across, (int32(i)-middle)<<shift|odd)
		}
	}
	return (*Mask)((*c)[behind>>shift+middle:])
}

// ballWord returns the word of a ball whose first chunk is at an offset from the centre.
func (s *Shape) ballWord(limit int64, along, across, behind int32) (word uint64) {
	for bit := int32(0); bit < 64; bit += s.sides[0] {
		_, y, z := s.onAxes(s.offsets[bit])
		half := reach(limit - squared(0, across+y, behind+z))
		if lo, hi := max(-half-along, 0), min(half-along, s.sides[0]-1); lo <= hi {
			word |= (1<<(hi-lo+1) - 1) << (bit + lo)
		}
	}
	return word
}
