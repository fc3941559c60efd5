package streaming

import (
	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/internal/soa"
)

type mask = bitpage.Mask

// pageKey is the position of a page, counted in pages.
type pageKey = soa.Key

// pageShape cuts a grid into pages of 512 chunks: 8×8×8, or 32×16 on a grid
// with two divided axes, so that no bit is wasted on a flat world.
type pageShape struct {
	size       Vec3  // of a chunk
	sx, sy, sz uint8 // log2 of a page's side
	last       Coord // a page's side less one
	// from[axis][v] is the chunks at v or beyond on that axis.
	from [3][]mask
	// offsets[bit] is a chunk's place in its page.
	offsets [bitpage.Size]Coord
	// middles[bit] is the same plus a half, which saves converting it for each event.
	middles [bitpage.Size]Vec3
}

func newPageShape(g Grid) *pageShape {
	var divided []int
	for axis, size := range [3]float64{g.ChunkSize.X, g.ChunkSize.Y, g.ChunkSize.Z} {
		if size != 0 {
			divided = append(divided, axis)
		}
	}
	var shift [3]uint8
	for i := range 9 {
		shift[divided[i%len(divided)]]++
	}
	s := &pageShape{
		size: g.ChunkSize, sx: shift[0], sy: shift[1], sz: shift[2],
		last: Coord{1<<shift[0] - 1, 1<<shift[1] - 1, 1<<shift[2] - 1},
	}
	for c := range (Box{Max: s.last}).All() {
		s.offsets[s.bit(c)], s.middles[s.bit(c)] = c, c.vec().Add(Vec3{0.5, 0.5, 0.5})
	}
	for axis := range s.from {
		from := make([]mask, 1<<shift[axis]+1)
		for bit := range bitpage.Size {
			c := s.coord(pageKey{}, bit)
			from[[3]int32{c.X, c.Y, c.Z}[axis]].Set(bit)
		}
		for v := len(from) - 2; v >= 0; v-- {
			from[v].Or(&from[v+1])
		}
		s.from[axis] = from
	}
	return s
}

func (s *pageShape) key(c Coord) pageKey {
	return pageKey{X: c.X >> (s.sx & 31), Y: c.Y >> (s.sy & 31), Z: c.Z >> (s.sz & 31)}
}

func (s *pageShape) bit(c Coord) int {
	return int(c.X&s.last.X | (c.Y&s.last.Y|(c.Z&s.last.Z)<<(s.sy&31))<<(s.sx&31))
}

// origin returns a page's lowest chunk.
func (s *pageShape) origin(k pageKey) Coord {
	return Coord{k.X << (s.sx & 31), k.Y << (s.sy & 31), k.Z << (s.sz & 31)}
}

// at returns the chunk at a bit of the page that starts at origin.
func (s *pageShape) at(origin Coord, bit int) Coord {
	o := &s.offsets[bit&(bitpage.Size-1)]
	return Coord{origin.X | o.X, origin.Y | o.Y, origin.Z | o.Z}
}

func (s *pageShape) coord(k pageKey, bit int) Coord { return s.at(s.origin(k), bit) }

func (s *pageShape) box(k pageKey) Box { return Box{s.origin(k), s.coord(k, bitpage.Size-1)} }

// center is Grid.Center for a bit of the page that starts at origin.
func (s *pageShape) center(origin Vec3, bit int) Vec3 {
	m := &s.middles[bit&(bitpage.Size-1)]
	return Vec3{(origin.X + m.X) * s.size.X, (origin.Y + m.Y) * s.size.Y, (origin.Z + m.Z) * s.size.Z}
}

// pageWalk visits the difference of two boxes, a page at a time:
//
//	var w pageWalk
//	for w.start(shape, a, b); w.next(); { use(w.key, &w.mask) }
//
// A page may come more than once, with masks that do not overlap.
type pageWalk struct {
	key  pageKey
	mask mask // never empty

	shape  *pageShape
	parts  [6]Box
	left   int // parts not yet begun
	box    Box
	lo, hi pageKey
	row    mask // the part of mask that Y and Z decide
}

func (w *pageWalk) start(s *pageShape, box, except Box) {
	w.shape, w.left = s, len(box.minus(except, &w.parts))
	w.key, w.hi = pageKey{}, pageKey{}
}

func (w *pageWalk) next() bool {
	if w.key.X < w.hi.X {
		w.key.X++
	} else if !w.nextRow() {
		return false
	}
	s := w.shape
	lo, hi := s.span(0, w.key.X == w.lo.X, w.key.X == w.hi.X, w.box.Min.X, w.box.Max.X)
	w.mask.Cut(&w.row, lo, hi)
	return true
}

func (w *pageWalk) nextRow() bool {
	s := w.shape
	switch {
	case w.key.Y < w.hi.Y:
		w.key.X, w.key.Y = w.lo.X, w.key.Y+1
	case w.key.Z < w.hi.Z:
		w.key = pageKey{X: w.lo.X, Y: w.lo.Y, Z: w.key.Z + 1}
	case w.left > 0:
		w.left--
		w.box = w.parts[w.left]
		w.lo, w.hi = s.key(w.box.Min), s.key(w.box.Max)
		w.key = w.lo
	default:
		return false
	}
	w.row.AndNot(s.span(1, w.key.Y == w.lo.Y, w.key.Y == w.hi.Y, w.box.Min.Y, w.box.Max.Y))
	lo, hi := s.span(2, w.key.Z == w.lo.Z, w.key.Z == w.hi.Z, w.box.Min.Z, w.box.Max.Z)
	w.row.Cut(&w.row, lo, hi)
	return true
}

// span returns two masks whose difference is the part of a page between lo and
// hi on one axis. Only the first and the last page along the axis are cut.
func (s *pageShape) span(axis int, first, last bool, lo, hi int32) (from, beyond *mask) {
	masks := s.from[axis]
	top := int32(len(masks) - 2)
	if !first {
		lo = 0
	}
	if !last {
		hi = top
	}
	return &masks[lo&top], &masks[hi&top+1]
}

// pageSet finds pages by key and recycles them. A page must be as good as new when released.
type pageSet[P any] struct {
	index soa.Index[*P]
	spare []*P
}

// find returns nil if there is no such page.
func (s *pageSet[P]) find(k pageKey) *P {
	p, _ := s.index.Get(k)
	return p
}

func (s *pageSet[P]) obtain(k pageKey) *P {
	p, ok := s.index.Get(k)
	if ok {
		return p
	}
	if len(s.spare) > 0 {
		p = s.takeSpare()
	} else {
		p = new(P)
	}
	s.index.Put(k, p)
	return p
}

// release keeps enough spares for every region to teleport at once without
// allocating, and no more, so memory follows the active area.
func (s *pageSet[P]) release(k pageKey) {
	p, _ := s.index.Delete(k)
	s.spare = append(s.spare, p)
	for len(s.spare) > 4*s.index.Len()+64 {
		s.takeSpare()
	}
}

func (s *pageSet[P]) takeSpare() *P {
	n := len(s.spare) - 1
	p := s.spare[n]
	s.spare[n], s.spare = nil, s.spare[:n]
	return p
}
