package terrain

import "github.com/chunkstream/chunkstream/world/voxel"

// A coarse chunk looks at the land once for each of its 32×32 shafts. It follows
// the rule of voxel.Reducer, so that an edit folded into it fits: a voxel is
// filled if the ground reaches into it at all, and shows what lies on top.

const (
	// maxSkin bounds how many voxels deep the ground's cover goes on a steep side.
	maxSkin = 12
	// Up to this level, crags and the crowns of trees are several voxels wide.
	lastDetailedLevel = 2
)

// lattice is the places on the land at which a coarse column looks.
type lattice struct {
	x0, z0 int64
	level  uint8
}

// at returns the middle of a shaft.
func (g lattice) at(x, z int) (wx, wz int64) {
	half := int64(1) << g.level / 2
	return g.x0 + int64(x)<<g.level + half, g.z0 + int64(z)<<g.level + half
}

// coarseColumn is the stack of a level above 0.
type coarseColumn struct {
	lattice
	low, high int64
	shafts    [size][size]shaft // by z, then x
}

// shaft is a vertical line of coarse voxels. Every material of the terrain fits in a byte.
type shaft struct {
	height int16 // in fine voxels
	crag   uint8 // in fine voxels
	skin   uint8 // how many voxels, from the surface down, have the cover
	cover  uint8 // 0 for bare rock
	over   uint8 // the water or the foliage above the ground
	crown  uint8 // the fine voxels from the ground to the top of the foliage
	trunk  bool
}

// span returns the coarse heights between which a shaft is neither plain stone nor air.
func (s *shaft) span(level uint8) (low, high int64) {
	height, crag := int64(s.height), int64(s.crag)
	return (height-crag)>>level - int64(s.skin), max((height+crag+int64(s.crown))>>level, -1)
}

func (l *land) coarseColumn(grid lattice) *coarseColumn {
	var height, crag [size + 2][size + 2]fixed // with a border, for slopes
	for z := range height {
		for x := range height[z] {
			height[z][x], crag[z][x] = l.relief(grid.at(x-1, z-1))
		}
	}
	c := &coarseColumn{lattice: grid, low: l.ceiling, high: l.floor}
	var wooded [size][size]bool
	for z := range size {
		for x := range size {
			s, h, cr := &c.shafts[z][x], height[z+1][x+1], crag[z+1][x+1]
			west, east, north, south := height[z+1][x], height[z+1][x+2], height[z][x+1], height[z+2][x+1]
			wx, wz := grid.at(x, z)
			top, soil := l.cover(wx, wz, h, l.fineSlope(slope(west, east, north, south)>>grid.level, grid.level))
			s.height, s.cover = int16(h>>places), uint8(top)
			s.skin = uint8(min(max(h-min(west, east, north, south), 0)>>places>>grid.level+2, maxSkin))
			if grid.level <= lastDetailedLevel {
				s.crag = uint8(max(cr-one, 0) >> places)
			}
			if h < 0 {
				s.over = uint8(l.sea(wx, wz, h))
			}
			wooded[z][x] = soil == dirt+shades/2 && l.wooded(h, cr)
		}
	}
	if grid.level <= lastDetailedLevel {
		l.spreadCrowns(c, &wooded)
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

// spreadCrowns puts each tree over the shafts that its crown covers. Every shaft
// judges by its own ground, so that two columns agree on a tree at their border.
func (l *land) spreadCrowns(c *coarseColumn, wooded *[size][size]bool) {
	width := int64(size) << c.level
	shaftAt := func(offset int64) int { return int(min(max(offset>>c.level, 0), size-1)) }
	for j := c.z0/treeSpacing - 1; j <= (c.z0+width)/treeSpacing; j++ {
		for i := c.x0/treeSpacing - 1; i <= (c.x0+width)/treeSpacing; i++ {
			place, ok := l.siteIn(i, j)
			if !ok {
				continue
			}
			tx, tz := place.x-c.x0, place.z-c.z0
			for z := shaftAt(tz - treeReach); z <= shaftAt(tz+treeReach); z++ {
				for x := shaftAt(tx - treeReach); x <= shaftAt(tx+treeReach); x++ {
					wx, wz := c.at(x, z)
					spread := (wx-place.x)*(wx-place.x) + (wz-place.z)*(wz-place.z)
					if s := &c.shafts[z][x]; wooded[z][x] && spread < treeReach*treeReach {
						t := l.grow(place, fixed(s.height)*one)
						s.shelter(&t, t.crownHeight(spread))
						s.trunk = s.trunk || tx>>c.level == int64(x) && tz>>c.level == int64(z)
					}
				}
			}
		}
	}
}

// sampleCrowns gives each shaft the tree of the square at its middle, so woods
// stay as dense as they are.
func (l *land) sampleCrowns(c *coarseColumn, wooded *[size][size]bool) {
	for z := range size {
		for x := range size {
			if !wooded[z][x] {
				continue
			}
			wx, wz := c.at(x, z)
			if place, ok := l.siteIn(wx>>treeShift, wz>>treeShift); ok {
				s := &c.shafts[z][x]
				t := l.grow(place, fixed(s.height)*one)
				s.shelter(&t, t.height-2)
			}
		}
	}
}

// shelter puts a tree's foliage over the shaft, unless a taller one is there.
func (s *shaft) shelter(t *tree, height int64) {
	if height > int64(s.crown) {
		s.crown, s.over = uint8(height), uint8(shade(t.foliage, t.tint))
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
				line[(y-y0)*size] = stone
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
			return height >> level
		}
		return (height + int64(s.crag)*l.crags.noise3(x, y<<level, z)>>places) >> level
	}
	ground := surface(y)
	switch {
	case height < 0 && y < 0 && (y > ground || y == -1):
		return voxel.Voxel(s.over)
	case s.crown > 0 && y >= ground && (y == (height+int64(s.crown))>>level || y > (height+crownBase)>>level):
		return voxel.Voxel(s.over)
	case y > ground && s.trunk:
		return wood + shades/2
	case y > ground && s.crown > 0 && level > 1:
		return voxel.Voxel(s.over)
	case y > ground:
		return 0
	case y < ground && y<<level < l.snowLine && height > l.treeLine:
		// The foot of a snowy peak is bare.
	case s.cover != 0 && (s.crag == 0 || y+1 > surface(y+1)):
		return voxel.Voxel(s.cover)
	}
	return l.strata(x, y<<level, z, height*one)
}
