package coarse

import "github.com/chunkstream/chunkstream/world/voxel"

// cube is the eight voxels under a coarse one, the upper four first. Absent ones are 0.
type cube [8]voxel.Voxel

func (r *Rule) cubeAt(voxels *array, x, y, z int) (c cube) {
	for i := range c {
		if v := voxels[voxel.Index(2*x+i&1, 2*y+1-i>>2, 2*z+i>>1&1)]; r.covers[v] != absent {
			c[i] = v
		}
	}
	return c
}

// top returns what shows from above in one of the cube's four shafts.
func (c *cube) top(shaft int) voxel.Voxel {
	if c[shaft] != 0 {
		return c[shaft]
	}
	return c[shaft+4]
}

// votes counts materials.
type votes struct {
	cast  [8]voxel.Voxel
	count int
}

func (t *votes) add(v voxel.Voxel) {
	t.cast[t.count] = v
	t.count++
}

// winner returns the commonest material, the first of equals, or 0 if there is none.
func (t *votes) winner() (best voxel.Voxel) {
	most := 0
	for _, v := range t.cast[:t.count] {
		n := 0
		for _, other := range t.cast[:t.count] {
			if other == v {
				n++
			}
		}
		if n > most {
			best, most = v, n
		}
	}
	return best
}
