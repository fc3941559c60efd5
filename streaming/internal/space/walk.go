package space

// Walk visits the difference of two boxes or zones, a page at a time:
//
//	var w Walk
//	for w.Start(shape, a, b); w.Next(); { use(w.Key, &w.Mask) }
//
// A page may come more than once, with masks that do not overlap.
type Walk struct {
	Key  Key
	Mask Mask // never empty

	shape  *Shape
	parts  [6]Box
	left   int // parts not yet begun
	box    Box
	lo, hi Key
	row    Mask // the part of Mask that Y and Z decide

	round bool
	ball  roundWalk
}

// Start begins a walk over the chunks of box that are not in except.
func (w *Walk) Start(s *Shape, box, except Box) {
	w.shape, w.left = s, len(box.minus(except, &w.parts))
	w.Key, w.hi, w.round = Key{}, Key{}, false
}

// StartZones begins a walk over the chunks of a zone that are not in another.
func (w *Walk) StartZones(s *Shape, z, except *Zone) {
	switch {
	case except.IsBox():
		w.StartPart(s, z, z.Box, except.Box)
	case *z == *except:
		w.Start(s, NoBox, NoBox)
	default:
		w.Start(s, z.Box, NoBox)
		w.startRound(z, except)
	}
}

// StartPart begins a walk over the chunks of a zone that are in part, a part of its box, and not in except.
func (w *Walk) StartPart(s *Shape, z *Zone, part, except Box) {
	w.Start(s, part, except)
	if !z.IsBox() {
		w.startRound(z, &NoZone)
	}
}

// Next moves to the next page, and reports whether there is one.
func (w *Walk) Next() bool {
	if w.round {
		return w.nextRound()
	}
	if w.Key.X < w.hi.X {
		w.Key.X++
	} else if !w.nextRow() {
		return false
	}
	s := w.shape
	lo, hi := s.span(0, w.Key.X == w.lo.X, w.Key.X == w.hi.X, w.box.Min.X, w.box.Max.X)
	w.Mask.Cut(&w.row, lo, hi)
	return true
}

// Part returns the box that holds the chunks of Mask.
func (w *Walk) Part() Box { return w.shape.Box(w.Key).Intersect(w.box) }

func (w *Walk) nextRow() bool {
	s := w.shape
	switch {
	case w.Key.Y < w.hi.Y:
		w.Key.X, w.Key.Y = w.lo.X, w.Key.Y+1
	case w.Key.Z < w.hi.Z:
		w.Key = Key{X: w.lo.X, Y: w.lo.Y, Z: w.Key.Z + 1}
	case w.left > 0:
		w.left--
		w.box = w.parts[w.left]
		w.lo, w.hi = s.Key(w.box.Min), s.Key(w.box.Max)
		w.Key = w.lo
	default:
		return false
	}
	w.row.AndNot(s.span(1, w.Key.Y == w.lo.Y, w.Key.Y == w.hi.Y, w.box.Min.Y, w.box.Max.Y))
	lo, hi := s.span(2, w.Key.Z == w.lo.Z, w.Key.Z == w.hi.Z, w.box.Min.Z, w.box.Max.Z)
	w.row.Cut(&w.row, lo, hi)
	return true
}

// span returns two masks whose difference is the part of a page between lo and
// hi on one axis. Only the first and the last page along the axis are cut.
func (s *Shape) span(axis int, first, last bool, lo, hi int32) (from, beyond *Mask) {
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

// Within sets m to the chunks of a page that are in a box.
func (s *Shape) Within(page Key, box Box, m *Mask) {
	if box = box.Intersect(s.Box(page)); box.Empty() {
		*m = Mask{}
		return
	}
	m.AndNot(s.span(0, true, true, box.Min.X, box.Max.X))
	lo, hi := s.span(1, true, true, box.Min.Y, box.Max.Y)
	m.Cut(m, lo, hi)
	lo, hi = s.span(2, true, true, box.Min.Z, box.Max.Z)
	m.Cut(m, lo, hi)
}
