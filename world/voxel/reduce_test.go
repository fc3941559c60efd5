package voxel_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var reducer = voxel.NewReducer(func(v voxel.Voxel) voxel.Material {
	return map[voxel.Voxel]voxel.Material{
		water: {Transparency: 0.8, Liquid: true},
		weed:  {Shape: voxel.Shape{Width: 0.5, Height: 0.5}},
		ghost: {Invisible: true},
	}[v]
})

func chunkOf(at func(x, y, z int) voxel.Voxel) *voxel.Chunk {
	voxels := new([voxel.ChunkVolume]voxel.Voxel)
	for i := range voxels {
		voxels[i] = at(i%32, i/32%32, i/1024)
	}
	return voxel.FromVoxels(voxels)
}

// layers returns the materials, from the bottom up, of a world of level layers at a level of detail.
func layers(level int, at func(y int) voxel.Voxel, chunkY int) *voxel.Chunk {
	if level == 0 {
		return chunkOf(func(_, y, _ int) voxel.Voxel { return at(32*chunkY + y) })
	}
	parent, halves := voxel.Uniform(0), [2]*voxel.Chunk{layers(level-1, at, 2*chunkY), layers(level-1, at, 2*chunkY+1)}
	for c := range (streaming.Box{Max: streaming.Coord{X: 1, Y: 1, Z: 1}}).All() {
		reducer.Fold(parent, halves[c.Y], c)
	}
	return parent
}

func TestGrassAndShallowWaterStayOnTopAtEveryLevel(t *testing.T) {
	t.Parallel()
	for _, top := range []voxel.Voxel{turf, water} {
		for _, height := range []int{0, 1, 2, 5, 30, 31, 32, 61, 62, 63, 64} {
			ground := func(y int) voxel.Voxel {
				switch {
				case y < height:
					return rock
				case y == height:
					return top
				case y == height+1:
					return weed
				}
				return 0
			}
			for level := 1; level <= 3; level++ {
				y := height >> level
				chunk := layers(level, ground, y/32)
				for _, x := range []int{0, 7, 31} {
					if got := chunk.At(x, y%32, x); got != top || y%32 < 31 && chunk.At(x, y%32+1, x) != 0 {
						t.Errorf("material %d at height %d is %d at level %d, or has something on it", top, height, got, level)
					}
				}
			}
		}
	}
}

func TestThinWallSurvivesInAirAndUnderWater(t *testing.T) {
	t.Parallel()
	for _, around := range []voxel.Voxel{0, water} {
		for axis := range 3 {
			for _, at := range []int{0, 1, 14, 15, 30, 31} {
				parent := voxel.Uniform(0)
				reducer.Fold(parent, chunkOf(func(x, y, z int) voxel.Voxel {
					if [3]int{x, y, z}[axis] == at {
						return rock
					}
					return around
				}), streaming.Coord{})
				p := [3]int{5, 5, 5}
				if p[axis] = at / 2; parent.At(p[0], p[1], p[2]) != rock {
					t.Errorf("in material %d, the wall at %d on axis %d is gone", around, at, axis)
				}
			}
		}
	}
}

func TestPaintedBoxKeepsItsPaint(t *testing.T) {
	t.Parallel()
	for _, margin := range []int{0, 2, 3} {
		parent := voxel.Uniform(0)
		reducer.Fold(parent, chunkOf(func(x, y, z int) voxel.Voxel {
			switch depth := min(x, y, z, 31-x, 31-y, 31-z) - margin; {
			case depth < 0:
				return 0
			case depth == 0:
				return turf
			}
			return rock
		}), streaming.Coord{})
		lo, hi := margin/2, 15-margin/2
		for _, p := range [][3]int{{lo, 8, 8}, {hi, 8, 8}, {8, lo, 8}, {8, hi, 8}, {8, 8, lo}, {8, 8, hi}} {
			if got := parent.At(p[0], p[1], p[2]); got != turf {
				t.Errorf("with a margin of %d, %v is material %d", margin, p, got)
			}
		}
	}
}

func TestFoldFillsOneEighthWithMaterialsOfTheChild(t *testing.T) {
	t.Parallel()
	forAll(t, 30, func(r *rand.Rand) string {
		const before = 99
		kinds, rarity, filler := 1+r.IntN(6), 1+r.IntN(20), voxel.Voxel(r.IntN(6))
		child := chunkOf(func(_, _, _ int) voxel.Voxel {
			if kinds > 1 && r.IntN(rarity) == 0 {
				return voxel.Voxel(r.IntN(kinds))
			}
			return filler
		})
		parent, pos := voxel.Uniform(before), streaming.Coord{X: r.Int32N(8) - 4, Y: r.Int32N(8) - 4, Z: r.Int32N(8) - 4}
		reducer.Fold(parent, child, pos)
		var allowed []voxel.Voxel
		for i := range voxel.ChunkVolume {
			x, y, z := i%32, i/32%32, i/1024
			allowed = append(allowed[:0], before)
			if (pos.X%2 != 0) == (x >= 16) && (pos.Y%2 != 0) == (y >= 16) && (pos.Z%2 != 0) == (z >= 16) {
				allowed = allowed[:0]
				for k := range 8 {
					if v := child.At(x%16*2+k%2, y%16*2+k/2%2, z%16*2+k/4); v != 0 && v != weed && v != ghost {
						allowed = append(allowed, v)
					}
				}
			}
			if got := parent.At(x, y, z); !slices.Contains(allowed, got) && (got != 0 || len(allowed) > 0) {
				return fmt.Sprintf("child %v: (%d, %d, %d) is %d, want one of %v", pos, x, y, z, got, allowed)
			}
		}
		return ""
	})
}
