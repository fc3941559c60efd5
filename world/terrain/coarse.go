package terrain

import (
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// A coarse chunk looks at the land once for each of its 32×32 shafts. What it
// finds on top there is the shaft's top voxel, which ends at the nearest face. So
// each material keeps its share of the land, and the land its height.

const (
	// maxSkin bounds how many voxels deep the ground's cover goes on a steep side.
	maxSkin = 12
	// Up to this level, crags and the crowns of trees are several voxels wide.
	lastDetailedLevel = 2
	// Within a few voxels of a slope below this, the ground is not too steep for a tree.
	gentleSlope = 60 * pct
)

// lattice is the places on the land at which a coarse column looks.
type lattice struct {
	x0, z0 int64
	level  uint8
}

// at returns the fine shaft that stands for a coarse one. It lies in the middle third,
// and stands for a shaft of each finer level too. So a coarse voxel has something
// under it, and an edit that digs that away leaves nothing floating.
func (g lattice) at(x, z int) (wx, wz int64) {
	offset := 0x5555 & (int64(1)<<g.level - 1)
	return g.x0 + int64(x)<<g.level + offset, g.z0 + int64(z)<<g.level + offset
}

// coarseColumn is the stack of a level above 0.
type coarseColumn struct {
	lattice
	low, high int64
	shafts    [size][size]shaft // by z, then x
}

// shaft is a vertical line of coarse voxels. Its materials are below FirstFree, so each fits in a byte.
type shaft struct {
	height int16 // in fine voxels
	crag   uint8 // in fine voxels
	skin   uint8 // how many voxels, from the surface down, have the cover
	cover  uint8 // 0 for bare rock
	over   uint8 // the water or the foliage above the ground
	crown  uint8 // the fine voxels from the ground to the top of the foliage
	eaves  uint8 // the same, to its lowest voxel
	trunk  bool
}

// span returns the coarse heights between which a shaft is neither plain stone nor air.
func (s *shaft) span(level uint8) (low, high int64) {
	height, crag := int64(s.height), int64(s.crag)
	return topVoxel(height-crag, level) - int64(s.skin), max((height+crag+int64(s.crown))>>level, -1)
}

// topVoxel returns the highest voxel of a level for ground whose highest fine voxel is at y.
func topVoxel(y int64, level uint8) int64 { return coarse.Nearest(y+1, level) - 1 }

func (l *land) coarseColumn(grid lattice) *coarseColumn {
	var height, crag [size + 2][size + 2]fixed // with a border, for slopes
	for z := range height {
		for x := range height[z] {
			height[z][x], crag[z][x] = l.relief(grid.at(x-1, z-1))
		}
	}
	c := &coarseColumn{lattice: grid, low: l.ceiling, high: l.floor}
	var wooded, gentle [size][size]bool
	for z := range size {
		for x := range size {
			s, h, cr := &c.shafts[z][x], height[z+1][x+1], crag[z+1][x+1]
			west, east, north, south := height[z+1][x], height[z+1][x+2], height[z][x+1], height[z+2][x+1]
			wx, wz := grid.at(x, z)
			steep := l.fineSlope(slope(west, east, north, south)>>grid.level, grid.level)
			gentle[z][x] = steep < gentleSlope
			top, soil := l.cover(wx, wz, h, steep)
			s.height, s.cover = int16(h>>places), uint8(top)
			s.skin = uint8(min(max(h-min(west, east, north, south), 0)>>places>>grid.level+2, maxSkin))
			if grid.level <= lastDetailedLevel {
				s.crag = uint8(max(cr-one, 0) >> places)
			}
			if h < 0 {
				s.over = uint8(l.sea(wx, wz, h))
			}
			wooded[z][x] = soil == Dirt+shades/2 && l.wooded(h, cr)
		}
	}
	if grid.level <= lastDetailedLevel {
		l.spreadCrowns(c, &gentle)
	} else {
		l.sampleCrowns(c, &wooded)
	}
	for z := range size {
		for x := range size {
			low, high := c.shafts[z][x].span(grid.level)
			c.low, c.high = min(c.low, low), max(c.high, high)
		}
	}
	return c
}

// fineSlope estimates how steep the ground is from close by. A slope measured
// over long steps misses the gullies, and would turn bare rock into grass and snow.
func (l *land) fineSlope(steep fixed, level uint8) fixed {
	return steep + steep*int64(max(level, 2)-2)/8
}

// spreadCrowns puts each tree over the shafts that its crown covers.
func (l *land) spreadCrowns(c *coarseColumn, gentle *[size][size]bool) {
	width := int64(size) << c.level
	shaftAt := func(offset int64) int { return int(min(max(offset>>c.level, 0), size-1)) }
	for j := c.z0/treeSpacing - 1; j <= (c.z0+width)/treeSpacing; j++ {
		for i := c.x0/treeSpacing - 1; i <= (c.x0+width)/treeSpacing; i++ {
			place := l.siteIn(i, j)
			tx, tz := place.x-c.x0, place.z-c.z0
			if min(tx, tz) < -treeReach || max(tx, tz) >= width+treeReach {
				continue
			}
			t, ok := l.treeAt(place, gentle[shaftAt(tz)][shaftAt(tx)])
			if !ok {
				continue
			}
			for z := shaftAt(tz - treeReach); z <= shaftAt(tz+treeReach); z++ {
				for x := shaftAt(tx - treeReach); x <= shaftAt(tx+treeReach); x++ {
					s := &c.shafts[z][x]
					wx, wz := c.at(x, z)
					if s.height >= 0 && withinReach(wx-t.x, wz-t.z) {
						s.shelter(&t, l.grain, wx, wz)
						s.trunk = s.trunk || tx>>c.level == int64(x) && tz>>c.level == int64(z)
					}
				}
			}
		}
	}
}

// sampleCrowns looks for the trees that reach each shaft. There are too many to
// find the ground under each, so they are taken to stand on the shaft's own.
func (l *land) sampleCrowns(c *coarseColumn, wooded *[size][size]bool) {
	for z := range size {
		for x := range size {
			if !wooded[z][x] {
				continue
			}
			s := &c.shafts[z][x]
			wx, wz := c.at(x, z)
			for square := range int64(4) {
				place := l.siteIn((wx-treeReach)>>treeShift+square%2, (wz-treeReach)>>treeShift+square/2)
				if withinReach(wx-place.x, wz-place.z) && l.seeded(place) {
					t := l.grow(place, fixed(s.height)*one)
					s.shelter(&t, l.grain, wx, wz)
				}
			}
		}
	}
}

// shelter puts the foliage that a tree has at (x, z) over the shaft, unless there is higher.
func (s *shaft) shelter(t *tree, grain field, x, z int64) {
	v, low, high := t.crownAt(grain, x-t.x, z-t.z)
	if ground := int64(s.height); v != 0 && high-ground > int64(s.crown) {
		s.over, s.crown, s.eaves = uint8(v), uint8(high-ground), uint8(max(low-ground, 1))
	}
}

func (c *coarseColumn) span() (low, high int64) { return c.low, c.high }

func (c *coarseColumn) draw(l *land, y0 int64) *voxel.Chunk {
	var voxels [voxel.ChunkVolume]voxel.Voxel
	for z := range size {
		for x := range size {
			s, line := &c.shafts[z][x], voxels[voxel.Index(x, 0, z):]
			low, high := s.span(c.level)
			for y := y0; y < min(low, y0+size); y++ {
				line[(y-y0)*size] = Stone
			}
			wx, wz := c.at(x, z)
			for y := max(low, y0); y <= min(high, y0+size-1); y++ {
				line[(y-y0)*size] = l.coarseVoxel(s, c.level, wx, y, wz)
			}
		}
	}
	return voxel.Pack(&voxels)
}

// coarseVoxel returns the voxel at the coarse height y of the shaft at (x, z).
func (l *land) coarseVoxel(s *shaft, level uint8, x, y, z int64) voxel.Voxel {
	height := int64(s.height)
	surface := func(y int64) int64 {
		if s.crag == 0 {
			return topVoxel(height, level)
		}
		return topVoxel(height+int64(s.crag)*l.crags.noise3(x, y<<level+1<<level/2, z)>>places, level)
	}
	ground := surface(y)
	if height >= 0 {
		ground = max(ground, -1) // a crag makes no dry hollow below the sea
	}
	// A wood that rounds down to the ground only colours it.
	crown, eaves := topVoxel(height+int64(s.crown), level), (height+int64(s.eaves))>>level
	if crown > ground {
		crown, eaves = max(crown, eaves), max(eaves, ground+1)
	}
	switch {
	case height < 0 && y < 0 && (y > ground || y == -1):
		return voxel.Voxel(s.over)
	case s.crown > 0 && y <= crown && y >= min(eaves, crown):
		return voxel.Voxel(s.over)
	case y > ground && y < crown && s.trunk:
		return Wood + shades/2
	case y > ground:
		return 0
	case y < ground && y<<level < l.snowLine && height > l.treeLine:
		// The foot of a snowy peak is bare.
	case s.cover != 0 && (s.crag == 0 || y+1 > surface(y+1)):
		return voxel.Voxel(s.cover)
	}
	return l.strata(x, y<<level, z, height*one)
}
