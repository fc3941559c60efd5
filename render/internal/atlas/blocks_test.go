package atlas

import (
	"math/rand/v2"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const side = voxel.ChunkSize

func check(t *testing.T, name string, runs int, holds gopter.Prop) {
	t.Helper()
	properties := gopter.NewProperties(property.Parameters(t, runs))
	properties.Property(name, holds)
	properties.TestingRun(t)
}

func fill(voxels []voxel.Voxel, lo, hi [3]int, v voxel.Voxel) {
	for z := lo[2]; z < hi[2]; z++ {
		for y := lo[1]; y < hi[1]; y++ {
			for x := lo[0]; x < hi[0]; x++ {
				voxels[voxel.Index(x, y, z)] = v
			}
		}
	}
}

func rowsOf(voxels []voxel.Voxel) *Rows {
	rows := new(Rows)
	rows.MarkNonZero(voxels)
	return rows
}

// jump reads a voxel's word as the shader does, and returns the box that a ray
// there may cross, its upper ends left out.
func jump(b *Blocks, x, y, z int) (occupied bool, lo, hi [3]int) {
	word := b[x/2+BlockSide*(z/2+BlockSide*(y/2))]
	field := func(shift, width int) int { return int(word >> shift & (1<<width - 1)) }
	occupied = field(x&1+y&1*2+z&1*4, 1) != 0
	lo, hi = [3]int{x, y, z}, [3]int{x + 1, y + 1, z + 1}
	if word&upperLayer != 0 || (y&1 == 0 && word&lowerLayer != 0) {
		return occupied, lo, hi
	}
	up := 4 * field(24, 3)
	for a, far := range [3]int{2*field(8, 4) + 2, up + min(up, 4), 2*field(16, 4) + 2} {
		hi[a] = max(hi[a], far)
	}
	for a, far := range [3]int{2*field(12, 4) + 2, field(27, 5) + 1, 2*field(20, 4) + 2} {
		lo[a] = min(lo[a], side-far)
	}
	return occupied, lo, hi
}

func TestBlocksTellEachVoxelAndNeverJumpOverOne(t *testing.T) {
	check(t, "any chunk", 40, prop.ForAll(func(seed uint64, boxes, size int) bool {
		random := rand.New(rand.NewPCG(seed, 0))
		voxels := make([]voxel.Voxel, voxel.ChunkVolume)
		for range boxes {
			var lo, hi [3]int
			for a := range 3 {
				lo[a] = random.IntN(side)
				hi[a] = min(lo[a]+1+random.IntN(size), side)
			}
			fill(voxels, lo, hi, 1<<random.IntN(16))
		}
		var b Blocks
		top, wantTop := b.Build(rowsOf(voxels)), 0
		proven := map[[2][3]int]bool{}
		for i, v := range voxels {
			x, y, z := i%side, i/side%side, i/side/side
			occupied, lo, hi := jump(&b, x, y, z)
			if occupied != (v != 0) {
				return false
			}
			if occupied {
				wantTop = max(wantTop, y+1)
			} else if !proven[[2][3]int{lo, hi}] && !isEmpty(voxels, lo, hi) {
				return false
			}
			proven[[2][3]int{lo, hi}] = !occupied
		}
		return top == wantTop
	}, gen.UInt64(), gen.IntRange(0, 150), gen.IntRange(1, 12)))
}

func isEmpty(voxels []voxel.Voxel, lo, hi [3]int) bool {
	for z := lo[2]; z < hi[2]; z++ {
		for y := lo[1]; y < hi[1]; y++ {
			for _, v := range voxels[voxel.Index(lo[0], y, z):][:hi[0]-lo[0]] {
				if v != 0 {
					return false
				}
			}
		}
	}
	return true
}

func TestOneJumpCrossesAllTheAirOverLevelGround(t *testing.T) {
	for height := range side {
		voxels := make([]voxel.Voxel, voxel.ChunkVolume)
		fill(voxels, [3]int{}, [3]int{side, height, side}, 1)
		var b Blocks
		b.Build(rowsOf(voxels))
		for y := height; y < side; y++ {
			if _, lo, hi := jump(&b, 9, y, 20); lo != [3]int{0, height, 0} || hi != [3]int{side, side, side} {
				t.Fatalf("at height %d over ground of %d, the jump is from %v to %v", y, height, lo, hi)
			}
		}
	}
}

func TestSharedBlocksHoldWhatBuildWouldMake(t *testing.T) {
	for material, want := range []uint32{EmptyWord, SolidWord} {
		voxels := make([]voxel.Voxel, voxel.ChunkVolume)
		fill(voxels, [3]int{}, [3]int{side, side, side}, voxel.Voxel(material))
		var b Blocks
		b.Build(rowsOf(voxels))
		for _, word := range b {
			if word != want {
				t.Fatalf("a chunk of material %d has the word %#x; want %#x", material, word, want)
			}
		}
	}
}
