package chunkset

import (
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestSetAgreesWithAMapAcrossPagesAndAtTheEndsOfTheAxes(t *testing.T) {
	values := []int32{math.MinInt32, -9, -8, -1, 0, 1, 7, 8, math.MaxInt32}
	var chunks []streaming.Coord
	for i := range 9 * 9 * 9 {
		chunks = append(chunks, streaming.Coord{X: values[i%9], Y: values[i/9%9], Z: values[i/81]})
	}
	var set Set
	want, lacks := map[streaming.Coord]bool{}, make([]bool, len(chunks))
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		for range 200 {
			c := chunks[random.IntN(len(chunks))]
			had := want[c]
			if random.IntN(2) == 0 {
				want[c] = true
				if set.Add(c) == had {
					t.Fatalf("Add(%v) = %v", c, had)
				}
			} else {
				delete(want, c)
				if set.Remove(c) != had {
					t.Fatalf("Remove(%v) = %v", c, !had)
				}
			}
		}
		set.Lacks(chunks, lacks)
		for i, c := range chunks {
			if set.Has(c) != want[c] || lacks[i] == want[c] {
				t.Fatalf("%v: Has is %v and Lacks is %v, but in the map it is %v", c, set.Has(c), lacks[i], want[c])
			}
		}
		listed := map[streaming.Coord]bool{}
		for c := range set.All() {
			listed[c] = true
		}
		if !maps.Equal(listed, want) || set.Len() != len(want) {
			t.Fatalf("All gave %d chunks and Len %d, which are not the map's %d", len(listed), set.Len(), len(want))
		}
	}
	for c := range want {
		set.Remove(c)
	}
	if len(set.pages) != 0 {
		t.Errorf("an empty set keeps %d pages", len(set.pages))
	}
}
