package streaming

import (
	"math"
	"math/bits"
)

// An entry's key holds, from the top: its class's turn to load, whether it is
// the loader's own chunk, its score, and its closeness in a straight line.
const (
	turnShift   = 61
	ownBit      = 1 << 60
	scoreShift  = 29
	maxClose    = 1<<scoreShift - 1 // above 3·MaxRadius²
	belowTurn   = 1<<turnShift - 1
	scoreBits   = 1<<31 - 1 // scores are never negative, so their bits sort as they do
	fewInPage   = 8         // chunks that are cheaper to score than to bound
	firstShells = 2         // how far the first step of a scan reaches
)

// loadTurn orders classes for loading. It differs from their own order, which
// rules eviction, in one way: urgent hints load before visible chunks.
var loadTurn = [wantedClasses]uint64{
	ClassNear: 6, ClassUrgent: 5, ClassVisible: 4, ClassPreload: 3, ClassPredicted: 2, ClassHinted: 1,
}

func makeKey(class Class, score float32, squaredDistance int32) uint64 {
	key := loadTurn[class]<<turnShift | uint64(math.Float32bits(score)&scoreBits)<<scoreShift | uint64(maxClose-squaredDistance)
	if class == ClassNear && squaredDistance == 0 {
		key |= ownBit
	}
	return key
}

func (e entry) score() float32 { return math.Float32frombits(uint32(e.key>>scoreShift) & scoreBits) }

func (e entry) turn() uint64 { return e.key >> turnShift }

type scorer struct {
	weights PriorityWeights
	lod     func(Coord, int) uint8
	maxLOD  uint8
}

// input describes chunk c as w sees it.
func (s *scorer) input(w *want, c Coord) (in PriorityInput, squaredDistance int32) {
	x, y, z := c.X-w.center.X, c.Y-w.center.Y, c.Z-w.center.Z
	in.Distance, in.MaxDistance, in.MaxLOD = uint32(max(x, -x, y, -y, z, -z)), w.maxDistance, s.maxLOD
	if w.lens.frustum || w.lens.directed() {
		in.DirectionDot, in.InFrustum = w.lens.judge(float32(x), float32(y), float32(z))
	}
	if s.lod != nil {
		in.LOD = s.lod(c, int(in.Distance))
	}
	return in, x*x + y*y + z*z
}

func (s *scorer) key(w *want, class Class, c Coord) uint64 {
	in, squared := s.input(w, c)
	if class == ClassPredicted {
		return makeKey(class, w.soon, squared)
	}
	return makeKey(class, ComputePriority(in, s.weights), squared)
}

// ceiling returns a key that no chunk at the distance or beyond can pass.
func (s *scorer) ceiling(w *want, class Class, distance int32) uint64 {
	in := PriorityInput{Distance: uint32(distance), InFrustum: w.lens.frustum}
	if w.lens.directed() {
		in.DirectionDot = 1
	}
	return s.bound(w, class, in)
}

// boxCeiling returns a key that no chunk of a box can pass.
func (s *scorer) boxCeiling(w *want, class Class, b Box) uint64 {
	c := w.center
	lo, hi := Coord{b.Min.X - c.X, b.Min.Y - c.Y, b.Min.Z - c.Z}, Coord{b.Max.X - c.X, b.Max.Y - c.Y, b.Max.Z - c.Z}
	in := PriorityInput{Distance: uint32(max(0, lo.X, -hi.X, lo.Y, -hi.Y, lo.Z, -hi.Z))}
	in.DirectionDot, in.InFrustum = w.lens.judgeBest(lo, hi)
	return s.bound(w, class, in)
}

// bound returns the key of a chunk that is as good as in, and of the finest detail.
func (s *scorer) bound(w *want, class Class, in PriorityInput) uint64 {
	score := w.soon
	if class != ClassPredicted {
		in.MaxDistance = w.maxDistance
		score = ComputePriority(in, s.weights)
	}
	return makeKey(class, score, int32(in.Distance*in.Distance))
}

// scan calls visit with the loadable chunks of one tier whose key is at least
// *floor, which visit may raise. It works outwards in shells and stops where no
// chunk can reach the floor. It reports whether it looked at the whole tier.
func (d *demand) scan(w *want, tier int, floor *uint64, visit func(entry)) bool {
	class, box, done := w.classOf(tier), w.tiers[tier], w.inner(tier)
	if box.Empty() {
		return true
	}
	var walk pageWalk
	var open mask
	// A flattened inner tier reaches further on some axes than on others, so it is
	// masked out, and the shells start from the middle.
	for from, to, inside := int32(0), int32(firstShells), noBox; inside != box; from, to = to+1, 2*to {
		if d.scorer.ceiling(w, class, from) < *floor {
			return false
		}
		shell := box.within(w.center, min(to, MaxRadius))
		if *floor == 0 && d.fewOpen(box) {
			shell = box
		}
		for walk.start(d.shape, shell, inside); walk.next(); {
			open.AndNot(&walk.mask, &d.pages.find(walk.key).taken)
			n := open.Count()
			if n == 0 || n > fewInPage && *floor > 0 && d.scorer.boxCeiling(w, class, d.shape.box(walk.key).Intersect(walk.box)) < *floor {
				continue
			}
			d.queue.effort -= n
			origin := d.shape.origin(walk.key)
			for i, word := range &open {
				for ; word != 0; word &= word - 1 {
					c := d.shape.at(origin, i<<6|bits.TrailingZeros64(word))
					if done.Contains(c) {
						continue
					}
					if key := d.scorer.key(w, class, c); key >= *floor {
						visit(entry{key, c})
					}
				}
			}
		}
		inside = shell
	}
	return true
}

// fewOpen reports whether so few chunks of a box are loadable that pruning
// would cost more than it saves, as after a step in a settled world.
func (d *demand) fewOpen(box Box) bool {
	const few = 512
	var walk pageWalk
	n := 0
	for walk.start(d.shape, box, noBox); n <= few && walk.next(); {
		walk.mask.AndNot(&walk.mask, &d.pages.find(walk.key).taken)
		n += walk.mask.Count()
	}
	return n <= few
}

// bestWant returns the want that ranks a chunk highest, or nil, and the entry that it gives.
func (d *demand) bestWant(c Coord) (best *want, e entry) {
	e.pos = c
	for row := range d.wants.Rows() {
		w := &d.wants.Payload()[row]
		for tier, box := range w.tiers {
			if box.Contains(c) {
				if key := d.scorer.key(w, w.classOf(tier), c); key > e.key {
					best, e.key = w, key
				}
				break
			}
		}
	}
	return best, e
}
