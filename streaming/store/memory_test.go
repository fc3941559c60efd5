package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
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
	testContract(t, func(*testing.T) streaming.Store { return new(Memory) })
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

func testContract(t *testing.T, open func(*testing.T) streaming.Store) {
	t.Run("any bytes come back from any coordinate", func(t *testing.T) {
		s := open(t)
		batch := []streaming.Record{
			{Pos: at(0), Data: nil},
			{Pos: at(1), Data: []byte{0}},
			{Pos: at(-1), Data: noise(1, 100_000)},
			{Pos: streaming.Coord{X: math.MinInt32, Y: math.MaxInt32}, Data: make([]byte, 9<<20)},
			{Pos: streaming.Coord{X: math.MaxInt32, Z: math.MinInt32}, Data: bytes.Repeat([]byte("rock"), 20)},
		}
		must(t, s.Save(t.Context(), batch))
		must(t, s.Save(t.Context(), nil))
		for _, r := range batch {
			wantRecord(t, s, r.Pos, r.Data)
		}
		wantNoRecord(t, s, at(2))
	})
	t.Run("the later of two records in a batch wins, and the batch is not reordered", func(t *testing.T) {
		s := open(t)
		var batch []streaming.Record
		for i := range 100 {
			batch = append(batch, streaming.Record{Pos: at(-i % 2), Data: []byte{byte(i)}})
		}
		must(t, s.Save(t.Context(), batch))
		wantRecord(t, s, at(0), []byte{98})
		wantRecord(t, s, at(-1), []byte{99})
		for i, r := range batch {
			if r.Data[0] != byte(i) {
				t.Fatalf("record %d of the batch was moved", i)
			}
		}
	})
	t.Run("no memory is shared with the caller", func(t *testing.T) {
		s, data := open(t), noise(1, 50)
		save(t, s, at(0), data)
		clear(data)
		loaded, _, err := s.Load(t.Context(), at(0))
		must(t, err)
		clear(loaded)
		wantRecord(t, s, at(0), noise(1, 50))
	})
	t.Run("a cancelled call does nothing", func(t *testing.T) {
		s := open(t)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Save(ctx, []streaming.Record{{Pos: at(0)}}); !errors.Is(err, context.Canceled) {
			t.Errorf("Save: %v", err)
		}
		if _, _, err := s.Load(ctx, at(0)); !errors.Is(err, context.Canceled) {
			t.Errorf("Load: %v", err)
		}
		wantNoRecord(t, s, at(0))
	})
	t.Run("goroutines read their own writes", func(t *testing.T) {
		s := open(t)
		var wg sync.WaitGroup
		for g := range 4 {
			wg.Go(func() {
				for i := range 25 {
					want := append(noise(i, 1000*i), fmt.Sprint(g)...)
					err := s.Save(t.Context(), []streaming.Record{{Pos: at(g), Data: want}})
					got, _, loadErr := s.Load(t.Context(), at(g))
					if err != nil || loadErr != nil || !bytes.Equal(got, want) {
						t.Errorf("goroutine %d, save %d: wrong record; errors %v, %v", g, i, err, loadErr)
					}
				}
			})
		}
		wg.Wait()
	})
}
