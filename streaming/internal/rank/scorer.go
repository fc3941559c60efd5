package rank

import (
	"math/bits"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

const (
	// Few is a number of chunks that is cheaper to score whole than to search in shells.
	Few = 512

	fewInPage  = 8 // chunks that are cheaper to score than to bound
	firstShell = 2 // how far the first step of a scan reaches
	maxRadius  = 4096
	minBatch   = 16
	maxBatch   = 8192
)

// Filter says which chunks a scan is looking for.
type Filter interface {
	// Keep removes from m the chunks of a page that are not among them.
	Keep(page space.Key, m *space.Mask)
}

// Scorer ranks chunks. One scan runs at a time.
type Scorer struct {
	Shape  *space.Shape
	LOD    func(c space.Coord, distance int) uint8
	MaxLOD uint8

	weights      Weights
	version      uint32 // of the weights
	scored       int
	walk         space.Walk // here, because a filter's argument would otherwise be allocated
	found, spare []Entry
}

// Weights returns the weights in use.
func (s *Scorer) Weights() Weights { return s.weights }

// SetWeights changes the weights. Each shortlist notices when it is next used.
func (s *Scorer) SetWeights(w Weights) {
	s.weights = w
	s.version++
}

// Scored returns how many chunks scans have scored so far.
func (s *Scorer) Scored() int { return s.scored }

// Shortlist is the best few chunks of one zone. It lets a large region be handed
// out in order without ever being held, or scored, whole.
type Shortlist struct {
	best     []Entry // in order
	next     int
	complete bool // best held all that the zone had
	batch    int  // the size of the last refill
	version  uint32
}

// Reset forgets the list, after the scores or the filter's chunks changed.
func (l *Shortlist) Reset() {
	if l.best, l.next, l.complete, l.batch = l.best[:0], 0, false, 0; cap(l.best) > 2*Few {
		l.best = nil
	}
}

// Pop drops the first chunk.
func (l *Shortlist) Pop() { l.next++ }

// Take pops the first chunks, so many at most, and returns them.
func (l *Shortlist) Take(most int) []Entry {
	taken := l.best[l.next:min(l.next+most, len(l.best))]
	l.next += len(taken)
	return taken
}

// First returns the best chunk of a zone that passed the filter and has not been
// popped, or false if there is none. A popped chunk must no longer pass the filter.
// need is about how many the caller will take.
func (s *Scorer) First(l *Shortlist, a *Area, zone int, f Filter, need int) (Entry, bool) {
	if l.version != s.version {
		l.Reset()
		l.version = s.version
	}
	if l.next == len(l.best) && !l.complete {
		s.refill(l, a, zone, f, need)
	}
	if l.next == len(l.best) {
		return Entry{}, false
	}
	return l.best[l.next], true
}

// refill takes twice as many each time, which keeps the work of a large region near linear.
func (s *Scorer) refill(l *Shortlist, a *Area, zone int, f Filter, need int) {
	l.batch = min(max(2*l.batch, need, minBatch), maxBatch)
	found, floor := s.found[:0], uint64(0)
	trim := func() {
		if len(found) > l.batch {
			s.Sort(found)
			found, floor = found[:l.batch], found[l.batch-1].Key
		}
	}
	whole := s.scan(a, zone, f, &floor, trim, func(e Entry) {
		if found = append(found, e); len(found) >= 2*l.batch {
			trim()
		}
	})
	l.complete = whole && floor == 0
	if s.Sort(found); floor != 0 {
		found = found[:l.batch] // the entries past the batch may have gaps between them
	}
	l.best, l.next, s.found = append(l.best[:0], found...), 0, found
}

// Sort puts entries in order, the first to load first.
func (s *Scorer) Sort(entries []Entry) {
	s.spare = slices.Grow(s.spare[:0], len(entries))
	sortEntries(entries, s.spare[:len(entries)])
}

// Scan calls visit with the chunks of one zone that pass the filter and whose key
// is at least *floor, which visit may raise.
func (s *Scorer) Scan(a *Area, zone int, f Filter, floor *uint64, visit func(Entry)) {
	s.scan(a, zone, f, floor, func() {}, visit)
}

// scan works outwards in shells, calls between after each but the last, and stops where
// no chunk can reach the floor. It reports whether it looked at the whole zone.
func (s *Scorer) scan(a *Area, zone int, f Filter, floor *uint64, between func(), visit func(Entry)) bool {
	class, whole, inner, w := a.ClassOf(zone), &a.Zones[zone], a.Inner(zone), &s.walk
	box := whole.Box
	if box.Empty() {
		return true
	}
	// With no view and no LOD, a chunk's score follows from its distance, and neighbours mostly share that.
	plain, distance, key0 := s.LOD == nil && !a.Lens.frustum && !a.Lens.directed() && class != soa.ClassNear, int32(-1), uint64(0)
	// A capped inner zone reaches further on some axes than on others, so the shells
	// start from the middle, and skip its chunks one by one.
	for from, to, inside := int32(0), int32(firstShell), space.NoBox; inside != box; from, to = to+1, 2*to {
		if s.ceiling(a, class, from) < *floor {
			return false
		}
		shell := box.Within(a.Center, min(to, maxRadius))
		if shell != box && *floor == 0 && s.fewPass(whole, f) {
			shell = box
		}
		for w.StartPart(s.Shape, whole, shell, inside); w.Next(); {
			f.Keep(w.Key, &w.Mask)
			n := w.Mask.Count()
			if n == 0 || n > fewInPage && *floor > 0 && s.boxCeiling(a, class, w.Part()) < *floor {
				continue
			}
			s.scored += n
			origin := s.Shape.Origin(w.Key)
			for i, word := range &w.Mask {
				for ; word != 0; word &= word - 1 {
					c := s.Shape.At(origin, i<<6|bits.TrailingZeros64(word))
					if inner.Contains(c) {
						continue
					}
					x, y, z := c.X-a.Center.X, c.Y-a.Center.Y, c.Z-a.Center.Z
					squared := uint64(x*x + y*y + z*z)
					if d := max(x, -x, y, -y, z, -z); d != distance || !plain {
						distance, key0 = d, s.Key(a, class, c)+squared
					}
					if key := key0 - squared; key >= *floor {
						visit(Entry{key, c})
					}
				}
			}
		}
		if inside = shell; inside != box {
			between()
		}
	}
	return true
}

// fewPass reports whether few chunks of a zone pass a filter, as after a step in a settled world.
func (s *Scorer) fewPass(z *space.Zone, f Filter) bool {
	w, n := &s.walk, 0
	for w.StartZones(s.Shape, z, &space.NoZone); n <= Few && w.Next(); {
		f.Keep(w.Key, &w.Mask)
		n += w.Mask.Count()
	}
	return n <= Few
}
