package terrain

import "github.com/chunkstream/chunkstream/world/voxel"

const (
	treeShift   = 3
	treeSpacing = 1 << treeShift // each square of this size has at most one tree
	crownBase   = 2              // no foliage is this close to the ground
	treeReach   = 4              // no crown spreads further from its trunk
)

type tree struct {
	x, y, z int64 // the trunk's lowest voxel
	height  int64
	foliage voxel.Voxel // its kind
	tint    fixed
}

// site is a place where a tree stands if it is seeded and the ground suits it.
type site struct {
	x, z int64
	luck uint64 // the random bits that decide what the tree is like
}

// siteIn returns the site of square (i, j).
func (l *land) siteIn(i, j int64) site {
	h := l.trees.hash(i, j)
	return site{i*treeSpacing + int64(h&0xff)%(treeSpacing-1), j*treeSpacing + int64(h>>8&0xff)%(treeSpacing-1), h}
}

// withinReach reports whether a crown could cover an offset from its trunk.
func withinReach(dx, dz int64) bool { return dx*dx+dz*dz <= treeReach*treeReach }

// seeded reports whether the woods are dense enough at a site to give it a tree.
func (l *land) seeded(s site) bool {
	const sparse, dense = 4 * pct, 4*pct + one*3/4
	chance := fixed(s.luck >> 16 & 0xffff)
	return chance <= dense && chance <= sparse+ramp(l.woods.fractal(s.x, s.z, l.woodWidth, 2), -10*pct, 50*pct)*3/4
}

// wooded reports whether trees grow on a relief, where it has grass.
func (l *land) wooded(height, crag fixed) bool {
	return crag < one && height >= 2*one && height <= l.treeLine*one
}

// treeAt returns a site's tree, if it has one. A caller that knows the ground there
// to be gentle saves it from measuring the slope.
func (l *land) treeAt(s site, gentle bool) (tree, bool) {
	if !l.seeded(s) {
		return tree{}, false
	}
	height, crag := l.relief(s.x, s.z)
	if !l.wooded(height, crag) {
		return tree{}, false
	}
	var steep fixed
	if !gentle {
		near := func(dx, dz int64) fixed { h, _ := l.relief(s.x+dx, s.z+dz); return h }
		steep = slope(near(-1, 0), near(1, 0), near(0, -1), near(0, 1))
	}
	if _, soil := l.cover(s.x, s.z, height, steep); soil != Dirt+shades/2 {
		return tree{}, false
	}
	return l.grow(s, height), true
}

// grow returns the tree of a site whose ground is at the given height.
func (l *land) grow(s site, height fixed) tree {
	h := s.luck
	t := tree{x: s.x, y: height>>places + 1, z: s.z, height: 7 + int64(h>>32&3), foliage: Leaves, tint: signed(h>>40) * 2 / 3}
	switch {
	case height+10*l.tallness*signed(h>>48) > l.needleLine*one:
		t.foliage, t.height = Needles, t.height+3
	case l.climate.noise(s.z, s.x, 2*l.woodWidth)+signed(h>>36)/3 > 50*pct:
		t.foliage = AutumnLeaves
	}
	return t
}

// at returns the tree's voxel at an offset from the foot of its trunk, or 0.
func (t *tree) at(grain field, dx, dy, dz int64) voxel.Voxel {
	below := t.height - 1 - dy
	if dx == 0 && dz == 0 && below >= 2 {
		return Wood + shades/2
	}
	h := grain.hash3(t.x+dx, t.y+dy, t.z+dz)
	spread := dx*dx + dz*dz
	if t.foliage == Needles {
		// A cone in tiers; its radius is counted in thirds of a voxel.
		if r := below + 2 - below%2*2; dy < 2 || 9*spread > r*r {
			return 0
		}
	} else if r := (t.height - 1) / 2; 4*spread+6*(below-r+1)*(below-r+1) > 4*r*r+2-int64(h>>32&7) || dy < 2 {
		return 0
	}
	return shade(t.foliage, t.tint+signed(h)/4)
}

// crownAt returns the tree's highest voxel at an offset from its trunk, or 0 outside
// the crown, and the heights of the lowest and highest there.
func (t *tree) crownAt(grain field, dx, dz int64) (top voxel.Voxel, low, high int64) {
	high = t.height
	for top == 0 && high > crownBase {
		high--
		top = t.at(grain, dx, high, dz)
	}
	low = crownBase
	for low < high && t.at(grain, dx, low, dz) == 0 {
		low++
	}
	return top, t.y + low, t.y + high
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
