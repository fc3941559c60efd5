package space

// smallBall is the radius up to which looking at a page is cheaper than working out that it can be skipped.
const smallBall = 12

// roundWalk is the part of a [Walk] that keeps only the chunks in one zone and not in another,
// of which one at least is round. It goes through one pile of pages after another. In each it
// skips the pages beyond the first ball and those wholly within the second, so a step costs what
// enters and leaves, and not the volume. Its positions are on the page's axes; see [balls].
type roundWalk struct {
	in, out pileOfZone
	lo, hi  [3]int32 // the chunks of the present part
	page    [3]int32
	last    int32    // the last page of the pile that may have a chunk
	hollow  [2]int32 // the first and the last that have none
	quick   bool     // both zones' columns give their masks as they are
}

// pileOfZone is a zone, and its column in the present pile.
type pileOfZone struct {
	Zone
	at, lo, hi [3]int32 // its centre and its box
	words      column
	origin     int64 // the word at which page 0 would begin
}

func (p *pileOfZone) start(s *Shape, z *Zone) {
	p.Zone, p.at, p.lo, p.hi = *z, s.onAxes(z.center), s.onAxes(z.Box.Min), s.onAxes(z.Box.Max)
}

// whole reports whether the zone is empty, or a ball that its box does not cut and whose masks are kept.
func (p *pileOfZone) whole(s *Shape) bool {
	side := 2 * int32(p.radius)
	return p.Box.Empty() || !p.IsBox() && !p.wide && p.radius <= largestStencil &&
		p.hi[0]-p.lo[0] == side && p.hi[2]-p.lo[2] == side && (p.hi[1]-p.lo[1] == side || s.sides[1] == 1)
}

// turnTo finds the column of a whole zone for the pile whose lowest chunks are at along and across.
func (p *pileOfZone) turnTo(s *Shape, along, across int32) {
	if p.IsBox() || along > p.hi[0] || along+(s.sides[0]-1) < p.lo[0] || across > p.hi[1] || across+(s.sides[1]-1) < p.lo[1] {
		p.words = noWords
		return
	}
	p.words = s.column(&p.Zone, along-p.at[0], across-p.at[1], -p.at[2])
	p.origin = -int64(p.at[2])>>s.deep + int64(len(p.words)/2)
}

func (p *pileOfZone) mask(page int32) *Mask {
	const words = int64(len(Mask{}))
	return (*Mask)(p.words[min(max(p.origin+words*int64(page), 0), int64(len(p.words))-words):])
}

func (w *Walk) startRound(z, except *Zone) {
	s, r := w.shape, &w.ball
	if z.Box.Intersect(except.Box).Empty() { // it may be too far away to measure from
		except = &NoZone
	}
	r.in.start(s, z)
	r.out.start(s, except)
	w.round, r.page, r.hi, r.last = true, [3]int32{}, [3]int32{}, 0
}

func (w *Walk) nextRound() bool {
	r := &w.ball
	for {
		if r.page[2] < r.last {
			r.page[2]++
		} else if !w.nextPile() {
			return false
		}
		switch page := r.page[2]; {
		case page >= r.hollow[0] && page <= r.hollow[1]:
			r.page[2] = min(r.hollow[1], r.last)
			continue
		case r.quick:
			w.Mask.AndNot(r.in.mask(page), r.out.mask(page))
		default:
			w.cutPage()
		}
		if !w.Mask.Empty() {
			w.Key = w.shape.keyAt(&r.page)
			return true
		}
	}
}

// cutPage works out the present page's mask for any two zones.
func (w *Walk) cutPage() {
	s, r := w.shape, &w.ball
	key := s.keyAt(&r.page)
	s.Within(key, w.box, &w.Mask)
	if r.in.wide {
		s.InZone(key, &r.in.Zone, &w.row)
		w.Mask.And(&w.Mask, &w.row)
	} else if !r.in.IsBox() {
		w.Mask.And(&w.Mask, s.ball(key, &r.in.Zone))
	}
	if !r.out.IsBox() && !w.Mask.Empty() {
		s.InZone(key, &r.out.Zone, &w.row)
		w.Mask.AndNot(&w.Mask, &w.row)
	}
}

// nextPile moves to the first page of the next pile that meets the zone.
func (w *Walk) nextPile() bool {
	s, r := w.shape, &w.ball
	for {
		switch {
		case r.page[0] < s.pageOf(0, r.hi[0]):
			r.page[0]++
		case r.page[1] < s.pageOf(1, r.hi[1]):
			r.page[0], r.page[1] = s.pageOf(0, r.lo[0]), r.page[1]+1
		case w.left > 0:
			w.left--
			w.box = w.parts[w.left]
			r.lo, r.hi = s.onAxes(w.box.Min), s.onAxes(w.box.Max)
			r.page[0], r.page[1] = s.pageOf(0, r.lo[0]), s.pageOf(1, r.lo[1])
			r.quick = w.box == r.in.Box && r.in.whole(s) && r.out.whole(s)
		default:
			return false
		}
		r.page[2], r.last, r.hollow = s.pageOf(2, r.lo[2]), s.pageOf(2, r.hi[2]), [2]int32{1, 0}
		along, across := r.page[0]*s.sides[0], r.page[1]*s.sides[1]
		if (!r.quick || r.in.radius > smallBall) && !r.narrow(s, along, across) {
			continue
		}
		if r.quick {
			r.in.turnTo(s, along, across)
			r.out.turnTo(s, along, across)
		}
		return true
	}
}

// narrow works out which pages to skip in the pile whose lowest chunks are at x0 and y0, and reports whether any is left.
func (r *roundWalk) narrow(s *Shape, x0, y0 int32) bool {
	x1, y1 := x0+(s.sides[0]-1), y0+(s.sides[1]-1)
	if z := &r.in; !z.IsBox() {
		first, last := z.behind(squared(max(0, x0-z.at[0], z.at[0]-x1), max(0, y0-z.at[1], z.at[1]-y1), 0))
		r.page[2], r.last = max(r.page[2], s.pageOf(2, first)), min(r.last, s.pageOf(2, last))
		if first > last || r.page[2] > r.last {
			return false
		}
	}
	x0, x1, y0, y1 = max(x0, r.lo[0]), min(x1, r.hi[0]), max(y0, r.lo[1]), min(y1, r.hi[1])
	if z := &r.out; !z.IsBox() && x0 >= z.lo[0] && x1 <= z.hi[0] && y0 >= z.lo[1] && y1 <= z.hi[1] {
		// The pages at the two ends are looked at, whether or not they are wholly inside.
		if first, last := z.behind(squared(max(z.at[0]-x0, x1-z.at[0]), max(z.at[1]-y0, y1-z.at[1]), 0)); first < last {
			r.hollow = [2]int32{s.pageOf(2, first) + 1, s.pageOf(2, last) - 1}
		}
	}
	return true
}

// behind returns the zone's first and last chunk on a line through the pile, at a squared distance from its centre.
func (p *pileOfZone) behind(distance int64) (first, last int32) {
	if distance > p.limit() {
		return 1, 0
	}
	at, half := int64(p.at[2]), int64(reach(p.limit()-distance))
	lo, hi := max(at-half, int64(p.lo[2])), min(at+half, int64(p.hi[2]))
	return int32(lo), int32(hi)
}
