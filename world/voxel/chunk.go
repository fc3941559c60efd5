package voxel

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// ChunkSize is the number of voxels along each edge of a chunk. It matches
	// the zero [streaming.Grid].
	ChunkSize = 1 << chunkShift
	// ChunkVolume is the number of voxels in a chunk.
	ChunkVolume = ChunkSize * ChunkSize * ChunkSize

	chunkShift = 5
	// The distances between neighbours in a chunk's array.
	strideY = ChunkSize
	strideZ = ChunkSize * ChunkSize
)

// Voxel is a material; 0 is empty. Its world gives it a colour.
type Voxel uint16

// Chunk is a cube of voxels. The zero Chunk is empty. Any number of goroutines
// may read a chunk that none is changing.
//
// A chunk is uniform, packed or dense. A uniform one holds one material and takes
// no room. A packed one takes what its content needs, which for land is a few
// KiB. A dense one holds an array of 64 KiB, as [Chunk.Voxels] and [FromVoxels] need.
type Chunk struct {
	mixed *mixed // nil while every voxel is fill
	fill  Voxel
}

// mixed holds the voxels of a chunk that is not uniform.
type mixed struct {
	// dense, once set, is the truth. It is atomic because Voxels, which sets it,
	// counts as reading. For the same reason Voxels must leave packed as it is.
	dense  atomic.Pointer[[ChunkVolume]Voxel]
	packed bricks
}

// scratch holds arrays for work on a whole chunk. Their content is arbitrary.
var scratch = sync.Pool{New: func() any { return new([ChunkVolume]Voxel) }}

// Uniform returns a chunk filled with v.
func Uniform(v Voxel) *Chunk { return &Chunk{fill: v} }

// Pack returns a packed chunk with a copy of the voxels, which are in [Index]
// order. It does not keep the array. If that holds one material the chunk is
// uniform, and a nil array gives an empty chunk.
func Pack(voxels *[ChunkVolume]Voxel) *Chunk {
	if v, ok := oneMaterial(voxels); ok {
		return Uniform(v)
	}
	m := new(mixed)
	m.pack(voxels, false)
	return &Chunk{mixed: m}
}

// FromVoxels returns a dense chunk that takes over the array, which is in [Index]
// order. If the array holds one material, the chunk is uniform and lets it go.
// A nil array gives an empty chunk. [Pack] needs far less memory.
func FromVoxels(voxels *[ChunkVolume]Voxel) *Chunk {
	if v, ok := oneMaterial(voxels); ok {
		return Uniform(v)
	}
	return denseChunk(voxels)
}

func denseChunk(voxels *[ChunkVolume]Voxel) *Chunk {
	m := new(mixed)
	m.dense.Store(voxels)
	return &Chunk{mixed: m}
}

func oneMaterial(voxels *[ChunkVolume]Voxel) (Voxel, bool) {
	if voxels == nil {
		return 0, true
	}
	// An array equals itself shifted by one only if it is constant.
	return voxels[0], *(*[ChunkVolume - 1]Voxel)(voxels[1:]) == *(*[ChunkVolume - 1]Voxel)(voxels[:])
}

// pack replaces the content of a chunk that is not dense. Noise that does not pack makes it dense.
func (m *mixed) pack(voxels *[ChunkVolume]Voxel, spare bool) {
	m.packed = packBricks(voxels, spare)
	if m.packed == nil {
		own := *voxels
		m.dense.Store(&own)
	}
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
	m := c.mixed
	if m == nil {
		return c.fill
	}
	if dense := m.dense.Load(); dense != nil {
		return dense[Index(x, y, z)]
	}
	return m.packed.at(x, y, z)
}

// Set changes the voxel at (x, y, z). It panics where [Chunk.At] does. A uniform
// chunk becomes packed, and a packed one stays so.
func (c *Chunk) Set(x, y, z int, v Voxel) {
	if c.At(x, y, z) == v {
		return
	}
	if m := c.mixed; m != nil {
		if dense := m.dense.Load(); dense != nil {
			dense[Index(x, y, z)] = v
			return
		}
		if m.packed.set(x, y, z, v) {
			return
		}
	}
	c.rewrite(true, func(voxels *[ChunkVolume]Voxel) { voxels[Index(x, y, z)] = v })
}

// rewrite lets change work on all the voxels as an array. A dense chunk stays
// dense, and any other is packed afterwards, with room for edits if spare is set.
func (c *Chunk) rewrite(spare bool, change func(*[ChunkVolume]Voxel)) {
	c.read(func(voxels *[ChunkVolume]Voxel) {
		change(voxels)
		if c.mixed == nil {
			*c = Chunk{mixed: new(mixed)}
		}
		if c.dense() == nil {
			c.mixed.pack(voxels, spare)
		}
	})
}

// read lends use the voxels as an array, without making the chunk dense.
func (c *Chunk) read(use func(*[ChunkVolume]Voxel)) {
	voxels := c.dense()
	if voxels == nil {
		voxels = scratch.Get().(*[ChunkVolume]Voxel)
		defer scratch.Put(voxels)
		c.CopyTo(voxels)
	}
	use(voxels)
}

// dense returns the chunk's array, or nil if it has none.
func (c *Chunk) dense() *[ChunkVolume]Voxel {
	if c.mixed == nil {
		return nil
	}
	return c.mixed.dense.Load()
}

// Uniform reports whether the chunk is uniform, and if so its one material. A
// packed or dense chunk is not, even if later edits make all its voxels equal.
func (c *Chunk) Uniform() (Voxel, bool) { return c.fill, c.mixed == nil }

// CopyTo writes all the voxels to dst in [Index] order. It is the quick way to
// read a whole chunk, and leaves a packed one packed.
func (c *Chunk) CopyTo(dst *[ChunkVolume]Voxel) {
	switch dense := c.dense(); {
	case dense != nil:
		*dst = *dense
	case c.mixed != nil:
		c.mixed.packed.unpack(dst)
	default:
		fill(dst[:ChunkSize], c.fill)
		for done := ChunkSize; done < ChunkVolume; done *= 2 {
			copy(dst[done:], dst[:done])
		}
	}
}

// Voxels returns the chunk's own [ChunkVolume] voxels in [Index] order, or nil if
// the chunk is uniform. The slice agrees with At and Set from then on, so a packed
// chunk becomes dense for good. To read one, prefer [Chunk.CopyTo].
func (c *Chunk) Voxels() []Voxel {
	m := c.mixed
	if m == nil {
		return nil
	}
	if m.dense.Load() == nil {
		voxels := new([ChunkVolume]Voxel)
		m.packed.unpack(voxels)
		m.dense.CompareAndSwap(nil, voxels) // of several readers, the first wins
	}
	return m.dense.Load()[:]
}

// Clone returns a copy that shares nothing with c.
func (c *Chunk) Clone() *Chunk {
	switch dense := c.dense(); {
	case dense != nil:
		voxels := *dense
		return denseChunk(&voxels)
	case c.mixed != nil:
		return &Chunk{mixed: &mixed{packed: c.mixed.packed.clone()}}
	}
	return Uniform(c.fill)
}

// Cost is a cost function for a streamer's budget. A uniform chunk needs no
// upload and is free; any other costs 1.
func Cost(c *Chunk) float64 {
	if c == nil || c.mixed == nil {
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
