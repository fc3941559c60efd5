//go:build unix || windows

package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	formatVersion = 1
	maxWorldID    = 4096
)

// header says whose edits a file holds. It is written once. A grid's bounds are
// left out: they do not change what a coordinate means, and worlds grow.
type header struct {
	chunkSize streaming.Vec3
	worldID   string
}

func newHeader(grid streaming.Grid, worldID string) (header, error) {
	size := grid.Center(streaming.Coord{}).Scale(2) // with the default filled in
	for _, v := range [...]float64{size.X, size.Y, size.Z} {
		if !(v >= 0 && v <= math.MaxFloat64) {
			return header{}, fmt.Errorf("%w: chunk size %v must be finite and not negative", streaming.ErrInvalid, grid.ChunkSize)
		}
	}
	if len(worldID) > maxWorldID {
		return header{}, fmt.Errorf("%w: the world's ID has %d bytes, and the limit is %d", streaming.ErrLimit, len(worldID), maxWorldID)
	}
	return header{size, worldID}, nil
}

// encode starts with the checksum and the version, as every later format must:
// that is how this release tells a newer file from a damaged one.
func (h header) encode() []byte {
	b := binary.BigEndian.AppendUint32(nil, formatVersion)
	for _, v := range [...]float64{h.chunkSize.X, h.chunkSize.Y, h.chunkSize.Z} {
		b = binary.BigEndian.AppendUint64(b, math.Float64bits(v))
	}
	return withChecksum(append(b, h.worldID...))
}

// match returns nil if a file with the stored header holds h's edits.
func (h header) match(stored []byte) error {
	const fixedSize = 4 + 3*8
	b, ok := checked(stored)
	if !ok || len(b) < 4 {
		return damaged("its header is unreadable")
	}
	version := binary.BigEndian.Uint32(b)
	if version > formatVersion {
		return fmt.Errorf("%w: it has format %d and this program reads up to %d; update the program", ErrNewerVersion, version, formatVersion)
	}
	if version == 0 || len(b) < fixedSize {
		return damaged("its header is incomplete")
	}
	if id := string(b[fixedSize:]); id != h.worldID {
		return fmt.Errorf("%w: it holds edits to %q, not %q; open that world, or choose another save file", ErrWrongWorld, id, h.worldID)
	}
	axis := func(i int) float64 { return math.Float64frombits(binary.BigEndian.Uint64(b[4+8*i:])) }
	if size := (streaming.Vec3{X: axis(0), Y: axis(1), Z: axis(2)}); size != h.chunkSize {
		return fmt.Errorf("%w: its chunk size is %v, not %v; use that grid, or choose another save file", ErrWrongWorld, size, h.chunkSize)
	}
	return nil
}

func withChecksum(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, crc32.Checksum(body, castagnoli)), body...)
}

// checked undoes withChecksum.
func checked(b []byte) (body []byte, ok bool) {
	if len(b) < 4 || binary.BigEndian.Uint32(b) != crc32.Checksum(b[4:], castagnoli) {
		return nil, false
	}
	return b[4:], true
}
