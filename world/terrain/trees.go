package terrain

import "github.com/chunkstream/chunkstream/world/voxel"

const (
	treeSpacing = 8 // each square of this size has at most one tree
	treeReach   = 4 // no crown spreads further from its trunk
)

type tree struct {
	x, y, z int64 // the trunk's lowest voxel
	height  int64
	foliage voxel.Voxel // its kind
	tint    fixed
}

// treeIn returns the tree of square (i, j), if it has one.
func (l *land) treeIn(i, j int64) (tree, bool) {
	h := l.trees.hash(i, j)
	x, z := i*treeSpacing+int64(h&0xff)%(treeSpacing-1), j*treeSpacing+int64(h>>8&0xff)%(treeSpacing-1)
	if fixed(h>>16&0xffff) > 4*pct+ramp(l.woods.fractal(x, z, 130, 2), -10*pct, 50*pct)*3/4 {
		return tree{}, false
	}
	height, crag := l.relief(x, z)
	if crag >= one || height < 2*one || height > treeLine*one {
		return tree{}, false
	}
	near := func(dx, dz int64) fixed { h, _ := l.relief(x+dx, z+dz); return h }
	if _, soil := l.cover(x, z, height, slope(near(-1, 0), near(1, 0), near(0, -1), near(0, 1))); soil != dirt+shades/2 {
		return tree{}, false
	}
	t := tree{x: x, y: height>>places + 1, z: z, height: 7 + int64(h>>32&3), foliage: leaves, tint: signed(h>>40) * 2 / 3}
	switch {
	case height+10*signed(h>>48) > 25*one:
		t.foliage, t.height = needles, t.height+3
	case l.climate.noise(z, x, 260)+signed(h>>36)/3 > 50*pct:
		t.foliage = autumn
	}
	return t, true
}

// at returns the tree's voxel at an offset from the foot of its trunk, or 0.
func (t *tree) at(grain field, dx, dy, dz int64) voxel.Voxel {
	below := t.height - 1 - dy
	if dx == 0 && dz == 0 && below >= 2 {
		return wood + shades/2
	}
	h := grain.hash3(t.x+dx, t.y+dy, t.z+dz)
	spread := dx*dx + dz*dz
	if t.foliage == needles {
		// A cone in tiers; its radius is counted in thirds of a voxel.
		if r := below + 2 - below%2*2; dy < 2 || 9*spread > r*r {
			return 0
		}
	} else if r := (t.height - 1) / 2; 4*spread+6*(below-r+1)*(below-r+1) > 4*r*r+2-int64(h>>32&7) || dy < 2 {
		return 0
	}
	return shade(t.foliage, t.tint+signed(h)/4)
}

// plant draws the part of the tree that falls in the chunk whose lowest voxel is at (x0, y0, z0).
func (t *tree) plant(grain field, voxels *[voxel.ChunkVolume]voxel.Voxel, x0, y0, z0 int64) {
	const last = voxel.ChunkSize - 1
	for z := max(t.z-treeReach, z0); z <= min(t.z+treeReach, z0+last); z++ {
		for y := max(t.y, y0); y <= min(t.y+t.height-1, y0+last); y++ {
			for x := max(t.x-treeReach, x0); x <= min(t.x+treeReach, x0+last); x++ {
				if v := &voxels[voxel.Index(int(x-x0), int(y-y0), int(z-z0))]; *v == 0 {
					*v = t.at(grain, x-t.x, y-t.y, z-t.z)
				}
			}
		}
	}
}
