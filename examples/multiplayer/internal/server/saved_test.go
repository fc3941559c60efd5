package server

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// The example wrote before-coats.save when its table had no column coat, and the code of that time read it into before-coats.json.
func TestAHerdThatWasSavedBeforeAColumnWasAddedIsWhole(t *testing.T) {
	type animal struct {
		Pos     [3]float64
		Heading float32
	}
	r := &rig{t: t, save: filepath.Join(t.TempDir(), "save"), levels: 1}
	old, err := os.ReadFile("testdata/before-coats.save")
	must(t, err)
	must(t, os.WriteFile(r.save, old, 0o600))
	r.start()
	defer func() { must(t, r.Close()) }()
	r.wake()

	rows, got := r.creatures.Rows(), map[uint64]animal{}
	for row, id := range rows.ID() {
		got[id] = animal{rows.Pos()[row], rows.Heading()[row]}
		if rows.Player()[row] || rows.Coat()[row] != 240 {
			t.Errorf("creature %d is no sheep with the default coat", id)
		}
	}
	text, err := os.ReadFile("testdata/before-coats.json")
	must(t, err)
	var want map[uint64]animal
	must(t, json.Unmarshal(text, &want))
	if len(got) != herdSize || !maps.Equal(got, want) {
		t.Errorf("the herd is %v, and was %v", got, want)
	}
}
