package tilefile

import (
	"bytes"

	"github.com/pierrec/lz4/v4"
)

// In WebAssembly a record is an LZ4 block, since Zstandard would add a tenth to a page's download.
// A browser keeps records only in memory. Where there are files, the magic keeps the two kinds apart.
const magic = "chunklz4"

func compress(raw []byte) []byte {
	packed := make([]byte, lz4.CompressBlockBound(len(raw)))
	n, _ := lz4.CompressBlock(raw, packed, nil) // it cannot fail with that much room
	return bytes.Clone(packed[:n])
}

// expand unpacks a record of at most rawSize bytes, into the buffer if that is large enough.
func expand(record, buffer []byte) ([]byte, error) {
	if len(buffer) < rawSize {
		buffer = make([]byte, rawSize)
	}
	n, err := lz4.UncompressBlock(record, buffer[:rawSize])
	return buffer[:n], err
}
