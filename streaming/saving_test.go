package streaming_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/chunkstream/chunkstream/streaming"
)

func (r *rig) frames(n int) (st TickStats) {
	for range n {
		st = r.frame()
	}
	return st
}

func TestRefusedChunksDelayNoHealthyOne(t *testing.T) {
	t.Parallel()
	for _, refusal := range []error{errDisk, fmt.Errorf("not yours: %w", ErrRefused)} {
		withStore(t, Config[content]{AutosaveTicks: 50}, func(t *testing.T, r *rig, store *testStore) {
			bad := firstChunks(100)
			store.err = refusal
			store.setRefuse(func(c Coord) bool { return c.Z < 0 })
			for round, healthy := range []Coord{{}, at(1, 1, 1), at(2, 2, 2)} {
				if round < 2 {
					r.edit(bad...)
				}
				r.edit(healthy)
				st := r.frames(55)
				equal(t, "saved at the next autosave", store.edits()[healthy], 1)
				equal(t, "unsaved", st.Unsaved, 100)
				wantErr(t, st.SaveErr, refusal)
				wantErr(t, r.Explain(bad[0]).Err, refusal)
				r.frames(1000)
			}
			store.setRefuse(nil)
			st := r.frames(515)
			equal(t, "after the store relents", [2]any{st.Unsaved, st.SaveErr}, [2]any{0, nil})
		})
	}
}

func TestAChunkThatCannotBeEncodedStopsNoLoading(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		tracker := must(NewTracker(columns))
		must(tracker.Add(Loader{Radius: 35}))
		walker := must(tracker.Add(Loader{Pos: spot(1), Radius: 1}))
		codec := &testCodec{fail: func(c Coord) bool { return c == Coord{} }}
		s := must(NewStreamer(tracker, Config[content]{Source: &testSource{}, Budget: 6000, Store: &testStore{}, Codec: codec}))
		for tick := range 700 {
			for c := range (Box{Min: at(-35, 0, -35), Max: at(35, 0, 35)}).All() {
				if tick%20 != 1 {
					break
				}
				ok(t, s.Edit(c, func(v *content) { v.Edits++ }))
			}
			ok(t, tracker.Move(walker, spot(1).Add(Vec3{X: 16 * float64(tick)})))
			tracker.Update()
			if st := s.Tick().Stats; st.State != Idle || (st.SaveErr != nil) != (tick > 400) && (tick > 400 || tick < 300) {
				t.Fatalf("tick %d: %+v", tick, st)
			}
			synctest.Wait()
		}
		equal(t, "names the chunk", strings.Contains(s.Close().Error(), "encode chunk (0, 0, 0)"), true)
	})
}

func TestAnOutageIsNotBisected(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]struct {
		err   error
		delay time.Duration
		empty bool // an empty batch fails too
	}{
		"time-outs":             {context.DeadlineExceeded, 30 * time.Second, false},
		"unexplained time-outs": {errDisk, 30 * time.Second, false},
		"a full disk":           {&fs.PathError{Op: "write", Err: syscall.ENOSPC}, 0, false},
		"no connection":         {errDisk, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			withStore(t, Config[content]{}, func(t *testing.T, r *rig, store *testStore) {
				store.err, store.delay, store.refuseEmpty = outage.err, outage.delay, outage.empty
				store.setRefuse(everything)
				r.edit(firstChunks(343)...)
				wantErr(t, r.Close(), outage.err)
				if store.saves > 3 {
					t.Errorf("%d calls of Save", store.saves)
				}
				rescued := maps.Collect(r.Unsaved())
				equal(t, "unsaved, and one's edits", [2]int{len(rescued), rescued[Coord{}].Edits}, [2]int{343, 1})

				store.refuseEmpty, store.delay = false, 0
				store.setRefuse(nil)
				ok(t, r.Close())
				equal(t, "saved and unsaved", [2]int{len(store.edits()), len(maps.Collect(r.Unsaved()))}, [2]int{343, 0})
			})
		})
	}
}

