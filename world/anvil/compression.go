package anvil

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/pierrec/lz4/v4"
)

// The compression schemes of a column's record.
const (
	schemeGzip   = 1
	schemeZlib   = 2
	schemeNone   = 3
	schemeLZ4    = 4
	schemeCustom = 127
)

// maxDocumentSize bounds one NBT document, packed or unpacked.
const maxDocumentSize = 64 << 20

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxDocumentSize>>20)

// inflater keeps the buffers of one decompression for the next.
type inflater struct {
	zlib io.ReadCloser
	out  bytes.Buffer
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

// readDocument unpacks NBT data and hands it to read, which must not keep it.
func readDocument(scheme byte, packed []byte, m *meter, read func([]byte) error) error {
	f := inflaters.Get().(*inflater)
	defer func() {
		if f.out.Cap() <= 1<<20 {
			inflaters.Put(f)
		}
	}()
	data, err := f.unpack(scheme, packed)
	if m.add(len(packed) + f.out.Len()); err != nil {
		return err
	}
	return read(data)
}

func (f *inflater) unpack(scheme byte, packed []byte) ([]byte, error) {
	f.out.Reset()
	var r io.Reader
	var err error
	switch scheme {
	case schemeNone:
		return packed, nil
	case schemeLZ4:
		return f.unpackLZ4(packed)
	case schemeGzip:
		var z *gzip.Reader
		if z, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			z.Multistream(false)
			r = z
		}
	case schemeZlib:
		r, err = f.openZlib(bytes.NewReader(packed))
	case schemeCustom:
		return nil, fmt.Errorf("it uses a mod's own compression, so save the world with deflate or LZ4; %w", errUnsupported)
	default:
		return nil, fmt.Errorf("it has the unknown compression type %d", scheme)
	}
	if err == nil {
		_, err = f.out.ReadFrom(io.LimitReader(r, maxDocumentSize+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("its compressed data is damaged: %w", err)
	case f.out.Len() > maxDocumentSize:
		return nil, errTooLarge
	}
	return f.out.Bytes(), nil
}

func (f *inflater) openZlib(packed io.Reader) (io.Reader, error) {
	if f.zlib != nil {
		return f.zlib, f.zlib.(zlib.Resetter).Reset(packed, nil)
	}
	z, err := zlib.NewReader(packed)
	if err == nil {
		f.zlib = z
	}
	return z, err
}

// The game uses the block stream of lz4-java, not the standard LZ4 frame.
const (
	lz4Magic      = "LZ4Block"
	lz4HeaderSize = len(lz4Magic) + 1 + 3*4 // method, packed size, size, checksum
	lz4Stored     = 0x10
	lz4Packed     = 0x20
	lz4Seed       = 0x9747b28c
	lz4SumMask    = 1<<28 - 1
	lz4BestRatio  = 255
)

func (f *inflater) unpackLZ4(packed []byte) ([]byte, error) {
	damaged := func(what string) ([]byte, error) { return nil, errors.New("its LZ4 data is damaged: " + what) }
	for len(packed) > spareBytes {
		if len(packed) < lz4HeaderSize || !bytes.HasPrefix(packed, []byte(lz4Magic)) {
			return damaged("a block has no header")
		}
		h, le := packed[len(lz4Magic):], binary.LittleEndian
		method, packedSize, size, sum := h[0]&0xf0, int64(le.Uint32(h[1:])), int64(le.Uint32(h[5:])), le.Uint32(h[9:])
		packed = packed[lz4HeaderSize:]
		switch {
		case size == 0:
			return f.out.Bytes(), nil
		case packedSize > int64(len(packed)) || size > packedSize*lz4BestRatio:
			return damaged("a block is cut short")
		case int64(f.out.Len())+size > maxDocumentSize:
			return nil, errTooLarge
		}
		block := packed[:packedSize]
		packed = packed[packedSize:]
		if method == lz4Packed {
			f.out.Grow(int(size))
			room := f.out.AvailableBuffer()[:size]
			n, err := lz4.UncompressBlock(block, room)
			if err != nil {
				return damaged("a block does not unpack")
			}
			block = room[:n]
		} else if method != lz4Stored {
			return damaged("a block has an unknown method")
		}
		// A checksum of 0 was left out by the writer.
		if int64(len(block)) != size || sum != 0 && (sum^xxh32(block, lz4Seed))&lz4SumMask != 0 {
			return damaged("a block fails its checksum")
		}
		f.out.Write(block)
	}
	return f.out.Bytes(), nil
}
