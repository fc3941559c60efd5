// Package bench times a product against its baseline in one run.
package bench

import (
	"slices"
	"testing"
	"time"
)

const (
	rounds    = 9
	roundTime = 40 * time.Millisecond
)

// Compare times the two functions, each of which does one unit of the same work,
// in alternating rounds. Both are called equally often, so they may replay one
// script of moves. It reports the median time of each and the median of the
// rounds' ratios ("x-faster"). It ignores b.N: run it with -benchtime 1x.
func Compare(b *testing.B, baseline, product func()) {
	b.Helper()
	start := time.Now()
	compare(b, func() time.Duration { return time.Since(start) }, baseline, product)
}

func compare(b *testing.B, clock func() time.Duration, baseline, product func()) {
	const warmUp = 3
	slower := max(timeCalls(clock, baseline, warmUp), timeCalls(clock, product, warmUp), 1)
	calls := max(1, int(float64(roundTime)/slower))
	alternate(b, rounds,
		func() float64 { return timeCalls(clock, baseline, calls) },
		func() float64 { return timeCalls(clock, product, calls) })
}

// alternate reports the medians of two functions that each measure a round, in nanoseconds.
func alternate(b *testing.B, rounds int, baseline, product func() float64) {
	var base, prod, ratio []float64
	for range rounds {
		tb, tp := baseline(), product()
		base, prod, ratio = append(base, tb), append(prod, tp), append(ratio, tb/tp)
	}
	b.ReportMetric(Median(prod), "ns/op")
	b.ReportMetric(Median(base), "baseline-ns/op")
	b.ReportMetric(Median(ratio), "x-faster")
}

// timeCalls returns the mean nanoseconds of n calls.
func timeCalls(clock func() time.Duration, f func(), n int) float64 {
	start := clock()
	for range n {
		f()
	}
	return float64(clock()-start) / float64(n)
}

// Median returns the middle value.
func Median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
