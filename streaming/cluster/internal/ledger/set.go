package ledger

import (
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming"
)

// set holds chunks as one bit each, in cells of 4×4×4.
type set map[streaming.Coord]uint64

func locate(c streaming.Coord) (cell streaming.Coord, bit uint64) {
	return streaming.Coord{X: c.X >> 2, Y: c.Y >> 2, Z: c.Z >> 2}, 1 << (c.X&3 | c.Y&3<<2 | c.Z&3<<4)
}

func (s set) add(c streaming.Coord) {
	cell, bit := locate(c)
	s[cell] |= bit
}

func (s set) has(c streaming.Coord) bool {
	cell, bit := locate(c)
	return s[cell]&bit != 0
}

func (s set) remove(c streaming.Coord) {
	cell, bit := locate(c)
	if s[cell] &^= bit; s[cell] == 0 {
		delete(s, cell)
	}
}

// drain removes and yields chunks until yield returns false.
func (s set) drain(yield func(streaming.Coord) bool) {
	for cell, mask := range s {
		for ; mask != 0; mask &= mask - 1 {
			i := int32(bits.TrailingZeros64(mask))
			c := streaming.Coord{X: cell.X<<2 | i&3, Y: cell.Y<<2 | i>>2&3, Z: cell.Z<<2 | i>>4}
			if s.remove(c); !yield(c) {
				return
			}
		}
	}
}
