//go:build unix || windows

package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
)

// wantRefused checks that Open fails with the path in its error and changes nothing.
func wantRefused(t *testing.T, path string, grid streaming.Grid, worldID string, kind error, words ...string) {
	t.Helper()
	before := readFile(t, path)
	db, err := Open(path, grid, worldID)
	if err == nil {
		db.Close()
	}
	wantError(t, err, kind, append(words, path)...)
	if !bytes.Equal(readFile(t, path), before) {
		t.Error("the file was changed")
	}
	wantFolder(t, path)
}

// wantFolder checks that path is alone in its folder.
func wantFolder(t *testing.T, path string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	if err != nil || len(entries) != 1 || entries[0].Name() != filepath.Base(path) {
		t.Errorf("the folder holds %v (%v)", entries, err)
	}
}

func closedFile(t *testing.T) string {
	path := tempPath(t)
	db := open(t, path)
	save(t, db, at(1), []byte("castle"))
	must(t, db.Close())
	return path
}

func TestAnotherWorldOrChunkSizeIsRefused(t *testing.T) {
	path := closedFile(t)
	wantRefused(t, path, streaming.Grid{}, "seed 2", ErrWrongWorld, `"seed 2"`, `"test world"`)
	wantRefused(t, path, streaming.Grid{ChunkSize: streaming.Vec3{X: 32, Y: 32}}, testWorld, ErrWrongWorld, "{32 32 0}", "{32 32 32}")
	wantRecord(t, open(t, path), at(1), []byte("castle"))
}

func TestDefaultChunkSizeSpeltOutAndOtherBoundsAreTheSameGrid(t *testing.T) {
	grid := streaming.Grid{ChunkSize: streaming.Vec3{X: 32, Y: 32, Z: 32}, Bounds: &streaming.Box{}}
	db, err := Open(closedFile(t), grid, testWorld)
	must(t, err)
	defer db.Close()
	wantRecord(t, db, at(1), []byte("castle"))
}

func TestNewerVersionIsRefusedWhateverElseItHolds(t *testing.T) {
	path := closedFile(t)
	withBolt(t, path, func(tx *bolt.Tx) error {
		return errors.Join(tx.DeleteBucket(chunksBucket),
			tx.Bucket(infoBucket).Put(headerKey, withChecksum(binary.BigEndian.AppendUint32(nil, 2))))
	})
	wantRefused(t, path, streaming.Grid{}, testWorld, ErrNewerVersion, "format 2", "update")
}

func TestForeignFilesAreRefused(t *testing.T) {
	for name, data := range map[string][]byte{
		"empty":  nil,
		"text":   []byte("shopping list\n"),
		"SQLite": append([]byte("SQLite format 3\x00"), make([]byte, 1<<16)...),
		"noise":  noise(1, 1<<17),
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t)
			must(t, os.WriteFile(path, data, 0o600))
			wantRefused(t, path, streaming.Grid{}, testWorld, ErrNotSaveFile)
		})
	}
	t.Run("bbolt", func(t *testing.T) {
		path := tempPath(t)
		// Opening such a file for writing would at once add a list of free pages to it.
		db, err := bolt.Open(path, 0o600, &bolt.Options{NoFreelistSync: true})
		must(t, err)
		must(t, errors.Join(db.Update(func(tx *bolt.Tx) error {
			_, err := tx.CreateBucket([]byte("users"))
			return err
		}), db.Close()))
		wantRefused(t, path, streaming.Grid{}, testWorld, ErrNotSaveFile, "another program")
	})
}

func TestFileInUseIsRefusedUntilItIsClosed(t *testing.T) {
	path := closedFile(t)
	db := open(t, path)
	wantRefused(t, path, streaming.Grid{}, testWorld, ErrInUse)
	save(t, db, at(2), []byte("still works"))
	must(t, db.Close())
	wantRecord(t, open(t, path), at(2), []byte("still works"))
}

func TestBadArgumentsCreateNothing(t *testing.T) {
	dir := t.TempDir()
	try := func(path string, size float64, worldID string) error {
		_, err := Open(path, streaming.Grid{ChunkSize: streaming.Vec3{X: size}}, worldID)
		return err
	}
	path := filepath.Join(dir, "world.save")
	wantError(t, try("", 1, ""), streaming.ErrInvalid, "empty")
	wantError(t, try(dir, 1, ""), ErrNotSaveFile, dir, "folder")
	wantError(t, try(filepath.Join(dir, "missing", "world.save"), 1, ""), fs.ErrNotExist, "folder")
	wantError(t, try(path, 1, string(make([]byte, 5000))), streaming.ErrLimit, "4096")
	for _, size := range []float64{-1, math.NaN(), math.Inf(1)} {
		wantError(t, try(path, size, ""), streaming.ErrInvalid, "chunk size")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 0 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestRelativePathWithSpacesAndAccentsWorks(t *testing.T) {
	t.Chdir(t.TempDir())
	const path = "Mön monde (1).save"
	save(t, open(t, path), at(0), []byte("x"))
	wantFolder(t, path)
}

func TestRacingCreatorsShareOneFile(t *testing.T) {
	path := tempPath(t)
	var saved [4]bool
	var wg sync.WaitGroup
	for g := range saved {
		wg.Go(func() {
			db, err := Open(path, streaming.Grid{}, testWorld)
			if err == nil {
				err = errors.Join(db.Save(t.Context(), []streaming.Record{{Pos: at(g)}}), db.Close())
			}
			if saved[g] = err == nil; err != nil && !errors.Is(err, ErrInUse) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if saved == [4]bool{} {
		t.Fatal("nobody got the file")
	}
	db := open(t, path)
	for g, ok := range saved {
		if ok {
			wantRecord(t, db, at(g), nil)
		}
	}
	wantFolder(t, path)
}

func TestOpeningAndReadingChangeNoByte(t *testing.T) {
	path := closedFile(t)
	before := readFile(t, path)
	db := open(t, path)
	wantRecord(t, db, at(1), []byte("castle"))
	must(t, db.Close())
	if !bytes.Equal(readFile(t, path), before) {
		t.Error("the file was changed")
	}
}

func TestFileCompactedByBoltWithOtherPagesOpens(t *testing.T) {
	from, err := bolt.Open(closedFile(t), 0o600, nil)
	must(t, err)
	path := tempPath(t)
	to, err := bolt.Open(path, 0o600, &bolt.Options{PageSize: 16 << 10})
	must(t, err)
	must(t, errors.Join(bolt.Compact(to, from, 0), to.Close(), from.Close()))
	wantRecord(t, open(t, path), at(1), []byte("castle"))
}

func TestCorrectedIDOpensFilesOfTheOldAndTheNewAndMakesNewOnes(t *testing.T) {
	const corrected = "moon | formerly " + testWorld
	old, fresh, rescued := closedFile(t), tempPath(t), tempPath(t)
	_, err := Salvage(old, rescued, streaming.Grid{}, corrected)
	must(t, err)
	for path, want := range map[string]string{old: testWorld, fresh: "moon", rescued: "moon"} {
		for _, id := range []string{corrected, want, corrected} {
			db, err := Open(path, streaming.Grid{}, id)
			must(t, err)
			must(t, errors.Join(db.Compact(t.Context(), nil), db.Close()))
			if got := db.Header().WorldID; got != want {
				t.Errorf("the file is of %q, want %q", got, want)
			}
		}
	}
	wantRefused(t, fresh, streaming.Grid{}, testWorld, ErrWrongWorld)
	wantRefused(t, fresh, streaming.Grid{}, "mars | formerly "+testWorld, ErrWrongWorld)
}
