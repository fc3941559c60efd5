// Package property gives every property test its seed and its number of runs.
package property

import (
	"os"
	"strconv"
	"testing"

	"github.com/leanovate/gopter"
)

// Seed returns PROPERTY_SEED, or 1 if that is not set. The Makefile sets it from
// the commit. A test that fails prints it, so that the failure can be replayed.
func Seed(t testing.TB) int64 {
	t.Helper()
	seed := setting(t, "PROPERTY_SEED", 1)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("replay this with PROPERTY_SEED=%d", seed)
		}
	})
	return seed
}

// Parameters returns gopter's settings for so many runs, or a quarter of them
// under -short. PROPERTY_RUNS replaces the number.
func Parameters(t testing.TB, runs int) *gopter.TestParameters {
	t.Helper()
	if testing.Short() {
		runs = (runs + 3) / 4
	}
	p := gopter.DefaultTestParametersWithSeed(Seed(t))
	p.MinSuccessfulTests = int(setting(t, "PROPERTY_RUNS", int64(runs)))
	return p
}

func setting(t testing.TB, name string, otherwise int64) int64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return otherwise
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		t.Fatalf("%s is %q; it must be a whole number", name, text)
	}
	return n
}
