//go:build unix || windows || js

package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/chunkstream/chunkstream/streaming"
)

// MaxRecordSize is the most bytes that a save file or an IndexedDB takes for one chunk, before compression.
const MaxRecordSize = 64 << 20

const (
	maxLayerName = 255
	coordSize    = 12
)

func checkLayerName(name string) error {
	if len(name) > maxLayerName {
		return fmt.Errorf("%w: a layer's name has %d bytes, and the limit is %d", streaming.ErrLimit, len(name), maxLayerName)
	}
	return nil
}

func checkRecordSize(data []byte) error {
	if len(data) > MaxRecordSize {
		return fmt.Errorf("%w: it has %d bytes, and the most is %d", streaming.ErrLimit, len(data), MaxRecordSize)
	}
	return nil
}

// chunkName names a chunk in a message.
func chunkName(layer string, c streaming.Coord) string {
	if layer == "" {
		return fmt.Sprintf("chunk %v", c)
	}
	return fmt.Sprintf("chunk %v of layer %q", c, layer)
}

// recordKey is the layer's name and then the coordinate, which sorts as it counts.
func recordKey(layer string, c streaming.Coord) []byte {
	key := append(make([]byte, 0, len(layer)+coordSize), layer...)
	for _, v := range [...]int32{c.X, c.Y, c.Z} {
		key = binary.BigEndian.AppendUint32(key, uint32(v)^1<<31)
	}
	return key
}

// splitKey undoes recordKey. The key must be long enough to hold a coordinate.
func splitKey(key []byte) (layer []byte, c streaming.Coord) {
	at := len(key) - coordSize
	axis := func(i int) int32 { return int32(binary.BigEndian.Uint32(key[at+4*i:]) ^ 1<<31) }
	return key[:at], streaming.Coord{X: axis(0), Y: axis(1), Z: axis(2)}
}

// record is a chunk as it is stored. These are the offsets of its fields.
type record []byte

const (
	atChecksum = 0  // uint32, over the key and everything after this field
	atSave     = 4  // uint64, the number of the save that wrote it
	atSize     = 12 // uint32, before compression
	atMethod   = 16 // methodRaw or methodZstd
	atPayload  = 17
)

const (
	methodRaw = iota
	methodZstd
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seal binds the record to its key, so that it is not valid under any other.
func (r record) seal(key []byte, save uint64) {
	binary.BigEndian.PutUint64(r[atSave:], save)
	binary.BigEndian.PutUint32(r[atChecksum:], r.checksum(key))
}

func (r record) checksum(key []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, r[atSave:])
}

func (r record) size() uint32 { return binary.BigEndian.Uint32(r[atSize:]) }

// check finds damage without allocating.
func (r record) check(key []byte) error {
	switch {
	case len(r) < atPayload:
		return fmt.Errorf("it has only %d bytes", len(r))
	case r.size() > MaxRecordSize:
		return fmt.Errorf("it claims %d bytes, and the limit is %d", r.size(), MaxRecordSize)
	case r.checksum(key) != binary.BigEndian.Uint32(r[atChecksum:]):
		return errors.New("its checksum is wrong")
	case r[atMethod] > methodZstd:
		return fmt.Errorf("its compression method %d is unknown", r[atMethod])
	}
	return nil
}
