//go:build unix || windows

package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
)

// rawContents returns every key and value of every bucket.
func rawContents(t *testing.T, db *DB) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, db.file.view(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bolt.Bucket) error {
			return b.ForEach(func(k, v []byte) error { all[string(name)+"/"+string(k)] = string(v); return nil })
		})
	}))
	return all
}

func wantSameContents(t *testing.T, db *DB, want map[string]string) {
	t.Helper()
	if got := rawContents(t, db); !maps.Equal(got, want) {
		t.Errorf("%s has %d entries, which are not the %d wanted", db.path, len(got), len(want))
	}
}

func TestBackupIsTheFileByteForByteWithItsDamagedRecords(t *testing.T) {
	t.Parallel()
	db, to := open(t, tempPath(t)), tempPath(t)
	fill(t, db, 300, 200)
	fill(t, db.Layer("items"), 3, 50_000)
	spoil(t, db, recordKey("", at(1)), flipLastBit)
	spoil(t, db, recordKey("", at(2)), func(r record) record { return r[:0] })
	_, err := db.SetAside(t.Context(), "", at(3))
	must(t, err)
	var done, total int
	must(t, db.Backup(t.Context(), to, func(d, n int) { done, total = d, n }))
	wantSameContents(t, open(t, to), rawContents(t, db))
	wantFolder(t, to)
	if done != 302 || total != 302 {
		t.Errorf("progress ended at %d of %d, want 302", done, total)
	}
}

// Progress runs between the steps of the copy, so it can change the file at a known point.
func TestCopyHasTheChangesMadeBehindAndAheadOfIt(t *testing.T) {
	t.Parallel()
	for _, changes := range []int{1, 3 * lastRoundRecords} {
		db, to := open(t, tempPath(t)), tempPath(t)
		fill(t, db, 2*stepRecords, 10)
		meddle := func(done, _ int) {
			if done != stepRecords {
				return
			}
			fill(t, db, changes, 11)
			save(t, db, at(-5), noise(1, 4<<20)) // grows the mapping, which an open transaction would block
			_, errDelete := db.Delete(t.Context(), "", []streaming.Coord{at(stepRecords - 1), at(stepRecords + 1)})
			_, errAside := db.SetAside(t.Context(), "", at(2000))
			must(t, errors.Join(errDelete, errAside))
		}
		must(t, db.Backup(t.Context(), to, meddle))
		wantRecord(t, db, at(0), noise(0, 11))
		wantSameContents(t, open(t, to), rawContents(t, db))
	}
}

func TestEachBackupDuringSavesOpensAsOneMoment(t *testing.T) {
	t.Parallel()
	db := open(t, tempPath(t))
	fill(t, db, 2*stepRecords+1, 8)
	// Each round saves its number across the whole file, and then in a second layer.
	spread := []streaming.Coord{at(0), at(stepRecords), at(2 * stepRecords)}
	var saved atomic.Uint64
	saveRound := func(round uint64) error {
		var batch []streaming.Record
		for _, c := range spread {
			batch = append(batch, streaming.Record{Pos: c, Data: binary.BigEndian.AppendUint64(nil, round)})
		}
		defer saved.Store(round)
		return errors.Join(db.Save(t.Context(), batch), db.Layer("items").Save(t.Context(), batch[:1]))
	}
	must(t, saveRound(1))
	var stop atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop.Store(true)
	wg.Go(func() {
		for round := uint64(2); !stop.Load(); round++ {
			if err := saveRound(round); err != nil {
				t.Error(err)
				return
			}
		}
	})

	for i := range 12 {
		to, before := tempPath(t), saved.Load()
		must(t, db.Backup(t.Context(), to, nil))
		backup := open(t, to)
		round := func(s streaming.Store, c streaming.Coord) uint64 {
			data, _, err := s.Load(t.Context(), c)
			must(t, err)
			return binary.BigEndian.Uint64(data)
		}
		a, b, c, items := round(backup, spread[0]), round(backup, spread[1]), round(backup, spread[2]), round(backup.Layer("items"), spread[0])
		if a != b || b != c || items > a || items+1 < a || items < before {
			t.Fatalf("backup %d, begun after round %d, has rounds %d, %d, %d and %d", i, before, a, b, c, items)
		}
		if i%3 == 0 {
			must(t, db.Compact(t.Context(), nil))
		}
	}
}

func TestFailedBackupLeavesNothingAndReplacesNothing(t *testing.T) {
	t.Parallel()
	db, to := open(t, closedFile(t)), tempPath(t)
	wantError(t, db.Backup(t.Context(), db.path, nil), fs.ErrExist, db.path)
	wantError(t, db.Backup(t.Context(), "", nil), streaming.ErrInvalid, "empty")
	wantError(t, db.Backup(t.Context(), filepath.Join(to, "x"), nil), fs.ErrNotExist, "folder")
	ctx, cancel := context.WithCancel(t.Context())
	wantError(t, db.Backup(ctx, to, func(int, int) { cancel() }), context.Canceled)
	wantError(t, db.Backup(t.Context(), to, func(int, int) { must(t, os.WriteFile(to, []byte("mine"), 0o600)) }), fs.ErrExist, to)
	if string(readFile(t, to)) != "mine" {
		t.Error("a file that appeared meanwhile was replaced")
	}
	wantFolder(t, to)
	wantError(t, db.Compact(t.Context(), func(int, int) { must(t, db.Close()) }), fs.ErrClosed)
	wantFolder(t, db.path)
}

func TestCompactShrinksAFileInUseAndChangesNoRecord(t *testing.T) {
	t.Parallel()
	db := open(t, tempPath(t))
	fill(t, db, 1000, 3000)
	var doomed []streaming.Coord
	for x := 100; x < 1000; x++ {
		doomed = append(doomed, at(x))
	}
	_, err := db.Delete(t.Context(), "", doomed)
	must(t, err)
	want := rawContents(t, db)

	var stop atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		for !stop.Load() {
			if _, found, err := db.Load(t.Context(), at(7)); !found || err != nil {
				t.Errorf("Load during Compact: %v, %v", found, err)
				return
			}
		}
	})
	err = db.Compact(t.Context(), nil)
	stop.Store(true)
	wg.Wait()
	must(t, err)

	wantSameContents(t, db, want)
	if size := len(readFile(t, db.path)); size > 450_000 {
		t.Errorf("300,000 bytes of records take %d", size)
	}
	wantRefused(t, db.path, streaming.Grid{}, testWorld, ErrInUse)
	save(t, db, at(500), []byte("new"))
	must(t, db.Close())
	wantRecord(t, open(t, db.path), at(500), []byte("new"))
}

func TestKill9DuringCompactionLosesNoSave(t *testing.T) {
	t.Parallel()
	if path, round, ok := inChild(); ok {
		for db := open(t, path); ; round++ {
			must(t, db.Compact(t.Context(), func(done, _ int) {
				if done == 0 {
					save(t, db, at(round), fixtureData(round))
					fmt.Println("saved", round)
				}
			}))
		}
	}
	path, next := closedFile(t), 2
	for kill := range 10 {
		c := startChild(t, path, next)
		for range 1 + kill%3 {
			c.waitFor("saved")
		}
		next += len(c.kill())
		db := open(t, path)
		for x := 2; x < next; x++ {
			wantRecord(t, db, at(x), fixtureData(x))
		}
		must(t, db.Close())
	}
}
