package terrain

import "github.com/chunkstream/chunkstream/world/voxel"

const (
	size      = voxel.ChunkSize
	sizeShift = 5
)

// column is the stack of level 0.
type column struct {
	x0, z0    int64
	low, high int64
	ground    [size][size]ground // by z, then x
	trees     []tree
}

type ground struct {
	height, crag     int32 // as fixed
	top, soil, Water voxel.Voxel
}

// span returns the heights between which a ground's voxels are neither plain stone nor air.
func (g *ground) span() (low, high int64) {
	height, crag := fixed(g.height), fixed(g.crag)
	return (height-crag)>>places - soilDepth, max((height+crag)>>places, -1)
}

func (l *land) column(x0, z0 int64) *column {
	var height, crag [size + 2][size + 2]fixed // with a border, for slopes
	for z := range height {
		for x := range height[z] {
			height[z][x], crag[z][x] = l.relief(x0+int64(x)-1, z0+int64(z)-1)
		}
	}
	c := &column{x0: x0, z0: z0, low: l.ceiling, high: l.floor}
	for z := range size {
		for x := range size {
			g, wx, wz, h := &c.ground[z][x], x0+int64(x), z0+int64(z), height[z+1][x+1]
			g.height = int32(h)
			if crag[z+1][x+1] >= one {
				g.crag = int32(crag[z+1][x+1] - one)
			}
			g.top, g.soil = l.cover(wx, wz, h, slope(height[z+1][x], height[z+1][x+2], height[z][x+1], height[z+2][x+1]))
			g.Water = l.sea(wx, wz, h)
			low, high := g.span()
			c.low, c.high = min(c.low, low), max(c.high, high)
		}
	}
	for j := z0/treeSpacing - 1; j <= (z0+size)/treeSpacing; j++ {
		for i := x0/treeSpacing - 1; i <= (x0+size)/treeSpacing; i++ {
			t, ok := l.treeAt(l.siteIn(i, j), false)
			if ok && t.x+treeReach >= x0 && t.x-treeReach < x0+size && t.z+treeReach >= z0 && t.z-treeReach < z0+size {
				c.trees, c.high = append(c.trees, t), max(c.high, t.y+t.height-1)
			}
		}
	}
	return c
}

func (c *column) span() (low, high int64) { return c.low, c.high }

func (c *column) draw(l *land, y0 int64) *voxel.Chunk {
	var voxels [voxel.ChunkVolume]voxel.Voxel
	for z := range size {
		for x := range size {
			l.fillShaft(voxels[voxel.Index(x, 0, z):], &c.ground[z][x], c.x0+int64(x), y0, c.z0+int64(z))
		}
	}
	for i := range c.trees {
		c.trees[i].plant(l.grain, &voxels, c.x0, y0, c.z0)
	}
	return voxel.Pack(&voxels)
}

// fillShaft writes one vertical line of a chunk, from the top down.
func (l *land) fillShaft(shaft []voxel.Voxel, g *ground, x, y0, z int64) {
	height, crag := fixed(g.height), fixed(g.crag)
	low, high := g.span()
	for y := y0; y < min(low, y0+size); y++ {
		shaft[(y-y0)*size] = Stone
	}
	// Starting above the chunk tells how deep its top voxel lies.
	depth := 0
	for y := min(high, y0+size+soilDepth); y >= max(low, y0); y-- {
		surface := height
		if crag > 0 {
			surface += mul(crag, l.crags.noise3(x, y, z))
		}
		if depth++; y > surface>>places {
			depth = 0
		}
		if y >= y0+size {
			continue
		}
		v := &shaft[(y-y0)*size]
		switch {
		case depth == 0 && y < 0:
			*v = g.Water
		case depth == 0:
		case depth == 1 && y == -1:
			*v = g.Water
		case depth == 1 && g.top != 0:
			*v = g.top
		case depth <= soilDepth && g.soil != 0 && crag < 2*one:
			*v = g.soil
		default:
			*v = l.strata(x, y, z, height)
		}
	}
}
