//go:build !js

package tilefile

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

const magic = "chunklod"

// The constructors fail only for bad options. The file has checksums of its own.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(rawSize))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(rawSize))
		return d
	})
)

func compress(raw []byte) []byte { return encoder().EncodeAll(raw, nil) }

// expand unpacks a record of at most rawSize bytes, into the buffer if that is large enough.
func expand(record, buffer []byte) ([]byte, error) { return decoder().DecodeAll(record, buffer[:0]) }
