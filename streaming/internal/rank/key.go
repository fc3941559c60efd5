package rank

import (
	"math"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// An entry's key holds, from the top: how soon its class loads, whether it is the
// loader's own chunk, its score, and its closeness in a straight line.
const (
	classShift = 61
	ownBit     = 1 << 60
	scoreShift = 29
	maxClose   = 1<<scoreShift - 1 // above 3·MaxRadius²
	scoreBits  = 1<<31 - 1         // scores are never negative, so their bits sort as they do
)

// Wanted is the number of classes that ask for a chunk to be loaded.
const Wanted = soa.ClassTrailing

// LoadOrder lists the classes as they load. It differs from their own order, which
// rules eviction, in one way: urgent hints load before visible chunks.
var LoadOrder = [Wanted]soa.Class{
	soa.ClassNear, soa.ClassUrgent, soa.ClassVisible, soa.ClassPreload, soa.ClassPredicted, soa.ClassHinted,
}

// Urgency is 6 for the class that loads first, 1 for the last, and 0 for those that never load.
func Urgency(class soa.Class) int { return int(urgency[class&7]) }

var urgency = func() (u [8]uint8) {
	for i, class := range LoadOrder {
		u[class] = uint8(len(LoadOrder) - i)
	}
	return u
}()

func makeKey(class soa.Class, score float32, squaredDistance int32) uint64 {
	key := uint64(Urgency(class))<<classShift | uint64(math.Float32bits(score)&scoreBits)<<scoreShift | uint64(maxClose-squaredDistance)
	if class == soa.ClassNear && squaredDistance == 0 {
		key |= ownBit
	}
	return key
}

// Score returns the score within an entry's key.
func (e Entry) Score() float32 { return math.Float32frombits(uint32(e.Key>>scoreShift) & scoreBits) }

// Input describes a chunk as an area sees it.
func (s *Scorer) Input(a *Area, c space.Coord) (in Input, squaredDistance int32) {
	x, y, z := c.X-a.Center.X, c.Y-a.Center.Y, c.Z-a.Center.Z
	in.Distance, in.MaxDistance, in.MaxLOD = uint32(max(x, -x, y, -y, z, -z)), a.MaxDistance, s.MaxLOD
	if a.Lens.frustum || a.Lens.directed() {
		in.DirectionDot, in.InFrustum = a.Lens.judge(float32(x), float32(y), float32(z))
	}
	if s.LOD != nil {
		in.LOD = s.LOD(c, int(in.Distance))
	}
	return in, x*x + y*y + z*z
}

// Key returns the key that an area gives a chunk in a class.
func (s *Scorer) Key(a *Area, class soa.Class, c space.Coord) uint64 {
	in, squared := s.Input(a, c)
	if class == soa.ClassPredicted {
		return makeKey(class, a.Soon, squared)
	}
	return makeKey(class, s.weights.Score(in), squared)
}

// ceiling returns a key that no chunk at the distance or beyond can pass.
func (s *Scorer) ceiling(a *Area, class soa.Class, distance int32) uint64 {
	in := Input{Distance: uint32(distance), InFrustum: a.Lens.frustum}
	if a.Lens.directed() {
		in.DirectionDot = 1
	}
	return s.bound(a, class, in)
}

// boxCeiling returns a key that no chunk of a box can pass.
func (s *Scorer) boxCeiling(a *Area, class soa.Class, b space.Box) uint64 {
	c := a.Center
	lo := space.Coord{X: b.Min.X - c.X, Y: b.Min.Y - c.Y, Z: b.Min.Z - c.Z}
	hi := space.Coord{X: b.Max.X - c.X, Y: b.Max.Y - c.Y, Z: b.Max.Z - c.Z}
	in := Input{Distance: uint32(max(0, lo.X, -hi.X, lo.Y, -hi.Y, lo.Z, -hi.Z))}
	in.DirectionDot, in.InFrustum = a.Lens.judgeBest(lo, hi)
	return s.bound(a, class, in)
}

// bound returns the key of a chunk that is as good as in, and of the finest detail.
func (s *Scorer) bound(a *Area, class soa.Class, in Input) uint64 {
	score := a.Soon
	if class != soa.ClassPredicted {
		in.MaxDistance = a.MaxDistance
		score = s.weights.Score(in)
	}
	return makeKey(class, score, int32(in.Distance*in.Distance))
}
