package soa_test

import (
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/internal/soa"
)

func keyOf(i int) soa.PageKey {
	return soa.PageKey{X: int32(i & 63), Y: int32(i >> 6 & 63), Z: int32(i >> 12)}
}

func TestIndexEqualsAMap(t *testing.T) {
	params := property.Parameters(t, 100)
	params.MaxSize = 600
	properties := gopter.NewProperties(params)
	properties.Property("toggling keys", prop.ForAll(func(toggles []int) bool {
		var index soa.PageIndex[int]
		model := map[soa.PageKey]int{}
		for step, i := range toggles {
			if want, ok := model[keyOf(i)]; ok {
				if *index.Find(keyOf(i)) != want {
					return false
				}
				index.Release(keyOf(i))
				delete(model, keyOf(i))
			} else {
				if index.Find(keyOf(i)) != nil {
					return false
				}
				index.Release(keyOf(i))
				*index.Obtain(keyOf(i)), model[keyOf(i)] = step, step
			}
		}
		if index.Len() != len(model) {
			return false
		}
		for key, page := range index.All() {
			if want, ok := model[key]; !ok || *page != want || index.Obtain(key) != page {
				return false
			}
			delete(model, key)
		}
		return len(model) == 0
	}, gen.SliceOf(gen.IntRange(0, 200))))
	properties.TestingRun(t)
}

func TestIndexKeepsItsKeysAsItShrinks(t *testing.T) {
	var index soa.PageIndex[int32]
	for i := range 10_000 {
		*index.Obtain(keyOf(i)) = int32(i)
	}
	for i := range 10_000 {
		if p := index.Find(keyOf(i)); p == nil || *p != int32(i) {
			t.Fatalf("key %d is lost", i)
		}
		index.Release(keyOf(i))
	}
}
