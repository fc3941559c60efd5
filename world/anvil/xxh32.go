package anvil

import (
	"encoding/binary"
	"math/bits"
)

// xxh32 is the XXH32 hash, which LZ4 blocks carry. The LZ4 library does not export its own.
func xxh32(data []byte, seed uint32) uint32 {
	const p1, p2, p3, p4, p5 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	size, sum := uint32(len(data)), seed+p5
	if len(data) >= 16 {
		lanes := [4]uint32{seed + p1 + p2, seed + p2, seed, seed - p1}
		for ; len(data) >= 16; data = data[16:] {
			for i, lane := range lanes {
				lanes[i] = bits.RotateLeft32(lane+binary.LittleEndian.Uint32(data[4*i:])*p2, 13) * p1
			}
		}
		sum = bits.RotateLeft32(lanes[0], 1) + bits.RotateLeft32(lanes[1], 7) + bits.RotateLeft32(lanes[2], 12) + bits.RotateLeft32(lanes[3], 18)
	}
	for sum += size; len(data) >= 4; data = data[4:] {
		sum = bits.RotateLeft32(sum+binary.LittleEndian.Uint32(data)*p3, 17) * p4
	}
	for _, b := range data {
		sum = bits.RotateLeft32(sum+uint32(b)*p5, 11) * p1
	}
	sum = (sum ^ sum>>15) * p2
	sum = (sum ^ sum>>13) * p3
	return sum ^ sum>>16
}
