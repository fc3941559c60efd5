package atlas

import (
	"math"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// The shape of a [Roof]. A tile is a square of columns of voxels.
const (
	// TileSide is the side of a tile in voxels.
	TileSide = 8
	// RoofReach is how many chunks a roof reaches from the corner of the eye's chunk.
	RoofReach = 16
	// RoofSide is the number of tiles along a roof's side.
	RoofSide = 2 * RoofReach * chunkTiles

	chunkTiles = voxel.ChunkSize / TileSide
	noRoof     = math.MinInt16
)

// A point begins to count as underground CoverBegin voxels below the roof, and does so wholly at CoverEnd.
const (
	CoverBegin = 1
	CoverEnd   = 12
)

// groundTiles has, for each tile of a chunk by z and x, the height that all
// of its columns reach with an opaque voxel. It is 0 if one has none.
type groundTiles [chunkTiles][chunkTiles]uint8

func (g *groundTiles) measure(opaque *Rows) {
	for tz := range g {
		var above [TileSide]uint32
		for y, left := voxel.ChunkSize-1, chunkTiles; y >= 0 && left > 0; y-- {
			all := ^uint32(0)
			for z := range above {
				above[z] |= opaque[y+voxel.ChunkSize*(tz*TileSide+z)]
				all &= above[z]
			}
			for tx := range g[tz] {
				if g[tz][tx] == 0 && uint8(all>>(tx*TileSide)) == 0xff {
					g[tz][tx] = uint8(y + 1)
					left--
				}
			}
		}
	}
}

// Roof is a coarse map of the height of the ground around the eye. It never lies
// above the highest opaque voxel of any column, so no point under the open sky is
// below it, and trees and ledges do not count as roofs.
type Roof struct {
	// Words has RoofSide+1 rows along Z of RoofSide words. Each holds the heights at
	// two corners of a tile, as int16 from the bottom of the eye's chunk, the lower X first.
	Words []uint32

	version uint64
	view    View
	tiles   []int16
}

// Update rebuilds the roof if it is out of date, and reports whether it did. It must follow [Table.Update].
func (r *Roof) Update(a *Atlas, t *Table, view View) bool {
	if a.version == r.version && view == r.view {
		return false
	}
	r.version, r.view = a.version, view
	r.tiles = zeroed(r.tiles, RoofSide*RoofSide)
	for i := range r.tiles {
		r.tiles[i] = noRoof
	}
	for _, chunk := range t.shown {
		r.raise(a, chunk)
	}
	// A corner takes the lowest of its tiles, so that a cliff does not shade its own foot.
	corner := func(x, z int) uint32 {
		if x == 0 || z == 0 || x == RoofSide || z == RoofSide {
			return 1 << 15 // noRoof
		}
		i := x + RoofSide*z
		return uint32(uint16(min(r.tiles[i], r.tiles[i-1], r.tiles[i-RoofSide], r.tiles[i-RoofSide-1])))
	}
	r.Words = r.Words[:0]
	for z := range RoofSide + 1 {
		word := corner(0, z) << 16
		for x := range RoofSide {
			word = word>>16 | corner(x+1, z)<<16
			r.Words = append(r.Words, word)
		}
	}
	return true
}

// raise lifts the tiles under a chunk to its ground.
func (r *Roof) raise(a *Atlas, chunk *record) {
	level, c := chunk.place.Level, chunk.place.corner()
	x0, y0, z0 := (c[0]-r.view.Eye[0]+RoofReach)*chunkTiles, (c[1]-r.view.Eye[1])*voxel.ChunkSize, (c[2]-r.view.Eye[2]+RoofReach)*chunkTiles
	if y0+voxel.ChunkSize<<level < -RoofReach*voxel.ChunkSize || (chunk.mixed == nil && a.kinds.of(chunk.fill) != Opaque) {
		return
	}
	from, to := max(x0, 0), min(x0+chunkTiles<<level, RoofSide)
	lift := func(tiles []int16, height int64) {
		top := int16(min(max(y0+height<<level, noRoof), math.MaxInt16))
		for i, was := range tiles {
			tiles[i] = max(was, top)
		}
	}
	for z := max(z0, 0); z < min(z0+chunkTiles<<level, RoofSide) && from < to; z++ {
		row := r.tiles[RoofSide*z:]
		if chunk.mixed == nil {
			lift(row[from:to], voxel.ChunkSize)
			continue
		}
		for i, height := range a.cells[chunk.cell].ground[(z-z0)>>level] {
			if lo, hi := max(x0+int64(i)<<level, from), min(x0+int64(i+1)<<level, to); height > 0 && lo < hi {
				lift(row[lo:hi], int64(height))
			}
		}
	}
}

// Cover returns how far underground a point in the eye's chunk is, from 0 to 1.
// The point counts from that chunk's corner. caves.glsl has the same sums.
func (r *Roof) Cover(p [3]float32) (cover float32) {
	x, z := p[0]/TileSide+RoofSide/2, p[2]/TileSide+RoofSide/2
	for dz, zShare := range [2]float32{1 - (z - float32(int(z))), z - float32(int(z))} {
		word := r.Words[int(x)+RoofSide*(int(z)+dz)]
		for dx, xShare := range [2]float32{1 - (x - float32(int(x))), x - float32(int(x))} {
			depth := float32(int16(word>>(16*dx))) - p[1]
			cover += xShare * zShare * min(max((depth-CoverBegin)/(CoverEnd-CoverBegin), 0), 1)
		}
	}
	return cover
}
