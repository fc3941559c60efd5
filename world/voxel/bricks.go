package voxel

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

const (
	brickSide   = 4
	brickVolume = brickSide * brickSide * brickSide
	bricksAlong = ChunkSize / brickSide
	brickCount  = bricksAlong * bricksAlong * bricksAlong

	tableSize  = 2 * brickCount
	headerSize = 2
	// maxBrickSize is that of 64 materials, whose indexes take 6 bits.
	maxBrickSize = headerSize + 6*brickVolume/8 + 2*brickVolume
	// slack is capacity that is always spare, so that whole words can be read at the end.
	slack = 8
	// denseSize is that of an array. Voxels that would pack no smaller stay in one.
	denseSize = 2 * ChunkVolume
)

var le = binary.LittleEndian

// bricks is a chunk cut into cubes of 4³ voxels. It starts with a table that
// gives each brick's offset, halved, in 16 bits. At that offset are:
//
//	width    1 byte, the bits of an index; 0 if the brick has one material
//	count    1 byte, the number of materials
//	indexes  64 × width bits, X fastest and Z slowest
//	palette  count × 2 bytes
//
// Only bricks of one material are shared, so any other can be changed in place.
type bricks []byte

// locateBrick returns the table's entry for a voxel, and the voxel's place in its brick.
func locateBrick(x, y, z int) (entry, place uint) {
	return 2 * uint(x>>2|y>>2<<3|z>>2<<6), uint(x&3 | y&3<<2 | z&3<<4)
}

func (b bricks) clone() bricks { return append(make(bricks, 0, len(b)+slack), b...) }

// brick returns the bytes from the start of a brick on.
func (b bricks) brick(entry uint) []byte { return b[2*uint(le.Uint16(b[entry:])):] }

func (b bricks) at(x, y, z int) Voxel {
	entry, place := locateBrick(x, y, z)
	brick := b.brick(entry)
	width := uint(brick[0]) & 7
	if width == 0 {
		return Voxel(le.Uint16(brick[headerSize:]))
	}
	bit := place * width
	index := uint(le.Uint16(brick[headerSize+bit/8:])) >> (bit % 8) & (1<<width - 1)
	return Voxel(le.Uint16(brick[headerSize+8*width+2*index:]))
}

// set changes a voxel. It changes nothing and returns false if that needs more
// room than the slice has.
func (b *bricks) set(x, y, z int, v Voxel) bool {
	entry, place := locateBrick(x, y, z)
	brick := b.brick(entry)
	width := uint(brick[0])
	for index := range uint(brick[1]) {
		if Voxel(le.Uint16(brick[headerSize+8*width+2*index:])) == v {
			bit := place * width
			word := brick[headerSize+bit/8:]
			le.PutUint16(word, le.Uint16(word)&^((1<<width-1)<<(bit%8))|uint16(index<<(bit%8)))
			return true
		}
	}
	if cap(*b)-len(*b) < maxBrickSize+slack {
		return false
	}
	// The brick is written anew at the end. Its old bytes go when the chunk is next packed.
	var voxels [brickVolume]Voxel
	for i := range voxels {
		voxels[i] = b.at(x&^3+i&3, y&^3+i>>2&3, z&^3+i>>4)
	}
	voxels[place] = v
	le.PutUint16((*b)[entry:], uint16(len(*b)/2))
	*b = appendBrick(*b, &voxels, new(paletteHints))
	return true
}

// brickCorner returns the Index of the first voxel of the table's nth brick.
func brickCorner(n int) int {
	return brickSide * Index(n%bricksAlong, n/bricksAlong%bricksAlong, n/(bricksAlong*bricksAlong))
}

type brickRow = [brickSide]Voxel

func (b bricks) unpack(dst *[ChunkVolume]Voxel) {
	for n := 0; n < brickCount; n++ {
		brick, corner := b.brick(uint(2*n)), dst[brickCorner(n):]
		// Air and rock come in whole lines of bricks, which are quicker to write together.
		if n%bricksAlong == 0 && *(*[2*bricksAlong - 2]byte)(b[2*n:]) == *(*[2*bricksAlong - 2]byte)(b[2*n+2:]) {
			var line [ChunkSize]Voxel
			fill(line[:], Voxel(le.Uint16(brick[headerSize:])))
			for row := range brickSide * brickSide {
				*(*[ChunkSize]Voxel)(corner[Index(0, row&3, row>>2):]) = line
			}
			n += bricksAlong - 1
			continue
		}
		unpackBrick(brick, (*brickSpan)(corner))
	}
}

// brickSpan is the part of a chunk's array from a brick's first voxel to its last.
type brickSpan = [(brickSide-1)*(strideZ+strideY) + brickSide]Voxel

// layerSpan is the same for one layer of a brick.
type layerSpan = [(brickSide-1)*strideY + brickSide]Voxel

