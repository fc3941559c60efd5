package soa_test

import (
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/internal/soa"
)

const rows = 100_000

// chunk is a row of the chunk table as a struct.
type chunk struct {
	pos                       soa.Key
	state, class              uint8
	score                     float32
	slot                      int32
	lastWanted, retryAt       uint32
	attempts                  uint16
	activated, dirty, unsaved bool
	payload                   *int
}

func keyOf(i int) soa.Key { return soa.Key{X: int32(i & 63), Y: int32(i >> 6 & 63), Z: int32(i >> 12)} }

type indexed struct {
	soa.Chunks[*int]
	index soa.Index[int32]
}

func (t *indexed) add(i int) {
	k, row := keyOf(i), t.Add()
	t.X()[row], t.Y()[row], t.Z()[row], t.Slot()[row], t.LastWanted()[row] = k.X, k.Y, k.Z, int32(i), 1
	t.index.Put(k, int32(row))
}

func newChunk(i int) *chunk { return &chunk{pos: keyOf(i), slot: int32(i), lastWanted: 1} }

func filled() (*indexed, map[soa.Key]*chunk) {
	t, m := &indexed{}, map[soa.Key]*chunk{}
	for i := range rows {
		t.add(i)
		m[keyOf(i)] = newChunk(i)
	}
	return t, m
}

func BenchmarkSumTwoColumns(b *testing.B) {
	t, m := filled()
	structs := make([]chunk, 0, rows)
	for _, c := range m {
		structs = append(structs, *c)
	}
	check := func(sum int) {
		if sum != rows*(rows+1)/2 {
			b.Fatalf("wrong sum %d", sum)
		}
	}
	columns := func() {
		sum, slots := 0, t.Slot()
		for row, tick := range t.LastWanted()[:len(slots)] {
			sum += int(slots[row]) + int(tick)
		}
		check(sum)
	}
	b.Run("against_map", func(b *testing.B) {
		bench.Compare(b, func() {
			sum := 0
			for _, c := range m {
				sum += int(c.slot) + int(c.lastWanted)
			}
			check(sum)
		}, columns)
	})
	b.Run("against_structs", func(b *testing.B) {
		bench.Compare(b, func() {
			sum := 0
			for i := range structs {
				sum += int(structs[i].slot) + int(structs[i].lastWanted)
			}
			check(sum)
		}, columns)
	})
}

// churn returns a function that replaces 1,000 random rows with new ones.
func churn(replace func(old, fresh int)) func() {
	r, live, next := rand.New(rand.NewPCG(1, 2)), make([]int32, rows), int32(rows)
	for i := range live {
		live[i] = int32(i)
	}
	return func() {
		for range 1000 {
			i := r.IntN(rows)
			replace(int(live[i]), int(next))
			live[i] = next
			next++
		}
	}
}

func BenchmarkRemoveAndAdd1000Rows(b *testing.B) {
	t, m := filled()
	baseline := churn(func(old, fresh int) {
		delete(m, keyOf(old))
		m[keyOf(fresh)] = newChunk(fresh)
	})
	product := churn(func(old, fresh int) {
		row, _ := t.index.Delete(keyOf(old))
		t.Remove(int(row))
		t.add(fresh)
	})
	bench.Compare(b, baseline, product)
	if t.Len() != rows || t.index.Len() != rows || len(m) != rows {
		b.Fatalf("%d rows, %d keys and %d in the map; want %d", t.Len(), t.index.Len(), len(m), rows)
	}
}
