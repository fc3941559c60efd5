package atlas

import (
	"unsafe"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// A cell's materials are packed in bricks of 4×4×4 voxels, and march.glsl unpacks them. They
// begin with a word for each brick. X changes fastest, among the bricks and in each:
//
//	low half                    high half
//	0                           the brick's one material
//	where its 64 bytes begin    where the list begins, of a word for each material, in which they are indexes
//	where its 64 halves begin   0: the halves are the materials, in a chunk with more than 256
//
// Those places count words from the cell's first.
const (
	brickSide   = 4
	brickVolume = brickSide * brickSide * brickSide
	chunkBricks = voxel.ChunkVolume / brickVolume
	maxListed   = 256
)

// brickPacker packs one chunk after another, in the same memory.
type brickPacker struct {
	// seen has the materials of the last chunk, each once.
	seen  []voxel.Voxel
	place [1 << 16]int32 // of each material in seen, plus 1
	mixed []uint16       // the bricks of several materials
	words [chunkBricks + voxel.ChunkVolume/2]uint32
}

// quads is a chunk as the rows of its bricks, each of four voxels.
type quads [voxel.ChunkVolume / brickSide][brickSide]voxel.Voxel

// quadAt returns the index in quads of one of a brick's 16 rows.
func quadAt(brick, row int) int {
	const strideY, strideZ = voxel.ChunkSize / brickSide, voxel.ChunkSize * voxel.ChunkSize / brickSide
	return (brick&7 + (brick>>3&7*brickSide+row&3)*strideY + (brick>>6*brickSide+row>>2)*strideZ) & (len(quads{}) - 1)
}

// pack returns words that are valid until the next call.
func (p *brickPacker) pack(voxels *[voxel.ChunkVolume]voxel.Voxel) []uint32 {
	for _, v := range p.seen {
		p.place[v] = 0
	}
	p.seen = p.seen[:0]
	rows := (*quads)(unsafe.Pointer(voxels))
	p.sortBricks(rows)
	list := p.packIndexes(rows)
	if len(p.seen) > maxListed {
		return p.words[:p.packHalves(rows)]
	}
	for i, v := range p.seen {
		p.words[list+i] = uint32(v)
	}
	return p.words[:list+len(p.seen)]
}

// indexOf returns a material's place in seen, and adds it if it is new.
func (p *brickPacker) indexOf(v voxel.Voxel) uint32 {
	if p.place[v] == 0 {
		p.seen = append(p.seen, v)
		p.place[v] = int32(len(p.seen))
	}
	return uint32(p.place[v] - 1)
}

// sortBricks gives their words to the bricks of one material, and lists the others.
func (p *brickPacker) sortBricks(rows *quads) {
	p.mixed = p.mixed[:0]
	for brick := range chunkBricks {
		first := quadAt(brick, 0)
		v := rows[first][0]
		plain, same := [brickSide]voxel.Voxel{v, v, v, v}, true
		for z := 0; z < brickSide && same; z++ {
			slab := rows[first+quadAt(0, brickSide*z):][:25]
			same = slab[0] == plain && slab[8] == plain && slab[16] == plain && slab[24] == plain
		}
		if same {
			p.indexOf(v)
			p.words[brick] = uint32(v) << 16
		} else {
			p.mixed = append(p.mixed, uint16(brick))
		}
	}
}

// packIndexes packs the mixed bricks as bytes, and returns where they end.
func (p *brickPacker) packIndexes(rows *quads) (list int) {
	const size = brickVolume / 4
	list = chunkBricks + size*len(p.mixed)
	for i, brick := range p.mixed {
		at := chunkBricks + size*i
		p.words[brick] = uint32(at | list<<16)
		for row := range size {
			q := &rows[quadAt(int(brick), row)]
			p.words[at+row] = p.indexOf(q[0]) | p.indexOf(q[1])<<8 | p.indexOf(q[2])<<16 | p.indexOf(q[3])<<24
		}
	}
	return list
}

// packHalves packs the mixed bricks as they are, and returns where they end.
func (p *brickPacker) packHalves(rows *quads) (end int) {
	end = chunkBricks
	for _, brick := range p.mixed {
		p.words[brick] = uint32(end)
		for row := range brickVolume / brickSide {
			q := &rows[quadAt(int(brick), row)]
			p.words[end], p.words[end+1] = uint32(q[0])|uint32(q[1])<<16, uint32(q[2])|uint32(q[3])<<16
			end += 2
		}
	}
	return end
}
