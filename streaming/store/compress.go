//go:build unix || windows

package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// This does not compile if the page check would take the largest record for damage.
const _ = uint(boltpage.MaxValueSize - MaxRecordSize)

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
