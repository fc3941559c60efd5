package streaming_test

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

// A fake in a user's test ends its goroutine when it calls t.Fatal.

// quitter ends the goroutine that calls it first.
type quitter struct{ done atomic.Bool }

func (q *quitter) call() {
	if !q.done.Swap(true) {
		runtime.Goexit()
	}
}

type quittingReads struct {
	testStore
	quitter
}

func (s *quittingReads) Load(ctx context.Context, c Coord) ([]byte, bool, error) {
	s.call()
	return s.testStore.Load(ctx, c)
}

type quittingSaves struct{ testStore }

func (*quittingSaves) Save(context.Context, []Record) error {
	runtime.Goexit()
	return nil
}

func wantGoexit(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "runtime.Goexit") || !strings.Contains(err.Error(), "goexit_test.go") {
		t.Errorf("the error names no Goexit, or not its place: %v", err)
	}
}

func TestALoadThatEndsItsWorkerFailsAndIsTriedAgain(t *testing.T) {
	for _, inStore := range []bool{false, true} {
		c := Config[content]{Workers: 1}
		if inStore {
			c.Store, c.Codec = &quittingReads{}, &testCodec{}
		}
		withRig(t, Loader{}, c, func(t *testing.T, r *rig) {
			if !inStore {
				var q quitter
				r.source.fail = func(Coord) error { q.call(); return nil }
			}
			r.frames(3)
			wantGoexit(t, r.Explain(Coord{}).Err)
			r.frames(20)
			r.wantResident(Box{})
			ok(t, r.Close())
		})
	}
}

func TestASaveThatEndsItsGoroutineFailsAndLosesNoEdit(t *testing.T) {
	withRig(t, Loader{}, Config[content]{Store: &quittingSaves{}, Codec: &testCodec{}}, func(t *testing.T, r *rig) {
		r.settle()
		ok(t, r.Edit(Coord{}, addEdit))
		wantGoexit(t, r.Close())
		edits := 0
		for _, v := range r.Unsaved() {
			edits += v.Edits
		}
		equal(t, "unsaved edits", edits, 1)
	})
}
