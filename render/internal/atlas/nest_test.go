package atlas

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// find reads the word for a chunk of level 0, in the plane of materials, as the shader does, and counts the reads.
func (t *Table) find(c [3]int64) (word uint32, reads int) {
	eye, reach, grid := t.view.Eye, int64(t.Size[0]/2), 0
	for axis := range c {
		for max(c[axis]-eye[axis], eye[axis]-c[axis]) >= reach<<grid {
			grid++
		}
	}
	at := func(axis int) int { return int(c[axis]>>grid - eye[axis]>>grid + reach) }
	plane := t.Words[t.Rays*t.Plane:]
	for word, reads = plane[t.index(at(0), at(1), at(2)+grid*t.Size[2])], 1; word&Split != 0; reads++ {
		below := word&levelBits>>LevelShift - 1
		word = plane[int64(word>>PlaceShift)+c[0]>>below&1+c[1]>>below&1*2+c[2]>>below&1*4]
	}
	return word, reads
}

// overlaps reports whether a place has a chunk of level 0 from lo up to but not including hi.
func overlaps(p Place, lo, hi [3]int64) bool {
	for axis, c := range p.corner() {
		if c >= hi[axis] || c+1<<p.Level <= lo[axis] {
			return false
		}
	}
	return true
}

func TestNestedTableFindsEveryChunkAndItsCubesHoldNone(t *testing.T) {
	t.Parallel()
	const top = 3
	box := streaming.Box{Min: streaming.Coord{X: -3, Y: -2, Z: -3}, Max: streaming.Coord{X: 2, Y: 1, Z: 2}}
	check(t, "any cut and any eye", 40, prop.ForAll(func(seed uint64, n int, spread int64) (bool, error) {
		random, a := rand.New(rand.NewPCG(seed, 0)), New(1, allOpaque)
		anywhere := func() [3]int64 {
			return [3]int64{random.Int64N(48) - 24, random.Int64N(32) - 16, random.Int64N(48) - 24}
		}
		var shown []Place
		first := func(lo [3]int64, side int64) int { // the number of the first chunk shown in a cube, or 0
			for i, p := range shown {
				if overlaps(p, lo, [3]int64{lo[0] + side, lo[1] + side, lo[2] + side}) {
					return i + 1
				}
			}
			return 0
		}
		for range n {
			c, level := anywhere(), uint8(random.IntN(top+1))
			if p := (Place{level, streaming.Coord{X: int32(c[0] >> level), Y: int32(c[1] >> level), Z: int32(c[2] >> level)}}); first(p.corner(), 1<<level) == 0 {
				shown = append(shown, p)
				a.Put(len(shown), p, voxel.Uniform(voxel.Voxel(len(shown))))
			}
		}
		var table Table
		table.Update(a, View{Top: top, Box: box, Eye: [3]int64{random.Int64N(spread), -random.Int64N(spread), 5}, Reach: random.IntN(8)})
		for i := range 600 {
			c := anywhere()
			if i < len(shown) {
				c = shown[i].corner()
			} else if !overlaps(Place{Pos: streaming.Coord{X: int32(c[0]), Y: int32(c[1]), Z: int32(c[2])}}, shift(table.Content.Lo), shift(table.Content.Hi)) {
				continue // no ray goes there
			}
			word, _ := table.find(c)
			level := uint8(word & levelBits >> LevelShift)
			if want := first(c, 1); want != 0 || word&Solid != 0 {
				if want == 0 || word != Solid|uint32(shown[want-1].Level)<<LevelShift|uint32(want)<<16 {
					return false, fmt.Errorf("chunk %v has the word %#x; want material %d", c, word, want)
				}
				continue
			}
			for octant := range 8 {
				lo, side := c, int64(1)<<(word>>(16+2*octant)&3)<<level
				for axis := range lo {
					lo[axis] = lo[axis]>>level<<level - int64(octant>>axis&1)*(side-1<<level)
				}
				if first(lo, side) != 0 {
					return false, fmt.Errorf("from %v, octant %d jumps over a chunk", c, octant)
				}
			}
		}
		return true, nil
	}, gen.UInt64(), gen.IntRange(1, 80), gen.Int64Range(1, 60)))
}

func shift(voxels [3]int64) [3]int64 { return [3]int64{voxels[0] >> 5, voxels[1] >> 5, voxels[2] >> 5} }

func TestCutAtRestIsFoundInOneRead(t *testing.T) {
	t.Parallel()
	const top, radius = 3, 4
	for _, eye := range []int32{-8, -1, 0, 5} {
		a, finer := New(1, allOpaque), streaming.Box{Min: streaming.Coord{X: 1}}
		var shown []Place
		var box streaming.Box
		for level := range uint8(top + 1) {
			lo, hi := (eye>>level-radius)&^1, (eye>>level+radius)|1
			box = streaming.Box{Min: streaming.Coord{X: lo, Y: lo, Z: lo}, Max: streaming.Coord{X: hi, Y: hi, Z: hi}}
			for c := range box.All() {
				if !finer.Contains(c) {
					a.Put(len(shown), Place{level, c}, voxel.Uniform(1))
					shown = append(shown, Place{level, c})
				}
			}
			lo, hi = lo>>1, hi>>1
			finer = streaming.Box{Min: streaming.Coord{X: lo, Y: lo, Z: lo}, Max: streaming.Coord{X: hi, Y: hi, Z: hi}}
		}
		var table Table
		table.Update(a, View{Top: top, Box: box, Eye: [3]int64{int64(eye), int64(eye), int64(eye)}, Reach: radius + 2})
		for _, p := range shown {
			c, last := p.corner(), int64(1)<<p.Level-1
			for _, c := range [][3]int64{c, {c[0] + last, c[1] + last, c[2] + last}} {
				if _, reads := table.find(c); reads != 1 {
					t.Fatalf("with the eye at %d, %v takes %d reads", eye, p, reads)
				}
			}
		}
	}
}
