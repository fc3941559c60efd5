//go:build unix || windows

package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// MaxRecordSize is the most bytes that a [DB] saves for one chunk, before compression.
const MaxRecordSize = 64 << 20

// This does not compile if the page check would take the largest record for damage.
const _ = uint(boltpage.MaxValueSize - MaxRecordSize)

const (
	maxLayerName = 255
	coordSize    = 12
)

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

// record is a chunk as it lies in the file. These are the offsets of its fields.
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

// Whole-buffer calls on these start no goroutine, so they need no Close.
var (
	compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
	})
	decompressor = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxRecordSize), zstd.WithDecodeAllCapLimit(true))
	})
)

// pack compresses data into a record that has yet to be sealed.
func pack(enc *zstd.Encoder, data []byte) record {
	r := enc.EncodeAll(data, make([]byte, atPayload, atPayload+min(len(data), 4096)))
	r[atMethod] = methodZstd
	if len(r)-atPayload >= len(data) {
		r = append(r[:atPayload], data...)
		r[atMethod] = methodRaw
	}
	binary.BigEndian.PutUint32(r[atSize:], uint32(len(data)))
	return r
}

// seal binds the record to its key, so that it is not valid under any other.
func (r record) seal(key []byte, save uint64) {
	binary.BigEndian.PutUint64(r[atSave:], save)
	binary.BigEndian.PutUint32(r[atChecksum:], r.checksum(key))
}

func (r record) checksum(key []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, r[atSave:])
}

func (r record) save() uint64 { return binary.BigEndian.Uint64(r[atSave:]) }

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

// unpack returns the data, which shares no memory with the record.
func (r record) unpack(dec *zstd.Decoder, key []byte) (data []byte, err error) {
	if err := r.check(key); err != nil {
		return nil, err
	}
	if r[atMethod] == methodRaw {
		data = bytes.Clone(r[atPayload:])
	} else if data, err = dec.DecodeAll(r[atPayload:], make([]byte, 0, r.size())); err != nil {
		// The capacity bounds the output, whatever size the frame claims.
		return nil, fmt.Errorf("it does not decompress: %w", err)
	}
	if len(data) != int(r.size()) {
		return nil, fmt.Errorf("it holds %d bytes and claims %d", len(data), r.size())
	}
	return data, nil
}
