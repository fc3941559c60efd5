package coarse

import "github.com/chunkstream/chunkstream/world/voxel"

// loyalty is how much a material's share of a place counts, against what it is
// owed elsewhere. With none, shores and the edges of woods would fray.
const loyalty = 1

// place is the shafts, up to four, from which one coarse shaft is chosen. None is empty.
type place []*shaft

// share returns the part of the place that has a material on top.
func (p place) share(material voxel.Voxel) float64 {
	n := 0
	for _, sh := range p {
		if sh.material == material {
			n++
		}
	}
	return float64(n) / float64(len(p))
}

// standIn returns the shaft with the material whose top is nearest to the average.
// Of two that are as near, the higher wins if up is set.
func (p place) standIn(material voxel.Voxel, up bool) shaft {
	var sum int64
	for _, sh := range p {
		sum += sh.mean
	}
	mean := sum / int64(len(p))
	var best *shaft
	var least int64
	for _, sh := range p {
		off := max(sh.top*meanScale-mean, mean-sh.top*meanScale)
		if sh.material == material && (best == nil || off < least || off == least && up == (sh.top > best.top)) {
			best, least = sh, off
		}
	}
	chosen := *best
	chosen.mean = mean
	return chosen
}

// choice is a place with several materials, and the one that it has been given.
type choice struct {
	index    int
	place    place
	material voxel.Voxel
}

// halve returns the survey one level up from four, which are by z, then x.
//
// To give each place its commonest material would wipe out whatever is scattered,
// such as the trees of a thin wood. So a material that loses a place is owed its
// part of it, and wins a later one once it is owed enough.
func halve(quarters [4]*Survey) *Survey {
	if quarters == [4]*Survey{} {
		return nil
	}
	s := &Survey{seen: map[voxel.Voxel]int64{}}
	owed := map[voxel.Voxel]float64{} // in places
	var choices []choice
	var places float64
	shafts := make([]*shaft, 0, 4*len(s.shafts))
	for n := range len(s.shafts) {
		x, z := zOrder(n)
		start := len(shafts)
		shafts = quarters[x/half+z/half*2].appendShafts(shafts, x%half*2, z%half*2)
		p := place(shafts[start:])
		if len(p) == 0 {
			continue
		}
		places++
		if first := p[0].material; p.share(first) == 1 {
			s.shafts[x+z*size] = p.standIn(first, (x+z)%2 == 0)
			owed[first]--
			continue
		}
		choices = append(choices, choice{index: x + z*size, place: p})
		for _, sh := range p {
			owed[sh.material] -= 1 / float64(len(p))
		}
	}

	// What finer levels got wrong is owed from the start, so that errors do not add up.
	all := map[voxel.Voxel]int64{}
	for _, q := range quarters {
		if q != nil {
			s.land += q.land
			for material, n := range q.seen {
				all[material] += n
			}
		}
	}
	for material, n := range all {
		owed[material] += places * float64(n) / float64(s.land)
	}
	choose(choices, owed)
	for _, c := range choices {
		s.shafts[c.index] = c.place.standIn(c.material, (c.index+c.index/size)%2 == 0)
	}
	for i := range s.shafts {
		if material := s.shafts[i].material; material != 0 && (i == 0 || material != s.shafts[i-1].material) {
			s.seen[material] = all[material]
		}
	}
	return s
}

// appendShafts appends those of the 2×2 shafts from (x, z) on that are not empty.
func (s *Survey) appendShafts(to []*shaft, x, z int) []*shaft {
	for i := 0; s != nil && i < 4; i++ {
		if sh := &s.shafts[x+i%2+(z+i/2)*size]; sh.material != 0 {
			to = append(to, sh)
		}
	}
	return to
}

// choose gives each choice a material, so that little is owed at the end.
func choose(choices []choice, owed map[voxel.Voxel]float64) {
	for i := range choices {
		c := &choices[i]
		for _, sh := range c.place {
			owed[sh.material] += 1 / float64(len(c.place))
		}
		var best float64
		for _, sh := range c.place {
			if claim := owed[sh.material] + loyalty*c.place.share(sh.material); c.material == 0 || claim > best {
				c.material, best = sh.material, claim
			}
		}
		owed[c.material]--
	}
	// In a small world one place is a large share, so what is still owed is worth settling.
	for i := range choices {
		c := &choices[i]
		for _, sh := range c.place {
			if owed[sh.material]-owed[c.material] > 1 {
				owed[c.material]++
				owed[sh.material]--
				c.material = sh.material
			}
		}
	}
}

// zOrder returns the nth place along a curve that stays local, so that a debt is paid near where it arose.
func zOrder(n int) (x, z int) {
	for bit := range sizeShift {
		x |= n >> (2 * bit) & 1 << bit
		z |= n >> (2*bit + 1) & 1 << bit
	}
	return x, z
}
