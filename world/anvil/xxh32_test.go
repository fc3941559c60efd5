package anvil

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/pierrec/lz4/v4"
)

// A standard LZ4 frame ends with the XXH32 of its content, with seed 0.
func TestXXH32AgreesWithTheChecksumOfAnLZ4Frame(t *testing.T) {
	var data []byte
	for i := range 100 {
		data = append(data, byte(37*i+200))
		var frame bytes.Buffer
		w := lz4.NewWriter(&frame)
		if _, err := w.Write(data); err != nil || w.Close() != nil {
			t.Fatal("cannot write the frame")
		}
		if got, want := xxh32(data, 0), binary.LittleEndian.Uint32(frame.Bytes()[frame.Len()-4:]); got != want {
			t.Fatalf("%d bytes: got %08x, want %08x", len(data), got, want)
		}
	}
}

// The values are those of the reference C library.
func TestXXH32TakesItsSeed(t *testing.T) {
	for text, want := range map[string]uint32{"": 0x8d3b42d8, "chunk": 0x6ed4738f, "a column of sixteen by sixteen blocks": 0x3bd12197} {
		if got := xxh32([]byte(text), lz4Seed); got != want {
			t.Errorf("%q: got %08x, want %08x", text, got, want)
		}
	}
}
