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
	const warmUp = 3
	slower := max(timeCalls(baseline, warmUp), timeCalls(product, warmUp), 1)
	calls := max(1, int(float64(roundTime)/slower))
	var base, prod, ratio []float64
	for range rounds {
		tb, tp := timeCalls(baseline, calls), timeCalls(product, calls)
		base, prod, ratio = append(base, tb), append(prod, tp), append(ratio, tb/tp)
	}
	b.ReportMetric(Median(prod), "ns/op")
	b.ReportMetric(Median(base), "baseline-ns/op")
	b.ReportMetric(Median(ratio), "x-faster")
}

// timeCalls returns the mean nanoseconds of n calls.
func timeCalls(f func(), n int) float64 {
	start := time.Now()
	for range n {
		f()
	}
	return float64(time.Since(start)) / float64(n)
}

// Median returns the middle value.
func Median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
