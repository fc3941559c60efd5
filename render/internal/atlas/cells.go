package atlas

import (
	"slices"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// The heap of materials begins with a [Look] for every material. A cell's bricks begin at a multiple of brickAlign.
const (
	lookWords  = len(Look{}) << 16
	brickAlign = 16
)

// Look is how a material is drawn, in the renderer's own terms. The zero Look is that of material 0.
type Look [2]uint32

// content is what was made of a cell's chunk.
type content struct {
	bricks span
	blocks [Rays]keptBlocks
	owned  [Rays]span // the blocks that no other ray or cell has made
	top    uint8      // the height of what shows
	ground groundTiles
}

// builder turns chunks into words in the heaps.
type builder struct {
	blocks, materials Heap
	kinds             kinds

	// The rest is room to work in.
	voxels [voxel.ChunkVolume]voxel.Voxel
	packer brickPacker
	rows   Rows
	whole  Blocks
}

func newBuilder(describe func(voxel.Voxel) (Kind, Look)) *builder {
	b := &builder{
		blocks:    newHeap(2*pairWords, pairWords<<(32-PairShift)),
		materials: newHeap(lookWords, brickAlign<<(32-PlaceShift)),
	}
	b.blocks.write(0, slices.Repeat([]uint32{EmptyWord}, pairWords))
	b.blocks.write(pairWords, slices.Repeat([]uint32{SolidWord}, pairWords))
	b.kinds.ask = func(v voxel.Voxel) Kind {
		kind, look := describe(v)
		b.materials.write(len(look)*int(v), look[:])
		return kind
	}
	b.kinds.forget()
	return b
}

// build reads a chunk without making it dense. Rays that are stopped by the same voxels share
// their blocks, so only a chunk with glass, small shapes or the surface of a liquid has several sets.
func (b *builder) build(chunk *voxel.Chunk) (c content) {
	chunk.CopyTo(&b.voxels)
	c.bricks = b.materials.put(b.packer.pack(&b.voxels))
	var present Kind
	for _, v := range b.packer.seen {
		present |= b.kinds.of(v)
	}
	var stopping [Rays]Kind
	for ray := range Rays {
		stopping[ray] = present & stops[ray]
		if twin := slices.Index(stopping[:ray], stopping[ray]); twin >= 0 {
			c.blocks[ray] = c.blocks[twin]
			continue
		}
		top := b.buildBlocks(&c, ray, present)
		if ray == Sight {
			c.top = uint8(top)
		}
		if stopping[ray] == Opaque {
			c.ground.measure(&b.rows)
		}
	}
	return c
}

// buildBlocks makes the blocks for a ray, and returns the height of what stops it. It leaves those voxels in b.rows.
func (b *builder) buildBlocks(c *content, ray Ray, present Kind) (top int) {
	switch present & stops[ray] {
	case 0:
		c.blocks[ray] = emptyBlocks
		return 0
	case present:
		c.blocks[ray] = solidBlocks
		b.rows.markAll()
		return voxel.ChunkSize
	}
	b.rows.mark(b.voxels[:], &b.kinds, present, stops[ray])
	top = b.whole.Build(&b.rows)
	first, pairs := b.whole.crop()
	c.owned[ray] = b.blocks.put(b.whole[first*pairWords:][:pairs*pairWords])
	c.blocks[ray] = keep(first, pairs, c.owned[ray])
	return top
}

func (b *builder) clear(c *content) {
	b.materials.giveBack(c.bricks)
	for _, s := range c.owned {
		b.blocks.giveBack(s)
	}
	*c = content{}
}
