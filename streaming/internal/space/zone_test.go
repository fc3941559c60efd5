package space

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
)

// modelZone says chunk by chunk what a zone holds.
type modelZone struct {
	Zone
	has func(Coord) bool
}

// randomZone returns a box or a ball near a place. It may be capped, cut by bounds, and widened.
func randomZone(r *rand.Rand, size Vec, near Coord, radius int32) modelZone {
	along := func(pick func() int32) Coord {
		return Coord{int32(size.X) * pick(), int32(size.Y) * pick(), int32(size.Z) * pick()}
	}
	step := along(func() int32 { return []int32{0, 0, 1, -1, r.Int32N(20)}[r.IntN(5)] })
	c := Coord{near.X + step.X, near.Y + step.Y, near.Z + step.Z}
	reach := along(func() int32 { return []int32{radius, radius, radius, r.Int32N(radius + 1)}[r.IntN(4)] })
	if size == (Vec{1, 1, 1}) && radius > 12 { // which keeps the model quick
		*[]*int32{&reach.X, &reach.Y, &reach.Z}[r.IntN(3)] = r.Int32N(3)
	}
	box := Box{Coord{c.X - reach.X, c.Y - reach.Y, c.Z - reach.Z}, Coord{c.X + reach.X, c.Y + reach.Y, c.Z + reach.Z}}
	bounds := Box{along(func() int32 { return math.MinInt32 }), along(func() int32 { return math.MaxInt32 })}
	if size.X != 0 && r.IntN(4) == 0 {
		bounds.Min.X = c.X + r.Int32N(2*radius+1) - radius
	}
	box = box.Intersect(bounds)
	if r.IntN(5) == 0 {
		return modelZone{Zone{Box: box}, box.Contains}
	}
	inBall := func(p Coord) bool {
		x, y, z := p.X-c.X, p.Y-c.Y, p.Z-c.Z
		return box.Contains(p) && x*x+y*y+z*z <= radius*radius+radius
	}
	ball := Round(box, c, int(radius))
	if r.IntN(2) == 0 {
		return modelZone{ball, inBall}
	}
	return modelZone{ball.Widened(box.Coarser(1).Finer().Intersect(bounds)), func(p Coord) bool {
		for i := range int32(8) {
			if inBall(Coord{p.X&^1 | i&1, p.Y&^1 | i>>1&1, p.Z&^1 | i>>2}) {
				return bounds.Contains(p)
			}
		}
		return false
	}}
}

func TestZonesAndTheirWalksAgreeWithTheRuleForEachChunk(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	for _, size := range []Vec{{1, 1, 1}, {1, 1, 0}, {1, 0, 1}, {0, 1, 1}, {1, 0, 0}, {0, 1, 0}} {
		shape := NewShape(size)
		for range property.Parameters(t, 60).MinSuccessfulTests {
			middle := []int32{0, 0, math.MinInt32 + 150, math.MaxInt32 - 150}[r.IntN(4)]
			axis := func(size float64) int32 { return int32(size) * (middle + r.Int32N(64) - 32) }
			near := Coord{axis(size.X), axis(size.Y), axis(size.Z)}
			radius := []int32{r.Int32N(4), r.Int32N(12), r.Int32N(30), largestStencil - 1 + r.Int32N(4), 70}[r.IntN(5)]
			a, b := randomZone(r, size, near, radius), randomZone(r, size, near, radius+r.Int32N(2))
			walked := map[Coord]int{}
			var w Walk
			for w.StartZones(shape, &a.Zone, &b.Zone); w.Next(); {
				for bit := range w.Mask.All() {
					walked[shape.Coord(w.Key, bit)]++
				}
			}
			count, outside := 0, 0
			var m Mask
			for c := range a.Box.All() {
				has, times := a.has(c), 0
				if has {
					count++
				}
				if has && !b.has(c) {
					times = 1
				}
				outside += times
				shape.InZone(shape.Key(c), &a.Zone, &m)
				if a.Contains(c) != has || m.Has(shape.Bit(c)) != has || walked[c] != times {
					t.Fatalf("size %v, %+v less %+v: %v is contained: %v, in the mask: %v, walked %d times; want %v and %d",
						size, a.Zone, b.Zone, c, a.Contains(c), m.Has(shape.Bit(c)), walked[c], has, times)
				}
			}
			if len(walked) != outside || shape.Count(a.Zone) != count {
				t.Fatalf("size %v, %+v less %+v: walked %d of %d, want %d of %d", size, a.Zone, b.Zone, len(walked), shape.Count(a.Zone), outside, count)
			}
		}
	}
}
