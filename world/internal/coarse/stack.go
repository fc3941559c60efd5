package coarse

import (
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Stack is chunks of one level that lie above one another.
type Stack struct {
	// Chunks are by their Y. None is nil, and empty ones may be left out.
	Chunks map[int32]*voxel.Chunk
	// Survey is of the whole stack, even if Chunks holds only a part of it.
	Survey *Survey
}

// Fine returns the stack of level 0 that has just these chunks.
func (r *Rule) Fine(chunks map[int32]*voxel.Chunk) Stack {
	if !r.landscape || len(chunks) == 0 {
		return Stack{Chunks: chunks}
	}
	return Stack{chunks, r.survey(chunks)}
}

// Reduce returns the stack of a level from the four below it, which are by z,
// then x. It makes the chunks from Y = y0 to y1, and leaves out empty ones.
func (r *Rule) Reduce(level uint8, quarters [4]Stack, y0, y1 int32) Stack {
	var surveys [4]*Survey
	heights := map[int32]bool{}
	for i, q := range quarters {
		surveys[i] = q.Survey
		for y := range q.Chunks {
			heights[y>>1] = true
		}
	}
	s := Stack{map[int32]*voxel.Chunk{}, halve(surveys)}
	// A thin top that rounds down can land in a chunk that is otherwise empty.
	for i := 0; s.Survey != nil && i < size*size; i++ {
		if sh := &s.Survey.shafts[i]; sh.material != 0 && sh.topVoxel(level)>>sizeShift != (sh.top-1)>>level>>sizeShift {
			heights[int32(sh.topVoxel(level)>>sizeShift)] = true
		}
	}
	voxels := arrays.Get().(*array)
	defer arrays.Put(voxels)
	for y := range heights {
		if y < y0 || y > y1 {
			continue
		}
		var children [8]*voxel.Chunk
		for i := range int32(len(children)) {
			children[i] = quarters[i%4].Chunks[2*y+i/4]
		}
		if r.landscape {
			r.fillLand(voxels, &children)
			r.trim(voxels, s.Survey, level, int64(y)*size)
		} else {
			r.fillObject(voxels, &children)
		}
		if chunk := voxel.Pack(voxels); !IsEmpty(chunk) {
			s.Chunks[y] = chunk
		}
	}
	return s
}

// IsEmpty reports whether a chunk is nil, or uniform and empty.
func IsEmpty(c *voxel.Chunk) bool {
	if c == nil {
		return true
	}
	v, uniform := c.Uniform()
	return uniform && v == 0
}

// topVoxel returns the height of a shaft's highest voxel at a level. Land too thin
// to reach the nearest face stays in the voxel that holds it.
func (sh *shaft) topVoxel(level uint8) int64 {
	return max(Nearest(sh.top, level)-1, sh.bottom>>level)
}

// trim makes the chunk that starts at the coarse height y0 look from above as the survey says.
func (r *Rule) trim(voxels *array, s *Survey, level uint8, y0 int64) {
	for i := 0; s != nil && i < size*size; i++ {
		sh := &s.shafts[i]
		if sh.material == 0 {
			continue
		}
		top := sh.topVoxel(level)
		bed := top // none
		if sh.bed != 0 {
			bed = min(Nearest(sh.bedTop, level), top) - 1
		}
		line := voxels[voxel.Index(i%size, 0, i/size):]
		for y := max(bed, sh.bottom>>level, y0); y < y0+size; y++ {
			switch v := &line[(y-y0)*size]; {
			case y > top:
				*v = 0
			case y == top || y > bed && r.covers[*v] != translucent:
				*v = sh.material
			case y == bed:
				*v = sh.bed
			}
		}
	}
}
