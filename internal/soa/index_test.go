package soa_test

import (
	"maps"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/internal/soa"
)

func keyOf(i int) soa.Key { return soa.Key{X: int32(i & 63), Y: int32(i >> 6 & 63), Z: int32(i >> 12)} }

func TestIndexEqualsAMap(t *testing.T) {
	params := property.Parameters(t, 100)
	params.MaxSize = 600
	properties := gopter.NewProperties(params)
	properties.Property("toggling keys", prop.ForAll(func(toggles []int) bool {
		var index soa.Index[int]
		model := map[soa.Key]int{}
		for step, i := range toggles {
			value, found := index.Delete(keyOf(i))
			if want, ok := model[keyOf(i)]; found != ok || value != want {
				return false
			}
			if delete(model, keyOf(i)); !found {
				index.Put(keyOf(i), step)
				model[keyOf(i)] = step
			}
		}
		for key, want := range model {
			if value, _ := index.Get(key); value != want {
				return false
			}
		}
		return index.Len() == len(model) && maps.Equal(maps.Collect(index.All()), model)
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
