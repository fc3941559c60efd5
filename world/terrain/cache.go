package terrain

import (
	"sync/atomic"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// cacheSide² columns are remembered for each level.
const cacheSide = 48

// stack is what the chunks above one another share, at any level. It is read-only once made.
type stack interface {
	// span returns heights in voxels of the level. Below low there is only stone, and above high only air.
	span() (low, high int64)
	// draw returns the chunk that starts at height y0.
	draw(l *land, y0 int64) *voxel.Chunk
}

// stackCache remembers the stacks of one level. It is safe for concurrent use.
type stackCache [cacheSide * cacheSide]atomic.Pointer[cachedStack]

// cachedStack always knows its span, which answers for the uniform chunks. The
// stack itself is larger than the chunks that it draws, so it is let go once it
// has drawn them all.
type cachedStack struct {
	x, z      int32
	low, high int64
	stack     atomic.Pointer[stack]
	drawn     atomic.Int64
}

// chunk returns the chunk of the stack at (x, z) that starts at height y0. It calls build if it needs the stack.
func (c *stackCache) chunk(l *land, x, z int32, y0 int64, build func() stack) *voxel.Chunk {
	// Each stack of any square of cacheSide has a slot of its own.
	slot := &c[(x%cacheSide+cacheSide)%cacheSide+(z%cacheSide+cacheSide)%cacheSide*cacheSide]
	cached := slot.Load()
	if cached == nil || cached.x != x || cached.z != z {
		s := build()
		cached = &cachedStack{x: x, z: z}
		cached.low, cached.high = s.span()
		cached.stack.Store(&s)
		slot.Store(cached)
	}
	if chunk := uniformChunk(y0, cached.low, cached.high); chunk != nil {
		return chunk
	}
	s := cached.stack.Load()
	if s == nil {
		s = new(build())
		cached.stack.Store(s)
	}
	if chunks := cached.high>>sizeShift - cached.low>>sizeShift + 1; cached.drawn.Add(1)%chunks == 0 {
		cached.stack.Store(nil)
	}
	return (*s).draw(l, y0)
}

// uniformChunk returns the chunk that starts at height y0 if it lies outside a span, and otherwise nil.
func uniformChunk(y0, low, high int64) *voxel.Chunk {
	switch {
	case y0 > high:
		return voxel.Uniform(0)
	case y0+size <= low:
		return voxel.Uniform(Stone)
	}
	return nil
}
