package atlas

import (
	"math/rand/v2"
	"testing"

	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// inside reports whether a chunk is within the rim of a table with one level.
func (t *Table) inside(c streaming.Coord) bool {
	for axis, v := range (Place{Pos: c}).corner() {
		if v <= t.Corner[axis] || v >= t.Corner[axis]+int64(t.Size[axis])-1 {
			return false
		}
	}
	return true
}

func TestEmptyCubesAreEmptyAndAsLargeAsTheyCanBe(t *testing.T) {
	view := streaming.Box{Min: streaming.Coord{X: -9, Y: -3, Z: -6}, Max: streaming.Coord{X: 9, Y: 7, Z: 6}}
	check(t, "any solid chunks", 30, prop.ForAll(func(seed uint64, n int) bool {
		random, a := rand.New(rand.NewPCG(seed, 0)), New(1, allOpaque)
		solid := map[streaming.Coord]bool{}
		for slot := range n {
			c := streaming.Coord{X: random.Int32N(19) - 9, Y: random.Int32N(11) - 3, Z: random.Int32N(13) - 6}
			a.Put(slot, Place{Pos: c}, voxel.Uniform(1))
			solid[c] = true
		}
		var table Table
		table.Update(a, View{Box: view})
		for c := range view.All() {
			for octant := 0; octant < 8 && !solid[c] && table.inside(c); octant++ {
				room := int32(8)
				for s := range solid {
					d := [3]int32{s.X - c.X, s.Y - c.Y, s.Z - c.Z}
					for axis := range d {
						d[axis] *= 1 - 2*int32(octant>>axis&1)
					}
					if min(d[0], d[1], d[2]) >= 0 {
						room = min(room, max(d[0], d[1], d[2]))
					}
				}
				if cube := int32(1) << (table.wordAt(c) >> (16 + 2*octant) & 3); cube > room || 2*cube <= room {
					return false
				}
			}
		}
		return true
	}, gen.UInt64(), gen.IntRange(1, 20)))
}

func TestTableCoversOnlyWhatIsOccupiedAndInView(t *testing.T) {
	a, ledge := New(4, allOpaque), new(voxel.Chunk)
	ledge.Set(3, 10, 3, 1)
	a.Put(0, Place{Pos: streaming.Coord{X: -2, Y: -1}}, voxel.Uniform(1))
	a.Put(1, Place{Pos: streaming.Coord{X: 1, Y: 1}}, ledge)
	a.Put(2, Place{Pos: streaming.Coord{Y: 3}}, voxel.Uniform(0))
	a.Put(3, Place{Pos: streaming.Coord{Y: 9}}, voxel.Uniform(1))
	a.Build()
	var table Table
	view := streaming.Box{Min: streaming.Coord{X: -4, Y: -4, Z: -4}, Max: streaming.Coord{X: 4, Y: 4, Z: 4}}
	table.Update(a, View{Box: view})
	want := Extent{Lo: [3]int64{-64, -32, 0}, Hi: [3]int64{64, 32 + 11, 32}}
	if table.Content != want || table.Size != [3]int{6, 5, 3} {
		t.Errorf("the table covers %v with size %v", table.Content, table.Size)
	}
	a.Put(4, Place{Pos: streaming.Coord{Y: 2}}, voxel.Uniform(0))
	if table.Update(a, View{Box: view}) {
		t.Error("an empty chunk's arrival rebuilt the table")
	}
}
