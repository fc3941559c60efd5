//go:build unix || windows

package store

import (
	"bytes"
	"context"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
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

// afterFailedSave returns a file whose chunks 0 to 49 are committed, and whose chunk 50
// was deleted. A save of chunks 0 to 99 wrote all of its pages, but not
// its meta page, as when it is killed. Then so many further saves of chunk 0 were committed.
func afterFailedSave(t *testing.T, furtherSaves int) sample {
	db := open(t, tempPath(t))
	fill(t, db, 51, 700)
	fill(t, db, 51, 900)
	_, err := db.Delete(t.Context(), "", []streaming.Coord{at(50)})
	must(t, err)
	before := readFile(t, db.path)
	fill(t, db, 100, 800)
	s := sample{data: readFile(t, db.path)}
	copy(s.data, before[:2*pageSize])

	db = open(t, s.write(t))
	for range furtherSaves {
		save(t, db, at(0), noise(0, 900))
	}
	must(t, db.file.view(func(tx *bolt.Tx) error { s.branch = uint64(tx.Bucket(chunksBucket).Root()); return nil }))
	s.data = readFile(t, db.path)
	s.meta, err = boltpage.LatestMeta(bytes.NewReader(s.data))
	must(t, err)
	if !bytes.Contains(s.data, noise(70, 800)) {
		t.Fatal("the failed save left nothing behind")
	}
	return s
}

// salvageCommitted wants of a copy that each chunk is as committed by afterFailedSave, or is
// reported. It returns the report, and the number of committed records in the copy.
func salvageCommitted(t *testing.T, from string) (report SalvageReport, committed int) {
	t.Helper()
	to := tempPath(t)
	report, err := SalvageWithReport(t.Context(), from, to, streaming.Grid{}, testWorld, nil)
	must(t, err)
	db := open(t, to)
	for x := range 100 {
		got, found, err := db.Load(t.Context(), at(x))
		must(t, err)
		if x < 50 && bytes.Equal(got, noise(x, 900)) {
			committed++
		} else if found && !slices.Contains(report.Unsure[""], at(x)) {
			t.Errorf("chunk %d is not as committed, and is not reported", x)
		}
	}
	if report.Exact && (committed != 50 || report.Chunks != 50 || len(report.Unsure) != 0) {
		t.Errorf("the copy has %d committed records, and the report is %+v", committed, report)
	}
	return report, committed
}

func TestSalvageCopiesNothingOfAKilledSaveEvenAfterItsNumberIsUsedAgain(t *testing.T) {
	for furtherSaves := range 3 {
		if report, _ := salvageCommitted(t, afterFailedSave(t, furtherSaves).write(t)); !report.Exact {
			t.Errorf("after %d further saves: %+v", furtherSaves, report)
		}
	}
}

func TestSalvageOfADamagedFileSaysWhatItCannotTell(t *testing.T) {
	killed, reused := afterFailedSave(t, 0), afterFailedSave(t, 2)
	failed := func(x int) []byte { return append([]byte{800 >> 8, 800 & 0xff, methodRaw}, noise(x, 800)...) }
	replaceable := 1 // a leaf of two chunks, whose failed records lie among the committed pages
	for replaceable < 24 && !bytes.Contains(reused.data[:reused.meta.Pages*pageSize], failed(2*replaceable)) {
		replaceable++
	}
	for name, c := range map[string]struct {
		sample
		page              uint64
		committed, chunks int
		unsure            int
	}{
		"the pages in use tell a failed save where the tree cannot": {reused, reused.branch, 50, 50, 50},
		"a lost leaf puts only its own chunks in doubt":             {killed, killed.leaf(3), 48, 48, 0},
		"a failed save may stand in for a lost leaf":                {reused, reused.leaf(replaceable), 48, 50, 2},
		"a lost meta page may have been the last save's":            {killed, 0, 0, 100, 100},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.clone()
			clear(s.page(c.page)[:pageSize])
			report, committed := salvageCommitted(t, s.write(t))
			if report.Exact || committed != c.committed || report.Chunks != c.chunks || len(report.Unsure[""]) != c.unsure {
				t.Errorf("%d committed records, and %+v", committed, report)
			}
		})
	}
}

func TestSalvageAfterRandomDamageLosesNoIntactRecordAndReportsEveryDoubt(t *testing.T) {
	t.Parallel()
	whole, random := afterFailedSave(t, 0), rand.New(rand.NewPCG(7, 8))
	for trial := range 48 {
		s := whole.clone()
		id := []uint64{whole.meta.Root, s.branch, s.leaf(random.IntN(20))}[trial%3]
		s.page(id)[random.IntN([]int{16, 64, 200, 1000}[trial%4])] ^= 1 << random.IntN(8)
		const mostInALeaf = 4
		if _, committed := salvageCommitted(t, s.write(t)); committed < 50-mostInALeaf {
			t.Errorf("trial %d: only %d committed records are left", trial, committed)
		}
	}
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
