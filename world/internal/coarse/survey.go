package coarse

import (
	"maps"
	"slices"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// Survey is a stack of chunks as seen from above. For each of its 32×32 places it
// holds one real shaft of fine voxels, which stands for all those there. So a height
// is rounded once, at whatever level. A Survey is read-only, and nil is an empty one.
type Survey struct {
	shafts [size * size]shaft // by z, then x
	// land counts the fine shafts that are not empty, and seen those with each
	// material on top. Materials that no shaft here has on top are left out.
	land int64
	seen map[voxel.Voxel]int64
}

// shaft describes a vertical line of fine voxels. Its heights are those of faces.
type shaft struct {
	material voxel.Voxel // on top; 0 if the shaft is empty
	// bed is the opaque material that the translucent voxels on top rest on, or 0.
	bed                 voxel.Voxel
	top, bedTop, bottom int64
	// mean is the average top of all the shafts that this one stands for, times meanScale.
	mean int64
}

const meanScale = 256

// survey looks at a stack of fine chunks.
func (r *Rule) survey(chunks map[int32]*voxel.Chunk) *Survey {
	s, heights := new(Survey), slices.Sorted(maps.Keys(chunks))
	r.findTops(s, chunks, heights)
	s.count(1)
	if s.land == 0 {
		return nil
	}
	for i := range s.shafts {
		if sh := &s.shafts[i]; sh.material != 0 {
			sh.mean, sh.bottom = sh.top*meanScale, r.bottom(chunks, heights, i%size, i/size)
		}
	}
	return s
}

// findTops follows each shaft down to its first opaque voxel, or to a gap under a translucent one.
func (r *Rule) findTops(s *Survey, chunks map[int32]*voxel.Chunk, heights []int32) {
	voxels := arrays.Get().(*array)
	defer arrays.Put(voxels)
	open := make([]uint16, len(s.shafts)) // the shafts that are still followed
	for i := range open {
		open[i] = uint16(i)
	}
	for n := len(heights) - 1; n >= 0 && len(open) > 0; n-- {
		chunks[heights[n]].CopyTo(voxels)
		y0, still := int64(heights[n])*size, open[:0]
		for _, i := range open {
			if !r.follow(&s.shafts[i], voxels[voxel.Index(int(i%size), 0, int(i/size)):], y0) {
				still = append(still, i)
			}
		}
		open = still
	}
}

// follow goes down a shaft's part of the chunk at height y0, and reports whether the shaft is done.
func (r *Rule) follow(sh *shaft, line []voxel.Voxel, y0 int64) (done bool) {
	for y := size - 1; y >= 0; y-- {
		v, top := line[y*size], y0+int64(y)+1
		switch c := r.covers[v]; {
		case c == absent:
		case sh.material == 0:
			sh.material, sh.top, sh.bedTop = v, top, top-1
			if c == opaque {
				return true
			}
		case top != sh.bedTop:
			return true
		case c == opaque:
			sh.bed = v
			return true
		default:
			sh.bedTop--
		}
	}
	return false
}

// bottom returns the height of the lowest voxel of a shaft that is not empty.
func (r *Rule) bottom(chunks map[int32]*voxel.Chunk, heights []int32, x, z int) int64 {
	for _, cy := range heights {
		chunk := chunks[cy]
		for y := range size {
			if r.covers[chunk.At(x, y, z)] != absent {
				return int64(cy)*size + int64(y)
			}
		}
	}
	return 0
}

// count fills in land and seen, taking each shaft to stand for so many fine ones.
func (s *Survey) count(each int64) {
	s.land, s.seen = 0, map[voxel.Voxel]int64{}
	for rest := s.shafts[:]; len(rest) > 0; {
		material, n := rest[0].material, 1
		for n < len(rest) && rest[n].material == material {
			n++
		}
		if material != 0 {
			s.land += each * int64(n)
			s.seen[material] += each * int64(n)
		}
		rest = rest[n:]
	}
}

// Overlay returns the survey of two parts of one stack of the given level, which lie above one another.
func Overlay(a, b *Survey, level uint8) *Survey {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	s := new(Survey)
	for i := range s.shafts {
		upper, lower := a.shafts[i], b.shafts[i]
		if upper.material == 0 || lower.material != 0 && lower.top > upper.top {
			upper, lower = lower, upper
		}
		if lower.material != 0 {
			upper.bottom = lower.bottom
		}
		s.shafts[i] = upper
	}
	s.count(1 << (2 * level))
	return s
}
