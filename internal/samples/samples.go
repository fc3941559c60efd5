// Package samples finds the real worlds that tests read. They are other people's
// files, so they lie outside the repository, in ../shared/worlds.
package samples

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a sample, such as "vox/study.vox". Where the samples
// are absent it skips the test, or fails it if the variable CI is set.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	dir := filepath.Join(moduleRoot(tb), "..", "shared", "worlds")
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("CI") != "" {
			tb.Fatalf("CI is set and the sample worlds are missing: %v", err)
		}
		tb.Skipf("the sample worlds are not in %s", dir)
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

func moduleRoot(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("no go.mod above the working directory")
	return ""
}

// Values is what a correct reader finds in a sample.
type Values struct {
	Voxels   int
	Min, Max [3]int64 // both included
	Chunks   int      // those that are not empty
	// Shape is the sum of the FNV-1a hashes of the occupied cells, in hex.
	Shape string
	// Colors is the sum of R<<16|G<<8|B over the cells, if overlaps leave it well defined.
	Colors *uint32 `json:"colours"`
	Probes []struct {
		At [3]int64
		Is string // a colour as #rrggbb, or a block's name
	}
	Columns     int
	Unfinished  int
	DataVersion int `json:"data_version"`
	// Error is the cause for which the file must be refused.
	Error string
}

// Expected returns the values of every sample, by name.
func Expected(tb testing.TB) map[string]Values {
	tb.Helper()
	f, err := os.Open(Path(tb, "expected.json"))
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close()
	var all map[string]Values
	d := json.NewDecoder(f)
	d.DisallowUnknownFields() // so that no field goes unchecked
	if err := d.Decode(&all); err != nil {
		tb.Fatal(err)
	}
	return all
}
