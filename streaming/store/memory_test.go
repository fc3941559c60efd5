package store

import (
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/storetest"
)

func at(x int) streaming.Coord { return streaming.Coord{X: int32(x), Y: int32(x % 3), Z: int32(-x)} }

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
