package schedule

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// ticks returns the kinds of work that each tick ran, given how many milliseconds each kind takes.
func ticks(m *Meter, n int, takes ...time.Duration) (ran []string) {
	for range n {
		kinds := ""
		m.Start()
		m.Run(len(takes), func(kind int) {
			kinds += string(rune('a' + kind))
			time.Sleep(takes[kind] * time.Millisecond)
		})
		m.Stop()
		ran = append(ran, kinds)
	}
	return ran
}

func TestAMeterRotatesTheKindsAndCarriesItsDebt(t *testing.T) {
	const budget = 10 * time.Millisecond
	for name, c := range map[string]struct {
		budget time.Duration
		takes  []time.Duration
		want   []string
	}{
		"no budget":       {0, []time.Duration{99, 99}, []string{"ab", "ab"}},
		"time to spare":   {budget, []time.Duration{1, 1, 1}, []string{"abc", "abc"}},
		"one greedy kind": {budget, []time.Duration{0, 10, 0}, []string{"ab", "cab", "cab"}},
		"all greedy":      {budget, []time.Duration{10, 10, 10}, []string{"a", "b", "c", "a"}},
		"an overrun":      {budget, []time.Duration{30, 0}, []string{"a", "", "", "ba"}},
		"a suspension":    {budget, []time.Duration{1e6}, slices.Concat([]string{"a"}, make([]string, mostDebt), []string{"a"})},
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := ticks(&Meter{Budget: c.budget}, len(c.want), c.takes...); !slices.Equal(got, c.want) {
				t.Errorf("%s: ticks ran %q, want %q", name, got, c.want)
			}
		})
	}
}
