package store

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

// limitAddresses lets the process map only so many more bytes, until the
// returned function is called.
func limitAddresses(t *testing.T, more uint64) (makeRoom func()) {
	var pages uint64
	_, err := fmt.Sscan(string(readFile(t, "/proc/self/statm")), &pages)
	must(t, err)
	var old syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_AS, &old))
	must(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: pages*uint64(os.Getpagesize()) + more, Max: old.Max}))
	return func() { must(t, syscall.Setrlimit(syscall.RLIMIT_AS, &old)) }
}

func TestSavingRecoversAfterTheMappingFailsToGrow(t *testing.T) {
	coords := cube(2)
	path, _, ok := inChild()
	if !ok {
		path := tempPath(t)
		runChild(t, path, 0)
		wantVersions(t, open(t, path), coords, 1)
		return
	}
	db := open(t, path)
	g := newGame(t, 2, streaming.Config[int]{Store: db, RetryTicks: 1, MaxRetryTicks: 2})
	g.settle()
	for i, c := range coords {
		g.set(c, 1+i)
	}
	// bbolt maps at least the whole file. A hole at its end makes the next mapping
	// fail under a limit that leaves Go's own heap and threads plenty of room.
	must(t, os.Truncate(path, 1<<30))
	makeRoom := limitAddresses(t, 512<<20)
	for range 2 {
		if err := g.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), syscall.ENOMEM.Error()) {
			t.Fatalf("Flush without room for the mapping: %v", err)
		}
	}
	makeRoom()

	g.until("the retry", func(tick streaming.TickResult) bool { return tick.Stats.Unsaved == 0 })
	wantVersions(t, db, coords, 1)
	_, err := Open(path, streaming.Grid{}, testWorld)
	wantError(t, err, ErrInUse)
	must(t, g.Close())
}