func TestOneFileThatCannotBeWrittenIsNoOutage(t *testing.T) {
	t.Parallel()
	for _, bad := range []Coord{firstChunks(1)[0], {}} {
		withStore(t, Config[content]{}, func(t *testing.T, r *rig, store *testStore) {
			store.err = &fs.PathError{Op: "open", Err: syscall.EACCES}
			store.setRefuse(func(c Coord) bool { return c == bad })
			r.edit(firstChunks(343)...)
			wantErr(t, r.Close(), fs.ErrPermission)
			equal(t, "saved", len(store.edits()), 342)
		})
	}
}

func TestStartFlushIsCarriedOnByTicksWhileEditsGoOn(t *testing.T) {
	t.Parallel()
	withStore(t, Config[content]{}, func(t *testing.T, r *rig, store *testStore) {
		equal(t, "with nothing to save", r.StartFlush().Done(), true)
		r.edit(firstChunks(343)...)
		flush, ticks := r.StartFlush(), 0
		for ; !flush.Done(); ticks++ {
			r.edit(firstChunks(40)...)
			r.frame()
		}
		ok(t, flush.Err())
		equal(t, "saved, and over several ticks", [2]any{len(store.edits()), ticks > 5 && ticks < 20}, [2]any{343, true})

		store.setRefuse(everything)
		r.edit(Coord{})
		flush = r.StartFlush()
		r.frames(10)
		wantErr(t, flush.Err(), errDisk)
		store.setRefuse(nil)
		flush = r.StartFlush()
		ok(t, r.Close())
		equal(t, "ended by Close", [2]any{flush.Done(), flush.Err()}, [2]any{true, nil})
	})
}

func TestDeactivateCanEditEveryChunkThatAPlayerLeaves(t *testing.T) {
	t.Parallel()
	store := &testStore{}
	c := Config[content]{Store: store, Codec: &testCodec{}, Budget: 5000, Deactivate: func(_ Coord, v *content) bool { v.Edits++; return true }}
	withRig(t, Loader{Radius: 8}, c, func(t *testing.T, r *rig) {
		must(r.tracker.Add(Loader{Pos: mid(at(99, 0, 0))}))
		r.settle()
		ok(t, r.tracker.Remove(r.id))
		equal(t, "unsaved", r.frames(150).Unsaved, 0)
		equal(t, "saved on leaving", len(store.edits()), 4913)
		ok(t, r.Close())
		equal(t, "saved by Close", len(store.edits()), 4914)
		for c, edits := range store.edits() {
			equal(t, "edits of "+c.String(), edits, 1)
		}
	})
}

func TestCanEditVetoesEveryWayOfEditing(t *testing.T) {
	t.Parallel()
	errTheirs, theirs := errors.New("theirs"), at(1, 0, 0)
	c := Config[content]{
		CanEdit:    func(c Coord) error { return map[bool]error{true: errTheirs}[c == theirs] },
		Deactivate: func(c Coord, v *content) bool { v.Edits++; return c == theirs },
	}
	withStore(t, c, func(t *testing.T, r *rig, store *testStore) {
		wantErr(t, r.Edit(theirs, func(*content) { t.Error("ran") }), errTheirs)
		wantErr(t, r.EditAll([]Coord{{}, theirs}, func([]*content) { t.Error("ran") }), errTheirs)
		r.moveTo(at(20, 0, 0))
		r.settle()
		r.moveTo(Coord{})
		r.settle()
		equal(t, "the change made in Deactivate", r.editsOf(theirs), 0)
		ok(t, r.Close())
		equal(t, "saved", len(store.edits()), 0)
	})
}

func TestSaveGeneratedStoresEachChunkOnceAndReportsNoEdit(t *testing.T) {
	t.Parallel()
	for _, workers := range []int{0, 2} {
		withStore(t, Config[content]{SaveGenerated: true, Workers: workers, Slots: Unbounded(0)}, func(t *testing.T, r *rig, store *testStore) {
			store.hold(true)
			r.edit(Coord{})
			for _, x := range []int32{20, 0, 20} {
				r.moveTo(at(x, 0, 0))
				r.settle()
			}
			store.hold(false)
			r.frames(3)
			r.moveTo(Coord{})
			r.settle()
			equal(t, "generated, stored and reported", [3]int{len(r.source.calls), len(store.edits()), len(r.changed(ChunkEdited))}, [3]int{686, 686, 1})
			equal(t, "the edit", [2]int{r.editsOf(Coord{}), store.edits()[Coord{}]}, [2]int{1, 1})
		})
	}
}

