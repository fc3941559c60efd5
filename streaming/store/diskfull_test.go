//go:build linux || darwin

package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

// limitFiles makes the kernel refuse writes past an offset, as a full disk
// would, until the returned function is called. It binds the whole process.
func limitFiles(t *testing.T, size uint64) (makeRoom func()) {
	var old syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: old.Max}))
	return func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }
}

func runChild(t *testing.T, path string, arg int) {
	t.Helper()
	cmd := childCommand(t, path, arg)
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("with %d: %v\n%s", arg, err, out)
	}
}

func TestFullDiskKeepsChunksDirtyUntilThereIsRoom(t *testing.T) {
	coords := cube(2)
	path, slack, ok := inChild()
	if !ok {
		// Without slack the file cannot grow; with it, a save fails halfway through its pages.
		for _, slack := range []int{0, 4 << 20} {
			path := tempPath(t)
			runChild(t, path, slack)
			wantVersions(t, open(t, path), coords, 1000)
		}
		return
	}
	db := open(t, path)
	config := streaming.Config[int]{Store: db, Workers: 2, Slots: streaming.Modular(5, 5, 5), RetryTicks: 1, MaxRetryTicks: 2}
	g := newGame(t, 2, config)
	g.settle()
	flushed := map[streaming.Coord]int{}
	for i, c := range coords[:10] {
		g.set(c, 1+i)
		flushed[c] = 1 + i
	}
	must(t, g.Flush(t.Context()))
	size := len(readFile(t, path))
	must(t, os.Truncate(path, int64(size+slack)))

	makeRoom := limitFiles(t, uint64(size+100))
	for i, c := range coords {
		g.set(c, 1000+i)
	}
	for _, x := range []int{0, 5, 0} {
		g.moveTo(x)
		g.settle()
		if err := g.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), syscall.EFBIG.Error()) {
			t.Fatalf("Flush on a full disk: %v", err)
		}
		// A few may fit in the room that the file has. The others are as they were.
		stats, old := g.frame().Stats, 0
		for i, c := range coords {
			if v, err := savedVersion(db, c); err != nil || (v != 1000+i && v != flushed[c]) {
				t.Fatalf("chunk %v is saved as version %d (%v)", c, v, err)
			} else if v != 1000+i {
				old++
			}
		}
		if old < 100 || stats.Unsaved < old || stats.SaveErr == nil {
			t.Fatalf("at x = %d: the file lacks %d edits, and %d chunks count as unsaved, with error %v", x, old, stats.Unsaved, stats.SaveErr)
		}
	}
	for i, c := range coords {
		if v, _ := g.Get(c); v != 1000+i {
			t.Fatalf("chunk %v came back as version %d", c, v)
		}
	}

	makeRoom()
	g.until("the retry", func(tick streaming.TickResult) bool { return tick.Stats.Unsaved == 0 })
	wantVersions(t, db, coords, 1000)
	must(t, errors.Join(g.Close(), db.Close()))
}

func TestSalvageCopiesNothingOfASaveThatFailedOnTheDisk(t *testing.T) {
	path, _, ok := inChild()
	if !ok {
		path = tempPath(t)
		runChild(t, path, 0)
		if !bytes.Contains(readFile(t, path), noise(5, 3000)) {
			t.Fatal("the failed save left nothing behind")
		}
		if report, _ := salvageCommitted(t, path); !report.Exact {
			t.Errorf("%+v", report)
		}
		return
	}
	db := open(t, path)
	fill(t, db, 50, 900)
	size := len(readFile(t, path))
	must(t, os.Truncate(path, 4<<20))
	defer limitFiles(t, uint64(size+20_000))()
	batch := make([]streaming.Record, 100)
	for x := range batch {
		batch[x] = streaming.Record{Pos: at(x), Data: noise(x, 3000)}
	}
	if db.Save(t.Context(), batch) == nil {
		t.Fatal("the save did not fail")
	}
}

func TestCreatingOnAFullDiskLeavesNothing(t *testing.T) {
	path, room, ok := inChild()
	if !ok {
		for _, room := range []int{0, 5000, 20_000} {
			runChild(t, tempPath(t), room)
		}
		return
	}
	makeRoom := limitFiles(t, uint64(room))
	_, err := Open(path, streaming.Grid{}, testWorld)
	makeRoom()
	if entries, _ := os.ReadDir(filepath.Dir(path)); err == nil || len(entries) != 0 {
		t.Fatalf("got error %v, and the folder holds %v", err, entries)
	}
	open(t, path)
}
