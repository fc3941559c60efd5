package schedule

import (
	"maps"
	"slices"
	"testing"
)

func TestEachWaitingLoaderIsLookedAtOnceAfterChunksHaveArrived(t *testing.T) {
	var looked []string
	s := Waits[string]{Tick: &Tick{}, Ready: func(l string) bool {
		looked = append(looked, l)
		return l == "ready"
	}}
	for _, l := range []string{"first", "ready", "last"} {
		s.Begin(&Wait[string]{Loader: l})
		s.Tick.Start()
	}
	for loaded, want := range [][]string{{"first", "ready", "last"}, {"first", "last"}} {
		looked, s.Tick.Loaded = nil, loaded
		s.EndSome()
		s.Tick.Start()
		s.EndSome()
		if !slices.Equal(looked, want) || !s.Idle() {
			t.Errorf("looked at %v, want %v", looked, want)
		}
	}
	if got := maps.Collect(s.All()); !maps.Equal(got, map[string]int{"first": 5, "last": 3}) {
		t.Errorf("the waits are %v", got)
	}
}
