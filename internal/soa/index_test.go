package soa_test

import (
	"maps"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/soa"
)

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

func TestIndexedTableEqualsAMap(t *testing.T) {
	params := gopter.DefaultTestParametersWithSeed(1)
	params.MaxSize = 600
	properties := gopter.NewProperties(params)
	properties.Property("toggling keys", prop.ForAll(func(toggles []int) bool {
		var table indexed
		live, stale := map[int]soa.ChunksHandle{}, []soa.ChunksHandle{0}
		for _, i := range toggles {
			row, found := table.index.Delete(keyOf(i))
			if h, want := live[i]; found != want || found && !table.Remove(int(row)) {
				return false
			} else if found {
				stale = append(stale, h)
				delete(live, i)
				continue
			}
			table.add(i)
			row, _ = table.index.Get(keyOf(i))
			live[i] = table.Handle(int(row))
		}
		rows := map[soa.Key]int32{}
		for i, h := range live {
			row, ok := table.Row(h)
			if !ok || table.Slot()[row] != int32(i) {
				return false
			}
			rows[keyOf(i)] = int32(row)
		}
		for _, h := range stale {
			if _, ok := table.Row(h); ok {
				return false
			}
		}
		return table.Len() == len(live) && table.index.Len() == len(live) && maps.Equal(maps.Collect(table.index.All()), rows)
	}, gen.SliceOf(gen.IntRange(0, 200))))
	properties.TestingRun(t)
}

func TestIndexKeepsItsKeysAsItShrinks(t *testing.T) {
	var index soa.Index[int32]
	for i := range 10_000 {
		index.Put(keyOf(i), int32(i))
	}
	for i := range 10_000 {
		if v, ok := index.Delete(keyOf(i)); !ok || v != int32(i) {
			t.Fatalf("key %d has %d, %v", i, v, ok)
		}
	}
}
