package fetch

import (
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

func TestRetriesComeDueOnceAfterAWaitThatDoublesUpToItsLimit(t *testing.T) {
	r := Retries{BackOff: BackOff{First: 2, Most: 8}}
	again, once, forgotten := at(1), at(2), at(3)
	for _, k := range []space.Address{again, once, forgotten} {
		r.Fail(k, errBroken, 0)
	}
	r.Forget(forgotten)
	due := map[space.Address][]int64{}
	for now := range int64(25) {
		for k, ok := r.NextDue(now); ok; k, ok = r.NextDue(now) {
			due[k] = append(due[k], now)
			if k == again {
				r.Fail(k, errBroken, now)
			}
		}
	}
	if len(due) != 2 || !slices.Equal(due[once], []int64{2}) || !slices.Equal(due[again], []int64{2, 6, 14, 22}) {
		t.Errorf("due at %v", due)
	}
	if r.Len() != 2 || r.Find(again).Attempts != 5 || r.After(1000) != 8 {
		t.Errorf("%d failures are kept, one is %+v, and the longest wait is %d", r.Len(), r.Find(again), r.After(1000))
	}
}
