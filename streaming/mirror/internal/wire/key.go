package wire

import (
	"encoding/binary"

	"github.com/chunkstream/chunkstream/streaming/lod"
)

const (
	maxKeySize = 1 + 3*binary.MaxVarintLen32
	// A near key has 5 bits for each axis: its step from the key before, plus nearBias.
	nearBits = 5
	nearBias = 1 << (nearBits - 1)
)

func axes(k *lod.Key) [3]*int32 { return [3]*int32{&k.Pos.X, &k.Pos.Y, &k.Pos.Z} }

// appendKey appends k, in two bytes if it is near the key before it.
func appendKey(dst []byte, before, k lod.Key) []byte {
	near, steps := k.Level == before.Level, uint16(0)
	for i, axis := range axes(&k) {
		step := uint32(*axis - *axes(&before)[i] + nearBias)
		near = near && step < 1<<nearBits
		steps |= uint16(step) << (1 + i*nearBits)
	}
	if near {
		return binary.LittleEndian.AppendUint16(dst, steps)
	}
	dst = append(dst, k.Level<<1|1)
	for _, axis := range axes(&k) {
		dst = binary.AppendVarint(dst, int64(*axis))
	}
	return dst
}

// cutKey reads the key that data starts with, and returns the rest.
func cutKey(data []byte, before lod.Key) (k lod.Key, rest []byte, err error) {
	if len(data) < 2 {
		return k, nil, Malformedf("a key is cut short")
	}
	if data[0]&1 == 0 {
		k = before
		steps := binary.LittleEndian.Uint16(data)
		for i, axis := range axes(&k) {
			*axis += int32(steps>>(1+i*nearBits))%(1<<nearBits) - nearBias
		}
		return k, data[2:], nil
	}
	k.Level, rest = data[0]>>1, data[1:]
	for _, axis := range axes(&k) {
		value, n := binary.Varint(rest)
		if n <= 0 || value != int64(int32(value)) {
			return k, nil, Malformedf("a key's coordinate is not an int32")
		}
		*axis, rest = int32(value), rest[n:]
	}
	return k, rest, nil
}
