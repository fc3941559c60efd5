package streaming_test

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/chunkstream/chunkstream/streaming"
)

func addEdit(v *content) { v.Edits++ }

func TestFetchWaitsForNoInvalidationEvenWhilePaused(t *testing.T) {
	for _, workers := range []int{0, 1} {
		withRig(t, Loader{Radius: 5}, Config[content]{Workers: workers, Budget: 100}, func(t *testing.T, r *rig) {
			r.settle()
			ok(t, r.SetBudget(1))
			r.SetPaused(true)
			for c := range cube(Coord{}, 5).All() {
				r.Invalidate(c)
			}
			r.frame()
			request := r.Fetch(at(99, 0, 0), nil)
			r.frame()
			r.frame()
			equal(t, "fetched", request.Done(), true)
		})
	}
}

func TestShutdownPastItsDeadlineEndsEverySaveAndFlush(t *testing.T) {
	for _, wait := range []time.Duration{0, time.Second} {
		store := &testStore{delay: time.Hour}
		withRig(t, Loader{}, Config[content]{Store: store, Codec: &testCodec{}}, func(t *testing.T, r *rig) {
			r.settle()
			ok(t, r.Edit(Coord{}, addEdit))
			flush := r.StartFlush()
			ctx, cancel := context.WithTimeout(context.Background(), wait)
			defer cancel()
			wantErr(t, r.Shutdown(ctx), context.DeadlineExceeded)
			synctest.Wait()
			equal(t, "saves under way", store.saves-store.cancelled, 0)
			wantErr(t, flush.Err(), context.Canceled)
			ok(t, r.Close())
			equal(t, "saved", store.edits(), map[Coord]int{{}: 1})
		})
	}
}

func TestAVetoedChangeInDeactivateIsNotSavedWithItsGeneratedChunk(t *testing.T) {
	// After one frame the chunk has yet to be encoded, and after two it is being written.
	for frames := 1; frames <= 2; frames++ {
		var veto error
		store := &testStore{}
		withRig(t, Loader{}, Config[content]{
			Store: store, Codec: &testCodec{}, SaveGenerated: true, Slots: Unbounded(0),
			CanEdit:    func(Coord) error { return veto },
			Deactivate: func(_ Coord, v *content) bool { v.Edits++; return true },
		}, func(t *testing.T, r *rig) {
			store.hold(true)
			defer store.hold(false)
			for range frames {
				r.frame()
			}
			veto = errSource
			r.moveTo(at(9, 0, 0))
			r.frame()
			r.moveTo(Coord{})
			r.frame()
			store.hold(false)
			for range 4 {
				r.frame()
			}
			v, resident := r.Get(Coord{})
			equal(t, "resident, edits there and in the store", [3]any{resident, v.Edits, store.edits()[Coord{}]}, [3]any{true, 0, 0})
		})
	}
}

func TestAFailureIsForgottenWithItsChunkThoughThatWasBlocked(t *testing.T) {
	withRig(t, Loader{}, Config[content]{Slots: Modular(1, 1, 1), RetryTicks: 1, MaxRetryTicks: 1}, func(t *testing.T, r *rig) {
		r.source.fail = func(c Coord) error { return map[bool]error{true: errSource}[c == Coord{}] }
		r.frame()
		other := must(r.tracker.Add(Loader{Pos: mid(at(1, 0, 0))}))
		r.frame()
		equal(t, "failed", r.frame().Failed, 1)
		ok(t, r.tracker.Remove(r.id))
		ok(t, r.tracker.Remove(other))
		equal(t, "failed, once nothing is wanted", r.frame().Failed, 0)
	})
}

func TestNoTimeBudgetIsTooSmallToLoad(t *testing.T) {
	t.Parallel()
	tracker, _ := started(Loader{Radius: 1})
	s := must(NewStreamer(tracker, Config[int32]{Source: trivial, TimeBudget: time.Nanosecond}))
	defer s.Close()
	for ticks := 0; s.Tick().Stats.TotalLoaded < 27; ticks++ {
		if ticks == 1_000_000 {
			t.Fatal(s.Explain(Coord{}))
		}
	}
}

// The rig's clock stands still, so only the count can end these ticks.
func TestATimeBudgetSpreadsAMassDepartureHoweverLargeTheBudget(t *testing.T) {
	withRig(t, Loader{Radius: 17}, Config[content]{Budget: 1 << 20, TimeBudget: 2 * time.Millisecond}, func(t *testing.T, r *rig) {
		r.settle()
		r.frames(10)
		ok(t, r.tracker.Remove(r.id))
		total := 0
		for range 20 {
			r.changes = nil
			r.frame()
			n := 0
			for _, c := range r.changes {
				if c.Kind == ChunkDeactivated {
					n++
				}
			}
			if total += n; n > 16_000 {
				t.Errorf("one tick deactivated %d chunks", n)
			}
		}
		equal(t, "chunks deactivated", total, 35*35*35)
	})
}

func TestACurveThatOutlastsTheTimeBudgetStopsNoLoading(t *testing.T) {
	withRig(t, Loader{}, Config[content]{TimeBudget: time.Millisecond}, func(t *testing.T, r *rig) {
		must(r.Predict(&busyCurve{call: func() { time.Sleep(2 * time.Millisecond) }}))
		for range 40 {
			r.frame()
		}
		r.wantResident(cube(Coord{}, 0))
	})
}

