package format

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// MaxRecordSize is the most bytes of one chunk, before compression.
	MaxRecordSize = 64 << 20
	// MaxFrameSize allows for data that compression makes a little longer.
	MaxFrameSize = MaxRecordSize + MaxRecordSize/64
)

// Whole-buffer calls on these start no goroutine. Only a bad option could make them fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxRecordSize))
		return d
	})
)

// Pack returns data as one zstd frame, which carries a checksum of its own.
func Pack(data []byte) ([]byte, error) {
	if len(data) > MaxRecordSize {
		return nil, fmt.Errorf("%w: it has %d bytes, and the most is %d", streaming.ErrLimit, len(data), MaxRecordSize)
	}
	return encoder().EncodeAll(data, nil), nil
}

// Unpack undoes [Pack]. Its errors wrap [streaming.ErrCorrupt].
func Unpack(frame []byte) ([]byte, error) {
	data, err := decoder().DecodeAll(frame, nil)
	if len(frame) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", streaming.ErrCorrupt, err)
	}
	return data, nil
}

// Upload names the parts that make up one large frame. Each upload has subjects
// of its own, so it replaces nothing until a chunk's message points to it.
type Upload struct {
	ID    string
	Parts int
}

// String is the value of [PartsHeader].
func (u Upload) String() string { return u.ID + " " + strconv.Itoa(u.Parts) }

var uploadText = regexp.MustCompile(`^([A-Z0-9]{1,64}) ([1-9][0-9]{0,5})$`)

// ParseUpload undoes [Upload.String]. Its error wraps [streaming.ErrCorrupt].
func ParseUpload(text string) (Upload, error) {
	fields := uploadText.FindStringSubmatch(text)
	if fields == nil {
		return Upload{}, fmt.Errorf("%w: its list of parts, %q, is unreadable", streaming.ErrCorrupt, text)
	}
	parts, err := strconv.Atoi(fields[2])
	return Upload{fields[1], parts}, err
}

// PartSize is the most bytes that one message carries, on a server whose
// messages may have maxPayload bytes with their headers.
func PartSize(maxPayload int64) int { return int(max(min(maxPayload/2, 512<<10), 256)) }
