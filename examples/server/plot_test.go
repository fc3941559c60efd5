package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// harvest counts the mown tiles and the bales in a save file. Each tile makes one bale.
func harvest(t *testing.T, save string) (tiles, bales int) {
	t.Helper()
	db, err := store.Open(save, grid, worldID)
	must(t, err)
	defer func() { must(t, db.Close()) }()
	for c, err := range db.List(t.Context()) {
		must(t, err)
		record, _, err := db.Load(t.Context(), c)
		must(t, err)
		p, err := codec{}.Decode(record)
		must(t, err)
		tiles, bales = tiles+bytes.Count(p.tiles[:], []byte{mown}), bales+int(p.hay)
	}
	return tiles, bales
}

// The server wrote these files, so they are never made again.
func TestSavesOfEveryVersionOpen(t *testing.T) {
	for name, want := range map[string][2]int{"v1.save": {54, 0}, "v2.save": {54, 54}} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		save := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(save, data, 0o600))
		if tiles, bales := harvest(t, save); [2]int{tiles, bales} != want {
			t.Errorf("%s has %d mown tiles and %d bales, want %v", name, tiles, bales, want)
		}
	}
}

func TestCodecKeepsEveryFieldAndRefusesOtherRecords(t *testing.T) {
	want := plot{hay: 1 << 30, sheep: 200}
	want.tiles[255] = leaves
	record := want.appendTo(nil)
	if got, err := (codec{}).Decode(record); got != want || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	newer := append([]byte{3}, record[1:]...)
	for _, bad := range [][]byte{nil, record[:len(record)-1], record[:257], newer} {
		if _, err := (codec{}).Decode(bad); err == nil {
			t.Errorf("decoded %v", bad)
		}
	}
}

func TestEveryTreeHasItsWholeCrownAcrossBorders(t *testing.T) {
	meadow, err := newMeadow()
	must(t, err)
	tile := func(s spot) byte {
		c, i := s.locate()
		p, err := meadow.Load(t.Context(), c)
		must(t, err)
		return p.tiles[i]
	}
	crossings := 0
	for c := range (streaming.Box{Min: streaming.Coord{X: -4, Z: -4}, Max: streaming.Coord{X: 4, Z: 4}}).All() {
		p, _ := sow(t.Context(), c)
		i := int32(bytes.IndexByte(p.tiles[:], trunk))
		for n := int32(0); n < 25 && i >= 0; n++ {
			s := spot{c.X*plotSize + i%plotSize + n%5 - 2, c.Z*plotSize + i/plotSize + n/5 - 2}
			if tile(s) < trunk {
				t.Fatalf("the tree of plot %v has no leaves at %v", c, s)
			}
			if other, _ := s.locate(); other != c {
				crossings++
			}
		}
	}
	if crossings == 0 {
		t.Error("no tree crosses a border")
	}
}
