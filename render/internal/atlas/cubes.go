package atlas

import "encoding/binary"

// spread has, for each byte, its bits with a gap after each.
var spread = func() (s [256]uint16) {
	for octants := range s {
		for bit := range 8 {
			s[octants] |= uint16(octants>>bit&1) << (2 * bit)
		}
	}
	return s
}()

// measureCubes gives their cubes to the empty chunks of one level in a grid of the
// table's Size. What lies beyond the grid counts as empty if open, and else as full.
//
// Each chunk has a byte with a bit for each octant, set while its cube of the
// current side is empty. Doubling the cubes along one axis is then two ANDs for
// all the octants of eight chunks at once.
func (t *Table) measureCubes(grid []uint32, level uint8, open bool) {
	t.scratch[0], t.scratch[1] = zeroed(t.scratch[0], len(grid)), zeroed(t.scratch[1], len(grid))
	clearNow, next := t.scratch[0], t.scratch[1]
	t.bare = t.bare[:0]
	for i, word := range grid {
		if word&kindBits == 0 {
			clearNow[i] = 0xff
			if word == uint32(level)<<LevelShift {
				t.bare = append(t.bare, int32(i))
			}
		}
	}
	for side := 1; side <= 4; side *= 2 {
		stride := 1
		for axis, ahead := range [3]uint8{0x55, 0x33, 0x0f} { // the octants that point along the axis
			run, step := stride*t.Size[axis], stride*min(side, t.Size[axis])
			copy(next, clearNow)
			for start := 0; start < len(next); start += run {
				from, to := clearNow[start:start+run], next[start:start+run]
				andEach(to[:run-step], from[step:], ^ahead)
				andEach(to[step:], from, ahead)
				for i := 0; i < step && !open; i++ {
					to[i] &= ahead
					to[run-1-i] &^= ahead
				}
			}
			clearNow, next, stride = next, clearNow, run
		}
		for _, i := range t.bare {
			grid[i] += uint32(spread[clearNow[i]]) << 16
		}
	}
}

// andEach clears in each byte of to the bits that are neither in the same byte of from nor in keep.
func andEach(to, from []uint8, keep uint8) {
	order, eight := binary.LittleEndian, uint64(keep)*0x0101010101010101
	for ; len(to) >= 8; to, from = to[8:], from[8:] {
		order.PutUint64(to, order.Uint64(to)&(order.Uint64(from)|eight))
	}
	for i := range to {
		to[i] &= from[i] | keep
	}
}
