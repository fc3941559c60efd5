package voxel

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// ChunkSize is the number of voxels along each edge of a chunk. It matches
	// the zero [streaming.Grid].
	ChunkSize = 1 << chunkShift
	// ChunkVolume is the number of voxels in a chunk.
	ChunkVolume = ChunkSize * ChunkSize * ChunkSize

	chunkShift = 5
)

// Voxel is a material; 0 is empty. Its world gives it a colour.
type Voxel uint16

// Chunk is a cube of voxels. The zero Chunk is empty. A chunk of one material
// holds no array until [Chunk.Set] needs one. Any number of goroutines may read
// a chunk that none is changing.
type Chunk struct {
	voxels *[ChunkVolume]Voxel // nil while every voxel is fill
	fill   Voxel
}

// Uniform returns a chunk filled with v.
func Uniform(v Voxel) *Chunk { return &Chunk{fill: v} }

// FromVoxels returns a chunk that takes over the array, which is in [Index]
// order. If the array holds one material, the chunk is uniform and lets it go.
// A nil array gives an empty chunk.
func FromVoxels(voxels *[ChunkVolume]Voxel) *Chunk {
	if voxels == nil {
		return &Chunk{}
	}
	// An array equals itself shifted by one only if it is constant.
	if *(*[ChunkVolume - 1]Voxel)(voxels[1:]) == *(*[ChunkVolume - 1]Voxel)(voxels[:]) {
		return Uniform(voxels[0])
	}
	return &Chunk{voxels: voxels}
}

// Index returns the place of a voxel in [Chunk.Voxels]. X changes fastest and
// Z slowest, as in a 3D texture.
func Index(x, y, z int) int { return x + ChunkSize*(y+ChunkSize*z) }

// Locate returns the chunk that holds the world's voxel (x, y, z), and the
// voxel's place in that chunk.
func Locate(x, y, z int64) (c streaming.Coord, lx, ly, lz int) {
	const mask = ChunkSize - 1
	c = streaming.Coord{X: int32(x >> chunkShift), Y: int32(y >> chunkShift), Z: int32(z >> chunkShift)}
	return c, int(x & mask), int(y & mask), int(z & mask)
}

// At returns the voxel at (x, y, z). Like a slice, it panics if a coordinate
// is outside 0 to ChunkSize-1.
func (c *Chunk) At(x, y, z int) Voxel {
	if uint(x|y|z) >= ChunkSize {
		panic(rangeError{x, y, z})
	}
	if c.voxels == nil {
		return c.fill
	}
	return c.voxels[Index(x, y, z)]
}

// Set changes the voxel at (x, y, z). It panics where [Chunk.At] does.
func (c *Chunk) Set(x, y, z int, v Voxel) {
	if c.At(x, y, z) == v {
		return
	}
	c.array()[Index(x, y, z)] = v
}

// array returns the chunk's voxels, and first makes them if it is uniform.
func (c *Chunk) array() *[ChunkVolume]Voxel {
	if c.voxels == nil {
		c.voxels = new([ChunkVolume]Voxel)
		if c.fill != 0 {
			fill(c.voxels[:], c.fill)
		}
		c.fill = 0
	}
	return c.voxels
}

// Uniform reports whether the chunk holds no array, and if so its one material.
// A chunk keeps its array even if later edits make all its voxels equal.
func (c *Chunk) Uniform() (Voxel, bool) { return c.fill, c.voxels == nil }

// Voxels returns the chunk's own [ChunkVolume] voxels in [Index] order, without
// copying, or nil if the chunk is uniform.
func (c *Chunk) Voxels() []Voxel {
	if c.voxels == nil {
		return nil
	}
	return c.voxels[:]
}

// Clone returns a copy that shares nothing with c.
func (c *Chunk) Clone() *Chunk {
	if c.voxels == nil {
		return Uniform(c.fill)
	}
	voxels := *c.voxels
	return &Chunk{voxels: &voxels}
}

// Cost is a cost function for a streamer's budget. A uniform chunk needs no
// upload and is free; any other costs 1.
func Cost(c *Chunk) float64 {
	if c == nil || c.voxels == nil {
		return 0
	}
	return 1
}

func fill(s []Voxel, v Voxel) {
	for i := range s {
		s[i] = v
	}
}

type rangeError struct{ x, y, z int }

func (e rangeError) Error() string {
	return fmt.Sprintf("voxel: (%d, %d, %d) is outside the chunk; use Locate for world coordinates", e.x, e.y, e.z)
}
