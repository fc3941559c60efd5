// Package wire reads and writes the mirror's protocol, which docs/protocol.md describes.
// It does no waiting of its own, and checks every size before it allocates.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// ErrMalformed means that the other end broke the protocol.
var ErrMalformed = errors.New("malformed data")

// Malformedf returns an error that wraps [ErrMalformed].
func Malformedf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Kind is the first byte of a frame or of a record.
type Kind byte

// The frames of a connection.
const (
	KeepAlive Kind = iota + 1
	Goodbye
	Message
	Welcome
	Piece
	Taken
	Answer
	Received
)

// The records, which lie in the pieces and have the same layout as frames.
const (
	Offer Kind = iota + 16
	Chunk
	Difference
	Copy
	Left
	Broken
)

// The limits of the protocol. Sizes are in bytes.
const (
	MaxChunk         = 16 << 20 // encoded, and not compressed
	MaxServerMessage = 1 << 20
	MaxClientMessage = 64 << 10
	MaxPiece         = 16 << 10
	MaxPiecesAhead   = 256 // sent, and not yet reported as taken
	MaxGroup         = 64  // keys in one record
	MaxWorldID       = 1024
	MaxReason        = 256
)

// Limits gives the longest body of each kind that may come. A kind that it lacks is refused.
type Limits map[Kind]int

// What may come in each of the three streams.
var (
	FromServer = Limits{
		KeepAlive: 0, Goodbye: MaxReason, Message: MaxServerMessage, Welcome: welcomeSize + MaxWorldID, Piece: MaxPiece,
	}
	FromClient = Limits{
		KeepAlive: 0, Goodbye: MaxReason, Message: MaxClientMessage,
		Taken: 0, Answer: MaxGroup / 8, Received: binary.MaxVarintLen64,
	}
	Records = Limits{
		Offer: digestSize + MaxGroup*maxKeySize, Left: MaxGroup * maxKeySize, Broken: MaxGroup * maxKeySize,
		Chunk: maxKeySize + binary.MaxVarintLen64 + MaxChunk, Difference: maxKeySize + checkSize + MaxChunk,
		Copy: 2*maxKeySize + checkSize,
	}
)

// Append appends a frame or a record whose body is the parts, one after another.
func Append(dst []byte, kind Kind, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	dst = binary.AppendUvarint(append(dst, byte(kind)), uint64(size))
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}

// Read returns the next frame or record. The body is the caller's.
func Read(r *bufio.Reader, limits Limits) (Kind, []byte, error) {
	first, err := r.ReadByte()
	if err != nil {
		return 0, nil, err
	}
	kind := Kind(first)
	limit, known := limits[kind]
	if !known {
		return 0, nil, Malformedf("kind %d cannot come here", kind)
	}
	size, err := readSize(r)
	if err != nil {
		return 0, nil, err
	}
	if size > limit {
		return 0, nil, Malformedf("kind %d has a length of %d bytes, above its limit of %d", kind, size, limit)
	}
	body := make([]byte, size)
	_, err = io.ReadFull(r, body)
	return kind, body, err
}

// readSize reads a varint of up to four bytes, which is enough for every limit.
func readSize(r *bufio.Reader) (int, error) {
	size := 0
	for shift := 0; shift < 28; shift += 7 {
		b, err := r.ReadByte()
		if err != nil {
			return 0, err
		}
		size |= int(b&0x7f) << shift
		if b < 0x80 {
			return size, nil
		}
	}
	return 0, Malformedf("a length is above every limit")
}

// ParseCount reads a body that is one varint.
func ParseCount(body []byte) (uint64, error) {
	count, n := binary.Uvarint(body)
	if n <= 0 || n != len(body) {
		return 0, Malformedf("a count is not one varint")
	}
	return count, nil
}
