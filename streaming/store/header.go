//go:build unix || windows || js

package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/chunkstream/chunkstream/internal/worldid"
	"github.com/chunkstream/chunkstream/streaming"
)

const maxWorldID = 4096

// Header says whose edits a file holds. It is written once. A grid's bounds are
// left out: they do not change what a coordinate means, and worlds grow.
type Header struct {
	// Format is the version of the file's format.
	Format int
	// ChunkSize is that of the grid, with the default filled in.
	ChunkSize streaming.Vec3
	// WorldID is what was given to [Open] when the file was made, without a former ID.
	WorldID string
}

// Grid returns a grid without bounds, for which the file opens.
func (h Header) Grid() streaming.Grid { return streaming.Grid{ChunkSize: h.ChunkSize} }

func newHeader(grid streaming.Grid, worldID string) (Header, error) {
	size := grid.Center(streaming.Coord{}).Scale(2) // with the default filled in
	for _, v := range [...]float64{size.X, size.Y, size.Z} {
		if !(v >= 0 && v <= math.MaxFloat64) {
			return Header{}, fmt.Errorf("%w: chunk size %v must be finite and not negative", streaming.ErrInvalid, grid.ChunkSize)
		}
	}
	if len(worldID) > maxWorldID {
		return Header{}, fmt.Errorf("%w: the world's ID has %d bytes, and the limit is %d", streaming.ErrLimit, len(worldID), maxWorldID)
	}
	return Header{formatVersion, size, worldID}, nil
}

// current returns the header for a new file of h's world.
func (h Header) current() Header {
	h.WorldID = worldid.Current(h.WorldID)
	return h
}

// encode starts with the checksum and the version, as every later format must:
// that is how this release tells a newer file from a damaged one.
func (h Header) encode() []byte {
	b := binary.BigEndian.AppendUint32(nil, formatVersion)
	for _, v := range [...]float64{h.ChunkSize.X, h.ChunkSize.Y, h.ChunkSize.Z} {
		b = binary.BigEndian.AppendUint64(b, math.Float64bits(v))
	}
	return withChecksum(append(b, h.WorldID...))
}

func decodeHeader(stored []byte) (Header, error) {
	const fixedSize = 4 + 3*8
	b, ok := checked(stored)
	if !ok || len(b) < 4 {
		return Header{}, damaged("its header is unreadable")
	}
	version := binary.BigEndian.Uint32(b)
	if version > formatVersion {
		return Header{}, fmt.Errorf("%w: it has format %d and this program reads up to %d; update the program", ErrNewerVersion, version, formatVersion)
	}
	if version == 0 || len(b) < fixedSize {
		return Header{}, damaged("its header is incomplete")
	}
	axis := func(i int) float64 { return math.Float64frombits(binary.BigEndian.Uint64(b[4+8*i:])) }
	return Header{int(version), streaming.Vec3{X: axis(0), Y: axis(1), Z: axis(2)}, string(b[fixedSize:])}, nil
}

// match returns nil if a file with the stored header holds h's edits.
func (h Header) match(stored Header) error {
	if !worldid.Opens(h.WorldID, stored.WorldID) {
		return fmt.Errorf("%w: it holds edits to %q, not %q; open that world, or choose another save file", ErrWrongWorld, stored.WorldID, h.WorldID)
	}
	if stored.ChunkSize != h.ChunkSize {
		return fmt.Errorf("%w: its chunk size is %v, not %v; use that grid, or choose another save file", ErrWrongWorld, stored.ChunkSize, h.ChunkSize)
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
