package rank

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// waiting is a filter that passes the chunks in the map.
type waiting struct {
	shape  *space.Shape
	chunks map[space.Coord]bool
}

func (f waiting) Keep(page space.Key, m *space.Mask) {
	all := *m
	for bit := range all.All() {
		if !f.chunks[f.shape.Coord(page, bit)] {
			m.Clear(bit)
		}
	}
}

func inOrder(a, b Entry) int { return cmp.Or(cmp.Compare(b.Key, a.Key), a.Pos.Compare(b.Pos)) }

func TestAShortlistHandsOutAZoneInTheOrderOfAFullSort(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	for round := range 24 {
		size, reach := space.Vec{X: 1, Y: 1, Z: 1}, space.Coord{X: 7, Y: 2 + r.Int32N(5), Z: 7}
		if round%2 == 0 {
			size, reach = space.Vec{X: 1, Z: 1}, space.Coord{X: 24, Z: 20}
		}
		s := &Scorer{Shape: space.NewShape(size)}
		s.SetWeights(Weights{Distance: float32(r.IntN(3)), Direction: float32(r.IntN(3)), Visibility: float32(r.IntN(2))})
		c := space.Coord{X: r.Int32N(99) - 50, Z: r.Int32N(99) - 50}
		box := space.Box{Min: space.Coord{X: c.X - reach.X, Y: -reach.Y, Z: c.Z - reach.Z}, Max: space.Coord{X: c.X + reach.X, Y: reach.Y, Z: c.Z + reach.Z}}
		view := View{Forward: space.Vec{X: r.NormFloat64(), Y: r.NormFloat64(), Z: r.NormFloat64()}, FOV: float64(r.IntN(3) * 50)}
		a := &Area{Center: c, MaxDistance: uint32(reach.X), Zones: Zones{{Box: box.Within(c, 1)}, {Box: box}, space.NoZone}, Lens: NewLens(view, size)}

		f, sparse := waiting{s.Shape, map[space.Coord]bool{}}, 1+r.IntN(5)
		var want []Entry
		for pos := range box.All() {
			if f.chunks[pos] = r.IntN(sparse) == 0; f.chunks[pos] && !a.Zones[0].Contains(pos) {
				want = append(want, Entry{Key: s.Key(a, a.ClassOf(1), pos), Pos: pos})
			}
		}
		slices.SortFunc(want, inOrder)
		var list Shortlist
		for i, e := range append(want, Entry{}) {
			if got, ok := s.First(&list, a, 1, f, 1+r.IntN(40)); got != e || ok != (i < len(want)) {
				t.Fatalf("round %d: number %d of %d is %v, want %v", round, i, len(want), got, e)
			} else if ok {
				list.Pop()
				delete(f.chunks, e.Pos)
			}
		}
	}
}

func TestEntriesComeOutByKeyAndThenByCoordinate(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	edge := func() int32 { return []int32{-1 << 31, -1, 0, 1, 1<<31 - 1}[r.IntN(5)] }
	var h Entries
	for range 500 {
		h = h.Push(Entry{Key: r.Uint64N(4) << 62, Pos: space.Coord{X: edge(), Y: edge(), Z: edge()}})
	}
	for i, want := range slices.SortedFunc(slices.Values(h), inOrder) {
		if h[0] != want {
			t.Fatalf("number %d is %v, want %v", i, h[0], want)
		}
		h = h.Pop()
	}
}
