package space

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
)

func TestTheMasksOfFamiliesAgreeWithHalvingEachChunk(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	half := func(v int32) int32 { return int32(math.Floor(float64(v) / 2)) }
	parentOf := func(c Coord) Coord { return Coord{half(c.X), half(c.Y), half(c.Z)} }
	for _, size := range []Vec{{1, 1, 1}, {1, 1, 0}, {1, 0, 1}, {0, 1, 1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}} {
		shape := NewShape(size)
		for range 40 {
			axis := func(size float64) int32 {
				return int32(size) * []int32{r.Int32N(4096) - 2048, r.Int32N(64) - 32, math.MinInt32, math.MaxInt32}[r.IntN(4)]
			}
			c := Coord{axis(size.X), axis(size.Y), axis(size.Z)}
			page, above := shape.Key(c), shape.Key(parentOf(c))
			var some, parents, siblings, children Mask
			for range []int{1, 10, 300}[r.IntN(3)] {
				some.Set(r.IntN(512))
			}
			for bit := range some.All() {
				parents.Set(shape.Bit(parentOf(shape.Coord(page, bit))))
			}
			for bit := range 512 {
				parent := shape.Bit(parentOf(shape.Coord(page, bit)))
				if parents.Has(parent) {
					siblings.Set(bit)
				}
				if some.Has(parent) {
					children.Set(bit)
				}
			}
			widened := some
			shape.Widen(&widened)
			got := [...]bool{Key(Coord(page).Coarser(1)) == above, shape.Parents(page, some) == parents, widened == siblings, shape.Children(page, &some) == children}
			if got != [...]bool{true, true, true, true} {
				t.Fatalf("size %v, page %v: the page above, the parents, the siblings and the children are right: %v", size, page, got)
			}
		}
	}
}