func TestPregenerateStoresWhatIsMissingBehindThePlayer(t *testing.T) {
	t.Parallel()
	box := Box{Min: at(-10, -10, -10), Max: at(9, 9, 9)}
	for _, workers := range []int{0, 3} {
		withStore(t, Config[content]{Workers: workers, Slots: Unbounded(0)}, func(t *testing.T, r *rig, store *testStore) {
			r.edit(Coord{})
			request := must(r.Pregenerate(box))
			r.frames(4)
			done, total := request.Progress()
			equal(t, "under way", done > 0 && done < total && total == 8000, true)
			request.Cancel()
			wantErr(t, request.Err(), context.Canceled)

			request = must(r.Pregenerate(box))
			edits := map[Coord]int{{}: 1}
			for tick := int32(0); !request.Done(); tick++ {
				player := at(tick/4%10, 0, 0)
				r.moveTo(player)
				st := r.frame()
				if tick%4 == 3 {
					equal(t, "the player's view", st.State, Idle)
					r.edit(player)
					edits[player]++
				}
				if tick > 400 || r.Footprint() > 2500 {
					t.Fatalf("tick %d holds %d pages and chunks: %+v", tick, r.Footprint(), st)
				}
			}
			ok(t, request.Err())
			stored := store.edits()
			for c := range box.All() {
				if _, found := stored[c]; !found {
					t.Fatalf("%v is not stored", c)
				}
			}
			equal(t, "generated about once", len(r.source.calls) < 8000+2000, true)
			ok(t, r.Close())
			for c, n := range edits {
				equal(t, "edits of "+c.String(), store.edits()[c], n)
			}
		})
	}
}

func TestPregenerateNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{Store: &testStore{}, Codec: &paddedCodec{}, Source: failing(func(c Coord) bool { return c.X == 1 })})
	for want, box := range map[string]Box{
		"is empty": {Min: at(1, 0, 0)}, "outside the grid": {Min: at(0, 1, 0), Max: at(0, 9, 0)},
		"above the limit": {Min: at(-1<<31, -1<<31, -1<<31), Max: at(1<<31-1, 1<<31-1, 1<<31-1)},
	} {
		if _, err := s.Pregenerate(box); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := newServer(t, columns, Config[int32]{}).Pregenerate(Box{})
	wantErr(t, err, ErrInvalid)
	request := must(s.Pregenerate(Box{Max: at(2, 5, 0)}))
	s.frame()
	unfinished := must(s.Pregenerate(Box{Max: at(0, 0, 99)}))
	ok(t, s.Close())
	wantErr(t, request.Err(), errSource)
	wantErr(t, unfinished.Err(), ErrClosed)
	equal(t, "stored", s.LastTick().Totals.Saved, 2)
}

func TestTheLoggerHearsOfTroubleAndItsEndWithoutAFlood(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	withStore(t, Config[content]{Logger: slog.New(slog.NewTextHandler(&log, nil)), MaxRetryTicks: 8}, func(t *testing.T, r *rig, store *testStore) {
		equal(t, "a healthy log", log.String(), "")
		store.setRefuse(everything)
		r.edit(Coord{})
		r.source.fail = func(Coord) error { panic("broken") }
		r.moveTo(at(20, 0, 0))
		r.frames(100)
		store.setRefuse(nil)
		r.source.fail = nil
		r.frames(100)
		for _, want := range []string{"chunks failed to load", "saving_test.go", "saving is failing", "saving works again", "failing_loads", "no longer stalled"} {
			equal(t, want, strings.Contains(log.String(), want), true)
		}
		equal(t, "few lines", strings.Count(log.String(), "\n") < 12, true)
	})
}
