package wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

const (
	digestSize = 16
	checkSize  = 8
	// leastToCompress is about the size of the smallest zstd frame.
	leastToCompress = 24
	zstdWindow      = 1 << 20
)

// Digest names a chunk's encoded bytes, or a group of chunks.
type Digest [digestSize]byte

// Check is the start of a digest. It shows that a chunk was rebuilt rightly.
type Check [checkSize]byte

// DigestOf returns the digest of some bytes. That of a group is the digest of its chunks' digests.
func DigestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(sum[:])
}

// Check returns the digest's check.
func (d Digest) Check() Check { return Check(d[:]) }

// Content is a chunk's encoded bytes, as they travel and as they are kept. It never changes.
type Content struct {
	// Size is the number of encoded bytes.
	Size int
	// Body is those bytes, or if it is shorter, a zstd frame of them.
	Body []byte
}

// Plain returns content that is not compressed.
func Plain(encoded []byte) Content { return Content{len(encoded), encoded} }

// Append appends the size and the body.
func (c Content) Append(dst []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(c.Size)), c.Body...)
}

// ParseContent reads what [Content.Append] wrote. The result refers to data.
func ParseContent(data []byte) (Content, error) {
	size, n := binary.Uvarint(data)
	switch {
	case n <= 0:
		return Content{}, Malformedf("a chunk has no size")
	case size > MaxChunk:
		return Content{}, Malformedf("a chunk of %d bytes is above the limit of %d", size, MaxChunk)
	case len(data)-n > int(size):
		return Content{}, Malformedf("a chunk is longer than its size of %d bytes", size)
	}
	return Content{int(size), data[n:]}, nil
}

// Compressor makes content. It is safe for concurrent use.
type Compressor struct{ zstd *zstd.Encoder }

// NewCompressor returns a compressor that serves so many goroutines at once.
func NewCompressor(goroutines int) (Compressor, error) {
	encoder, err := zstd.NewWriter(nil,
		zstd.WithEncoderConcurrency(goroutines), zstd.WithWindowSize(zstdWindow), zstd.WithLowerEncoderMem(true))
	return Compressor{encoder}, err
}

// Compress returns the shorter form of some encoded bytes, which it may keep.
func (c Compressor) Compress(encoded []byte) Content {
	if len(encoded) >= leastToCompress {
		if frame := c.zstd.EncodeAll(encoded, nil); len(frame) < len(encoded) {
			// The frame's buffer is as large as its input, and content is kept for long.
			return Content{len(encoded), bytes.Clone(frame)}
		}
	}
	return Plain(encoded)
}

// Expander turns content back into encoded bytes. It is safe for concurrent use, and needs no closing.
type Expander struct{ zstd *zstd.Decoder }

// NewExpander returns an expander.
func NewExpander() (Expander, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxChunk), zstd.WithDecodeAllCapLimit(true))
	return Expander{decoder}, err
}

// Expand returns the encoded bytes, which are the caller's. It stops where they pass the stated size.
func (e Expander) Expand(c Content) ([]byte, error) {
	if len(c.Body) == c.Size {
		return bytes.Clone(c.Body), nil
	}
	encoded, err := e.zstd.DecodeAll(c.Body, make([]byte, 0, c.Size))
	if err == nil && len(encoded) != c.Size {
		err = fmt.Errorf("it gives %d", len(encoded))
	}
	if err != nil {
		return nil, Malformedf("a chunk does not decompress to its size of %d bytes: %v", c.Size, err)
	}
	return encoded, nil
}
