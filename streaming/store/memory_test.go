package store

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/storetest"
)

func at(x int) streaming.Coord { return streaming.Coord{X: int32(x), Y: int32(x % 3), Z: int32(-x)} }

// noise returns bytes that do not compress, the same for the same seed.
func noise(seed, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t testing.TB, s streaming.Store, c streaming.Coord, data []byte) {
	t.Helper()
	must(t, s.Save(t.Context(), []streaming.Record{{Pos: c, Data: data}}))
}

func wantRecord(t testing.TB, s streaming.Store, c streaming.Coord, want []byte) {
	t.Helper()
	got, found, err := s.Load(t.Context(), c)
	if err != nil || !found || !bytes.Equal(got, want) {
		t.Fatalf("chunk %v: got %.20q (%d bytes), %v, %v; want %.20q (%d bytes)", c, got, len(got), found, err, want, len(want))
	}
}

func wantNoRecord(t testing.TB, s streaming.Store, c streaming.Coord) {
	t.Helper()
	if got, found, err := s.Load(t.Context(), c); found || err != nil {
		t.Fatalf("chunk %v: got %.20q, %v, %v; want no record", c, got, found, err)
	}
}

func TestMemoryKeepsTheStoreContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) streaming.Store { return new(Memory) })
}

func TestMemoryCountsChunksNotSaves(t *testing.T) {
	var m Memory
	for _, x := range []int{1, 2, 1} {
		save(t, &m, at(x), nil)
	}
	if m.Len() != 2 {
		t.Errorf("Len = %d, want 2", m.Len())
	}
}
