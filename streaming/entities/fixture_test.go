package entities_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
)

// readFixture reads a file that never changes.
func readFixture(t *testing.T, name string, into any) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	must(t, json.Unmarshal(data, into))
}

// The store has an empty record, one with a row that is crossing, and a counter that is far ahead of the clock.
func TestRecordsOfVersion1StillOpenAfterAColumnWasAdded(t *testing.T) {
	var fixture struct {
		Records []streaming.Record
		Rows    map[uint64]string
		NextID  uint64
	}
	readFixture(t, "records.v1.json", &fixture)
	g := newGame(t, entities.Config{Store: newDisk(fixture.Records)})
	g.join(0, 0, 3)
	g.flush()
	if got := textsOf(g.rows, savedText); len(got) != 3 || !maps.Equal(got, fixture.Rows) {
		t.Errorf("got %v, want %v", got, fixture.Rows)
	}
	if got := g.rows.Luck(); !slices.Equal(got, []uint8{7, 7, 7}) {
		t.Errorf("the new column holds %v", got)
	}
	if id := g.NewID(); id != fixture.NextID {
		t.Errorf("the next ID is %d, want %d", id, fixture.NextID)
	}
}

func updateFixture(t *testing.T) (steps []step) {
	readFixture(t, "updates.v1.json", &steps)
	return steps
}

func TestUpdatesOfVersion1AreStillWrittenAndRead(t *testing.T) {
	first, second := twoUpdates(t)
	steps := updateFixture(t)
	var client zoo.Beasts
	for i, written := range [][]byte{first, second} {
		must(t, client.ApplyUpdate(steps[i].Data))
		if got := textsOf(&client, sentText); !maps.Equal(got, steps[i].Rows) {
			t.Errorf("update %d gives %v, want %v", i, got, steps[i].Rows)
		}
		if !bytes.Equal(written, steps[i].Data) {
			t.Errorf("update %d is now written as %x", i, written)
		}
	}
}
