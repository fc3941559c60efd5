package space

import (
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
)

func TestAWalkVisitsTheDifferenceOfTwoBoxesOnceEvenAtTheEndsOfInt32(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	for _, size := range []Vec{{1, 1, 1}, {1, 1, 0}, {1, 0, 1}, {0, 1, 0}} {
		shape := NewShape(size)
		for _, middle := range []int32{0, math.MinInt32 + 6, math.MaxInt32 - 6} {
			axis := func(size float64) int32 { return int32(size) * (middle + r.Int32N(13) - 6) }
			corner := func() Coord { return Coord{axis(size.X), axis(size.Y), axis(size.Z)} }
			box := func() Box { a, b := corner(), corner(); return Box{a, a}.Hull(Box{b, b}) }
			for range 40 {
				a, b := box(), []Box{box(), box(), NoBox, {corner(), corner()}}[r.IntN(4)]
				want, walked, visited := map[Coord]int{}, map[Coord]int{}, map[Coord]int{}
				for c := range a.All() {
					if !b.Contains(c) {
						want[c] = 1
					}
				}
				var w Walk
				for w.Start(shape, a, b); w.Next(); {
					for bit := range w.Mask.All() {
						c := shape.Coord(w.Key, bit)
						if walked[c]++; shape.Key(c) != w.Key || shape.Bit(c) != bit || !w.Part().Contains(c) {
							t.Fatalf("chunk %v is not bit %d of page %v, within %v", c, bit, w.Key, w.Part())
						}
					}
				}
				a.EachOutside(b, func(c Coord) { visited[c]++ })
				if !maps.Equal(walked, want) || !maps.Equal(visited, want) {
					t.Fatalf("size %v, %v less %v: walked %d and visited %d, want %d", size, a, b, len(walked), len(visited), len(want))
				}
			}
		}
	}
}

func TestWithinStopsAtTheEndsOfInt32(t *testing.T) {
	const lo, hi = math.MinInt32, math.MaxInt32
	all := Box{Coord{lo, lo, lo}, Coord{hi, hi, hi}}
	if got, want := all.Within(Coord{lo + 1, hi, 0}, 2), (Box{Coord{lo, hi - 2, -2}, Coord{lo + 3, hi, 2}}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUnitSurvivesHugeTinyAndZeroVectors(t *testing.T) {
	for scale, want := range map[float64]Vec{1e300: {0.6, 0.8, 0}, 1e-300: {0.6, 0.8, 0}, 0: {}} {
		if got := (Vec{3, 4, 0}).Scale(scale).Unit(); !(got.Sub(want).Len() < 1e-12) {
			t.Errorf("at scale %v got %v, want %v", scale, got, want)
		}
	}
}