func unpackBrick(brick []byte, dst *brickSpan) {
	width := uint(brick[0]) & 7
	if width == 0 {
		v := Voxel(le.Uint16(brick[headerSize:]))
		same := brickRow{v, v, v, v}
		for z := range brickSide {
			layer := (*layerSpan)(dst[z*strideZ:])
			*(*brickRow)(layer[:]), *(*brickRow)(layer[strideY:]) = same, same
			*(*brickRow)(layer[2*strideY:]), *(*brickRow)(layer[3*strideY:]) = same, same
		}
		return
	}
	var palette [brickVolume]Voxel
	materials := brick[headerSize+8*width:][:2*int(brick[1])]
	for i := 0; i < len(materials)-1; i += 2 {
		palette[i/2%brickVolume] = Voxel(le.Uint16(materials[i:]))
	}
	mask := uint64(1<<width-1) % brickVolume
	for pair := range uint(brickVolume / 8) {
		// The eight indexes of two rows take width bytes. The word may reach into the slice's slack.
		eight := le.Uint64(brick[headerSize+pair*width:][:8])
		rows := (*[strideY + brickSide]Voxel)(dst[pair%2*2*strideY+pair/2*strideZ:])
		next := func() Voxel {
			v := palette[eight&mask]
			eight >>= width
			return v
		}
		rows[0], rows[1], rows[2], rows[3] = next(), next(), next(), next()
		rows[strideY], rows[strideY+1], rows[strideY+2], rows[strideY+3] = next(), next(), next(), next()
	}
}

var packBuffers = sync.Pool{New: func() any { return new([denseSize + maxBrickSize]byte) }}

// packBricks returns nil if the voxels would take as much room as an array. With
// spare, the slice has room for a number of edits in proportion to its size.
func packBricks(voxels *[ChunkVolume]Voxel, spare bool) bricks {
	buffer := packBuffers.Get().(*[denseSize + maxBrickSize]byte)
	defer packBuffers.Put(buffer)
	out := buffer[:tableSize]
	var hints paletteHints
	// shared remembers recent bricks of one material, by its low bits.
	var shared [32]struct {
		material Voxel
		offset   uint16
	}
	for n := range brickCount {
		corner, offset := voxels[brickCorner(n):], uint16(len(out)/2)
		if v := corner[0]; !brickIsAll(corner, v) {
			var brick [brickVolume]Voxel
			for row := range brickSide * brickSide {
				*(*brickRow)(brick[row*brickSide:]) = brickRow(corner[Index(0, row&3, row>>2):])
			}
			out = appendBrick(out, &brick, &hints)
		} else if s := &shared[int(v)%len(shared)]; s.offset != 0 && s.material == v {
			offset = s.offset
		} else {
			s.material, s.offset = v, offset
			out = le.AppendUint16(append(out, 0, 1), uint16(v))
		}
		if len(out) >= denseSize {
			return nil
		}
		le.PutUint16(out[2*n:], offset)
	}
	room := len(out) + slack
	if spare {
		room += room/4 + 2*maxBrickSize
	}
	return append(make(bricks, 0, room), out...)
}

// brickIsAll reports whether the brick that starts a part of a chunk's array holds only v.
func brickIsAll(corner []Voxel, v Voxel) bool {
	same := uint64(v) * 0x0001_0001_0001_0001
	for z := range brickSide {
		layer := (*layerSpan)(corner[z*strideZ:])
		differs := func(i int) uint64 { return same ^ fourAt(layer[i:]) }
		if differs(0)|differs(strideY)|differs(2*strideY)|differs(3*strideY) != 0 {
			return false
		}
	}
	return true
}

// fourAt returns the first four voxels as one word, which compiles to one load.
func fourAt(s []Voxel) uint64 {
	_ = s[3]
	return uint64(s[0]) | uint64(s[1])<<16 | uint64(s[2])<<32 | uint64(s[3])<<48
}

// paletteHints guesses a material's place in a palette from its low byte. A guess
// is checked, so the hints need no clearing between bricks.
type paletteHints [256]uint8

func appendBrick(out []byte, voxels *[brickVolume]Voxel, hints *paletteHints) []byte {
	var palette [brickVolume]Voxel
	var indexes [brickVolume]uint8
	var count uint8
	for i := 0; i < brickVolume; i += brickSide {
		if i > 0 && fourAt(voxels[i:]) == fourAt(voxels[i-brickSide:]) {
			le.PutUint32(indexes[i:], le.Uint32(indexes[i-brickSide:]))
			continue
		}
		for j, v := range (*brickRow)(voxels[i:]) {
			index := hints[uint8(v)]
			if index >= count || palette[index%brickVolume] != v {
				index = 0
				for index < count && palette[index] != v {
					index++
				}
				palette[index], hints[uint8(v)], count = v, index, max(count, index+1)
			}
			indexes[(i+j)%brickVolume] = index
		}
	}
	width := bits.Len8(count - 1)
	out = append(out, uint8(width), count)
	for i := 0; i < brickVolume; i += 8 {
		// Eight indexes of a byte each close ranks in pairs, then fours, then all.
		eight := le.Uint64(indexes[i:])
		eight = eight&0x00ff_00ff_00ff_00ff | eight&0xff00_ff00_ff00_ff00>>(8-width)
		eight = eight&0x0000_ffff_0000_ffff | eight&0xffff_0000_ffff_0000>>(16-2*width)
		eight = eight&0x0000_0000_ffff_ffff | eight&0xffff_ffff_0000_0000>>(32-4*width)
		out = le.AppendUint64(out, eight)[:len(out)+width]
	}
	for _, v := range palette[:count] {
		out = le.AppendUint16(out, uint16(v))
	}
	return out
}