func TestTickRepeatsNoChangeAfterACloseThatPanicked(t *testing.T) {
	t.Parallel()
	tracker, _ := started(Loader{})
	left := 2
	s := must(NewStreamer(tracker, Config[content]{Source: &testSource{}, Sink: faultySink{testSink: newSink(), left: &left}}))
	equal(t, "changes", len(s.Tick().Changes), 1)
	equal(t, "panic", panicOf(func() { _ = s.Close() }), "once")
	equal(t, "changes after Close", len(s.Tick().Changes), 0)
	ok(t, s.Close())
}

func TestAChunkTooLargeForAllTheBytesLoadsOnceItHasShrunk(t *testing.T) {
	for _, byEdit := range []bool{false, true} {
		// Only the source's first result, unedited, is too large.
		size := func(v content) int64 { return map[bool]int64{true: 11}[v == content{} || byEdit && v.Edits == 0] }
		withRig(t, Loader{}, Config[content]{Slots: Bytes(10), Size: size}, func(t *testing.T, r *rig) {
			r.wantState(r.settle(), Stalled, StallNoSlot)
			if byEdit {
				r.Fetch(Coord{}, func(content, error) { ok(t, r.Edit(Coord{}, addEdit)) })
			} else {
				r.Invalidate(Coord{})
			}
			r.frame()
			r.frame()
			r.wantResident(cube(Coord{}, 0))
		})
	}
}

func TestFetchGetsAResidentChunkThoughItsPregenerationFails(t *testing.T) {
	withRig(t, Loader{}, Config[content]{Store: &testStore{}, Codec: &testCodec{}, Workers: 1}, func(t *testing.T, r *rig) {
		r.settle()
		r.source.fail = func(Coord) error { return errSource }
		pregeneration := must(r.Pregenerate(cube(Coord{}, 0)))
		r.frame()
		fetch := r.Fetch(Coord{}, nil)
		r.settle()
		wantErr(t, pregeneration.Err(), errSource)
		equal(t, "fetched", [2]any{fetch.Done(), fetch.Err()}, [2]any{true, nil})
	})
}

func TestEveryKindOfLoadWorksAtTheEndsOfInt32(t *testing.T) {
	const lo, hi = math.MinInt32, math.MaxInt32
	corner, opposite := at(hi-2, lo+2, hi-2), at(lo, hi, lo)
	for _, slots := range []Slots{Unbounded(0), LRU(152), Modular(7, 6, 6)} {
		store := &testStore{}
		c := Config[content]{Slots: slots, Store: store, Codec: &testCodec{}, Budget: 50, Workers: 1}
		withRig(t, Loader{Pos: mid(corner), Radius: 2, View: looking(Vec3{X: 1})}, c, func(t *testing.T, r *rig) {
			outbox, sent := must(r.Outbox(r.id)), 0
			pregeneration := must(r.Pregenerate(Box{Min: at(lo, hi-1, lo), Max: at(lo+1, hi, lo+1)}))
			r.Fetch(opposite, func(content, error) { ok(t, r.Edit(opposite, addEdit)) })
			for range 20 {
				r.frame()
			}
			r.wantResident(cube(corner, 2))
			for _, more := outbox.Next(); more; _, more = outbox.Next() {
				sent++
			}
			equal(t, "sent, pregenerated, stored and edits", [4]any{sent, pregeneration.Done(), len(store.edits()), store.edits()[opposite]}, [4]any{125, true, 8, 1})
			r.moveTo(at(lo+2, hi-2, lo+2))
			r.settle()
			r.wantResident(cube(at(lo+2, hi-2, lo+2), 2))
			ok(t, r.Check())
		})
	}
}

func TestASourceThatWasNotReadyIsForgottenOnceAnEditEndsThePregeneration(t *testing.T) {
	withRig(t, Loader{}, Config[content]{Store: &testStore{}, Codec: &testCodec{}, Slots: Unbounded(0)}, func(t *testing.T, r *rig) {
		r.settle()
		r.source.fail = func(Coord) error { return ErrNotReady }
		request := must(r.Pregenerate(cube(Coord{}, 0)))
		r.frames(3)
		r.edit(Coord{})
		r.frames(100)
		ok(t, r.Flush(t.Context()))
		ok(t, r.tracker.Remove(r.id))
		r.frames(4)
		equal(t, "done, and what is left", [2]any{request.Done(), r.Footprint()}, [2]any{true, 0})
	})
}

func TestAChunkThatFailedAndCanGetNoSlotStallsForTheSlot(t *testing.T) {
	withRig(t, Loader{}, Config[content]{Slots: LRU(1), RetryTicks: 4, MaxRetryTicks: 4}, func(t *testing.T, r *rig) {
		r.source.fail = func(c Coord) error { return map[bool]error{true: errSource}[c == Coord{}] }
		r.frame()
		must(r.tracker.Add(Loader{Pos: mid(at(5, 0, 0))}))
		r.frame()
		r.source.fail = nil
		r.wantState(r.frames(10), Stalled, StallNoSlot)
	})
}
