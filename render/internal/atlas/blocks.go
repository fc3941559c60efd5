package atlas

import (
	"math/bits"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// BlockSide is the number of blocks along a chunk's edge. A block is 2×2×2 voxels.
const BlockSide = voxel.ChunkSize / 2

// Blocks tells a ray, in one word for each block, whether it has hit a voxel and
// if not how far it may jump. X changes fastest and Y slowest. The bits of a word:
//
//	 0-7   which voxels are occupied: bit x + 2y + 4z
//	 8-11  the far side of an empty box towards +X, in twos, less one
//	12-15  the same towards -X, counted from the chunk's other side
//	16-23  the same towards +Z and -Z
//	24-26  the top of the box: 0, 8, 12, 16 and so on to 32
//	27-31  the bottom of the box counted from the chunk's top, in voxels, less one
//
// The box holds for a voxel if the block is empty from that voxel's layer up. Its
// bottom is exact, so one jump lands on level ground. Its top is rounded down,
// even to below the voxel: a ray may always go to the end of its own voxel.
type Blocks [BlockSide * BlockSide * BlockSide]uint32

// The words of a chunk that is all empty, and of one that is all occupied.
const (
	EmptyWord uint32 = 0xffffff00
	SolidWord uint32 = 0x000000ff
)

// The bits of a word for a block's lower and upper layer.
const (
	lowerLayer = 0x33
	upperLayer = 0xcc
)

// Most chunks hold a surface. All layers of blocks over it are alike, and so are all under it. So
// the heap keeps only some pairs of layers, and the first and the last layer stand for those beyond.
const (
	layerWords = BlockSide * BlockSide
	pairWords  = 2 * layerWords
)

// keptBlocks says where a chunk's blocks are, as bits of a word of the [Table]: from bit 8 on, three for the first
// pair kept and three for the number of pairs less one, and from PairShift on their place in the heap, in pairs.
type keptBlocks uint32

// PairShift is explained at keptBlocks.
const PairShift = 14

// The heap begins with these. Uniform chunks use them too, so that the shader treats all chunks alike.
const (
	emptyBlocks keptBlocks = iota << PairShift
	solidBlocks
)

func keep(first, pairs int, at span) keptBlocks {
	return keptBlocks(first<<8|(pairs-1)<<11) | keptBlocks(at.at/pairWords)<<PairShift
}

// crop returns the pairs of layers that must be kept.
func (b *Blocks) crop() (first, pairs int) {
	layer := func(y int) *[layerWords]uint32 { return (*[layerWords]uint32)(b[y*layerWords:]) }
	low, high := 0, BlockSide-1
	for low < high && *layer(low) == *layer(low + 1) {
		low++
	}
	for low < high && *layer(high) == *layer(high - 1) {
		high--
	}
	return low / 2, high/2 - low/2 + 1
}

// tiles has a bit for each 2×1×2 voxels, indexed by y and z, that is set if any is occupied.
type tiles [voxel.ChunkSize][BlockSide]uint16

// box is a range of tiles, both ends included.
type box struct{ x0, x1, y0, y1, z0, z1 int }

// Build fills b from a chunk's occupied voxels and returns the height of the highest one, plus one.
func (b *Blocks) Build(rows *Rows) (top int) {
	var occupied tiles
	for z := range BlockSide {
		for y := range BlockSide {
			row := func(dy, dz int) uint32 { return rows[2*y+dy+voxel.ChunkSize*(2*z+dz)] }
			r0, r1, r2, r3 := row(0, 0), row(1, 0), row(0, 1), row(1, 1)
			var lower, upper uint16
			for x := range BlockSide {
				mask := r0&3 | r1&3<<2 | r2&3<<4 | r3&3<<6
				r0, r1, r2, r3 = r0>>2, r1>>2, r2>>2, r3>>2
				b[x+BlockSide*(z+BlockSide*y)] = mask
				lower |= uint16((mask&lowerLayer+0xff)>>8) << x
				upper |= uint16((mask&upperLayer+0xff)>>8) << x
			}
			occupied[2*y][z], occupied[2*y+1][z] = lower, upper
			if upper != 0 {
				top = max(top, 2*y+2)
			} else if lower != 0 {
				top = max(top, 2*y+1)
			}
		}
	}
	b.cover(&occupied)
	return top
}

// cover gives an empty box to each block whose upper layer is empty. It works
// from the top down, because over open ground the higher box is the wider one,
// and hands each box to all the blocks in it that still lack one.
func (b *Blocks) cover(occupied *tiles) {
	var lacking [BlockSide][BlockSide]uint16
	for y := range BlockSide {
		for z := range BlockSide {
			lacking[y][z] = ^occupied[2*y+1][z]
		}
	}
	for y := BlockSide - 1; y >= 0; y-- {
		for z := range BlockSide {
			for lacking[y][z] != 0 {
				x := bits.TrailingZeros16(lacking[y][z])
				bottom := 2*y + int(occupied[2*y][z]>>x&1)
				g := occupied.grow(box{x, x, bottom, 2*y + 1, z, z})
				word := g.word()
				for by := g.y0 / 2; 2*by+1 <= g.y1; by++ {
					for bz := g.z0; bz <= g.z1; bz++ {
						take := lacking[by][bz] & g.span()
						if 2*by < g.y0 {
							take &= occupied[2*by][bz] // an empty lower layer deserves a box that holds it
						}
						for lacking[by][bz] &^= take; take != 0; take &= take - 1 {
							b[bits.TrailingZeros16(take)+BlockSide*(bz+BlockSide*by)] |= word
						}
					}
				}
			}
		}
	}
}

// grow widens an empty box until every side is blocked: sideways and up in turn, and down last.
func (t *tiles) grow(g box) box {
	taken := t.union(g.y0, g.y1, g.z0, g.z0) // the columns along X that the box cannot enter
	admit := func(y0, y1, z0, z1 int) bool {
		u := t.union(y0, y1, z0, z1)
		if u&g.span() != 0 {
			return false
		}
		taken |= u
		return true
	}
	east, west, south, north, up := true, true, true, true, true
	for east || west || south || north || up {
		if up = up && g.y1 < voxel.ChunkSize-1 && admit(g.y1+1, g.y1+2, g.z0, g.z1); up {
			g.y1 += 2
		}
		if east = east && g.x1 < BlockSide-1 && taken>>(g.x1+1)&1 == 0; east {
			g.x1++
		}
		if south = south && g.z1 < BlockSide-1 && admit(g.y0, g.y1, g.z1+1, g.z1+1); south {
			g.z1++
		}
		if west = west && g.x0 > 0 && taken>>(g.x0-1)&1 == 0; west {
			g.x0--
		}
		if north = north && g.z0 > 0 && admit(g.y0, g.y1, g.z0-1, g.z0-1); north {
			g.z0--
		}
	}
	for g.y0 > 0 && admit(g.y0-1, g.y0-1, g.z0, g.z1) {
		g.y0--
	}
	return g
}

func (t *tiles) union(y0, y1, z0, z1 int) (u uint16) {
	for y := y0; y <= y1; y++ {
		for _, row := range t[y][z0 : z1+1] {
			u |= row
		}
	}
	return u
}

func (g box) span() uint16 { return uint16(1<<(g.x1+1) - 1<<g.x0) }

func (g box) word() uint32 {
	const last = BlockSide - 1
	return uint32(g.x1)<<8 | uint32(last-g.x0)<<12 | uint32(g.z1)<<16 | uint32(last-g.z0)<<20 |
		uint32(max((g.y1+1)/4-1, 0))<<24 | uint32(voxel.ChunkSize-1-g.y0)<<27
}
