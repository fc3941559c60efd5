//go:build unix || windows

package store

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

// salvaged counts the sample's chunks in the copy by the save they are from.
func salvaged(t *testing.T, s sample) (latest, earlier int) {
	t.Helper()
	from, to := s.write(t), tempPath(t)
	n, err := Salvage(from, to, streaming.Grid{}, testWorld)
	must(t, err)
	if !bytes.Equal(readFile(t, from), s.data) {
		t.Error("the damaged file was changed")
	}
	db := open(t, to)
	for x := range sampleChunks {
		got, found, err := db.Load(t.Context(), at(x))
		must(t, err)
		switch {
		case bytes.Equal(got, sampleData(x, 1)):
			latest++
		case bytes.Equal(got, sampleData(x, 0)):
			earlier++
		case found:
			t.Errorf("chunk %d was never saved like this", x)
		}
	}
	if n != latest+earlier {
		t.Errorf("Salvage counted %d chunks and copied %d", n, latest+earlier)
	}
	return latest, earlier
}

func TestSalvageFindsEveryLatestRecordWithoutTheIndex(t *testing.T) {
	s := newSample(t)
	for _, id := range []uint64{0, 1, s.meta.Root, s.meta.Freelist, s.branch} {
		clear(s.page(id)[:pageSize])
	}
	if latest, _ := salvaged(t, s); latest != sampleChunks {
		t.Errorf("%d of %d chunks are as last saved", latest, sampleChunks)
	}
}

func TestSalvageFallsBackToAnEarlierSaveOfADestroyedRecord(t *testing.T) {
	s := newSample(t)
	e, _ := s.page(s.leaf(3)).Element(1)
	e.Key[11] ^= 1
	if latest, earlier := salvaged(t, s); latest != sampleChunks-1 || earlier != 1 {
		t.Errorf("%d chunks are as last saved and %d earlier; want all but one, and one", latest, earlier)
	}
}

func TestSalvageOfAFileCutShortKeepsWhatCameBeforeTheCut(t *testing.T) {
	s := newSample(t)
	s.data = s.data[:len(s.data)*3/4+100]
	if latest, earlier := salvaged(t, s); latest == 0 || earlier == 0 {
		t.Errorf("%d chunks are as last saved and %d earlier; want some of each", latest, earlier)
	}
}

func TestSalvageTakesTheLatestOfManySavesInEachLayer(t *testing.T) {
	from, to := tempPath(t), tempPath(t)
	db := open(t, from)
	for i := range byte(9) {
		save(t, db, at(0), []byte{i})
		save(t, db.Layer("items"), at(0), []byte{i, i})
	}
	must(t, db.Close())
	if n, err := Salvage(from, to, streaming.Grid{}, testWorld); n != 2 || err != nil {
		t.Fatalf("Salvage = %d, %v; want 2", n, err)
	}
	db = open(t, to)
	wantRecord(t, db, at(0), []byte{8})
	wantRecord(t, db.Layer("items"), at(0), []byte{8, 8})
}

func TestSalvageRefusesAnotherWorldAForeignFileAndATakenName(t *testing.T) {
	from, foreign, to := closedFile(t), tempPath(t), tempPath(t)
	must(t, os.WriteFile(foreign, noise(1, 1<<16), 0o600))
	_, err := Salvage(from, to, streaming.Grid{}, "seed 2")
	wantError(t, err, ErrWrongWorld, from)
	_, err = Salvage(foreign, to, streaming.Grid{}, testWorld)
	wantError(t, err, ErrNotSaveFile, foreign)
	_, err = os.Stat(to)
	wantError(t, err, fs.ErrNotExist)
	_, err = Salvage(from, foreign, streaming.Grid{}, testWorld)
	wantError(t, err, fs.ErrExist, foreign)
}

func TestHeaderIsFoundWithoutTheIndexOrSaidToBeLost(t *testing.T) {
	s := newSample(t)
	clear(s.data[:2*pageSize])
	if h, err := FindHeader(t.Context(), s.write(t)); err != nil || h.WorldID != testWorld || h.ChunkSize.Y != 32 {
		t.Errorf("FindHeader = %+v, %v", h, err)
	}
	s.data = bytes.ReplaceAll(s.data, []byte(testWorld), []byte("lost world"))
	_, err := FindHeader(t.Context(), s.write(t))
	wantError(t, err, ErrDamaged, "header is lost")
	s.data = noise(1, 1<<16)
	_, err = FindHeader(t.Context(), s.write(t))
	wantError(t, err, ErrNotSaveFile)
}

func TestCancelledSalvageLeavesNoFile(t *testing.T) {
	to := tempPath(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := SalvageContext(ctx, newSample(t).write(t), to, streaming.Grid{}, testWorld, func(done, total int) {
		if 2*done > total {
			cancel()
		}
	})
	wantError(t, err, context.Canceled)
	if entries, _ := os.ReadDir(filepath.Dir(to)); len(entries) != 0 {
		t.Errorf("the folder holds %v", entries)
	}
}
