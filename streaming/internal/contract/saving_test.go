package contract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// wantHonest checks, after each Save that the gate lets through, that a flush is done only
// once the store has at least the given marks, and that it does end.
func (r *rig) wantHonest(flush *streaming.Request, g gate, marks map[coord]int) {
	r.Helper()
	for saves := 0; !flush.Done(); saves++ {
		r.want(saves < 20, "the flush never ends")
		select {
		case g <- struct{}{}:
		default:
		}
		r.frames(3)
	}
	r.ok(flush.Err())
	for c, n := range marks {
		r.want(r.disk.mark(c) >= n, "the flush is done, and the store has %d for %v, want %d", r.disk.mark(c), c, n)
	}
}

func TestAFlushWaitsForAnEditThatALaterOneHasReplaced(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{AutosaveTicks: 1})
		g := r.holdSaves()
		r.edit(home)
		r.frames(2)
		r.edit(beside)
		flush := r.StartFlush()
		r.frame()
		r.edit(beside)
		r.frames(2)
		r.wantHonest(flush, g, map[coord]int{home: 1, beside: 1})
	})
}

func TestAFlushWaitsForAnEditThatALaterTransactionHasJoined(t *testing.T) {
	for _, pair := range [][]coord{{home, beside}, {beside, home}} {
		t.Run(fmt.Sprint(pair[0]), func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				r.begin(config{})
				g := r.holdSaves()
				r.edit(home)
				flush := r.StartFlush()
				r.ok(r.EditAll(pair, bumpAll))
				r.frames(3)
				r.wantHonest(flush, g, map[coord]int{home: 1})
			})
		})
	}
}

func TestAFlushWaitsForAnEditMadeDuringTheChunksSave(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{AutosaveTicks: 1})
		g := r.holdSaves()
		r.edit(home)
		r.frames(2)
		r.edit(home)
		r.wantHonest(r.StartFlush(), g, map[coord]int{home: 2})
	})
}

func TestAFlushWaitsForMoreEditsThanATickEncodesOrABatchHolds(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{})
		r.join(home, 9)
		r.rest()
		g, marks := r.holdSaves(), map[coord]int{}
		for c := range around(home, 9).All() {
			r.edit(c)
			marks[c] = 1
		}
		r.wantHonest(r.StartFlush(), g, marks)
	})
}

func TestAFlushEndsThoughEditsGoOn(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{AutosaveTicks: 1})
		r.disk.saving.set(takes[[]coord](3 * frameTime))
		r.edit(home)
		flush := r.StartFlush()
		r.within(10, "the flush", func() bool {
			r.edit(home, beside)
			return flush.Done()
		})
		r.want(flush.Err() == nil && r.disk.mark(home) >= 1, "the flush gives %v", flush.Err())
	})
}

func TestAFlushFailsWithItsCauseAndTheEditIsSavedLater(t *testing.T) {
	refusal := fmt.Errorf("too large: %w", streaming.ErrRefused)
	for name, c := range map[string]struct {
		cause error
		fail  func(*rig)
	}{
		"outage":  {errDisk, func(r *rig) { r.disk.saving.set(always[[]coord](errDisk)) }},
		"refusal": {refusal, func(r *rig) { r.disk.saving.set(refuses(func(c coord) bool { return c == home }, refusal)) }},
		"encode":  {errDisk, func(r *rig) { r.codec.encoding = func(plot) error { return errDisk } }},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				id := r.begin(config{AutosaveTicks: 20})
				c.fail(r)
				r.edit(home)
				flush := r.StartFlush()
				r.within(10, "the flush", flush.Done)
				r.wantErr(flush.Err(), c.cause)
				r.wantErr(r.Flush(r.Context()), c.cause)
				r.moveTo(id, far)
				r.wantErr(r.rest().SaveErr, c.cause)

				r.disk.saving.set(nil)
				r.codec.encoding = nil
				r.within(100, "the retry", func() bool { return r.last.Stats.Unsaved == 0 && r.last.Stats.SaveErr == nil })
				r.wantSaved(home, 1)
			})
		})
	}
}

func refuses(which func(coord) bool, err error) func(context.Context, []coord) error {
	return func(_ context.Context, batch []coord) error {
		if slices.ContainsFunc(batch, which) {
			return err
		}
		return nil
	}
}

func TestAnEditIsThereOnReturningWhileItsSaveIsUnderWay(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{Store: &indexedDisk{disk: r.disk}})
		g := r.holdSaves()
		r.edit(home)
		for _, c := range []coord{far, home} {
			r.moveTo(id, c)
			r.rest()
		}
		r.wantEverywhere(home, 1)
		r.edit(home)
		r.moveTo(id, far)
		r.rest()
		r.letOne(g) // the older version
		r.frames(2)
		r.moveTo(id, home)
		r.rest()
		r.wantEverywhere(home, 2)
	})
}

func TestAChunkStaysUnsavedWhileANewerRecordOfItWaitsForTheStore(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{AutosaveTicks: 1})
		r.edit(home)
		r.frame() // the store takes it, and no tick has heard so
		r.disk.saving.set(always[[]coord](streaming.ErrRefused))
		r.edit(home)
		r.wantErr(r.Flush(r.Context()), streaming.ErrRefused)
		r.want(maps.Collect(r.Unsaved())[home].n == 2, "the refused edit counts as saved")
	})
}

func TestATransactionReachesTheStoreInOneBatchAndEveryLevelInOneTick(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		from, to := at(-2, 0), at(2, 0)
		r.disk.saving.set(func(_ context.Context, batch []coord) error {
			if slices.Contains(batch, from) != slices.Contains(batch, to) {
				r.Errorf("the batch %v tears the transaction", batch)
			}
			return nil
		})
		r.ok(r.EditAll([]coord{from, to}, func(p []*plot) { p[0].n, p[1].n = 3, 4 }))
		r.frame()
		r.wantEverywhere(from, 3)
		r.wantEverywhere(to, 4)
		r.moveTo(id, at(3, 0)) // only one of the two leaves
		r.within(5, "the save", func() bool { return r.disk.mark(from) == 3 })
		r.wantSaved(to, 4)
	})
}

func TestABadTransactionChangesNothing(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.wantErr(r.EditAll([]coord{home, far}, bumpAll), streaming.ErrNotResident)
		r.wantErr(r.EditAll([]coord{home, home}, bumpAll), streaming.ErrInvalid)
		r.wantErr(r.EditAll(nil, bumpAll), streaming.ErrInvalid)
		r.wantErr(r.EditAll([]coord{home}, nil), streaming.ErrInvalid)
		r.wantErr(r.EditAll(slices.Collect(around(home, 8).All()), bumpAll), streaming.ErrLimit)
		r.want(r.frame().Unsaved == 0 && len(r.changes) == 0, "%+v", r.last)

		panicOf(func() {
			_ = r.EditAll([]coord{home, beside}, func(p []*plot) {
				r.wantErr(r.Flush(r.Context()), streaming.ErrInvalid)
				p[0].n++
				panic("half done")
			})
		})
		r.frame()
		r.wantEverywhere(home, 0)
	})
}

func TestDiscardGivesUpATransactionWholeAtEveryLevel(t *testing.T) {
	for _, leave := range []bool{false, true} {
		t.Run(fmt.Sprintf("left_%v", leave), func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				r.disk.put(home, 7)
				id := r.begin(config{})
				r.disk.saving.set(always[[]coord](streaming.ErrRefused))
				r.want(!r.Discard(home), "a saved chunk was discarded")
				r.ok(r.EditAll([]coord{home, at(-1, -1)}, bumpAll))
				r.wantErr(r.Flush(r.Context()), streaming.ErrRefused)
				if leave { // only the coarsest level still holds the chunks
					r.moveTo(id, at(7, 0))
				}
				r.rest()
				r.want(r.Discard(home), "it was not discarded")
				r.want(len(maps.Collect(r.Unsaved())) == 0, "something is still unsaved")
				r.want(r.Edit(home, bump) != nil, "the discarded content was edited")
				r.disk.saving.set(nil)
				r.rest()
				r.moveTo(id, home)
				r.rest()
				r.wantEverywhere(home, 7)
				r.wantEverywhere(at(-1, -1), 0)
				r.ok(r.Close())
				r.wantSaved(home, 7)
				r.wantSaved(at(-1, -1), -1)
			})
		})
	}
}

func TestDiscardDoesNothingWhileTheChunkIsBeingWritten(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		g := r.holdSaves()
		r.edit(home)
		flush := r.StartFlush()
		r.frame()
		r.want(!r.Discard(home), "it was discarded")
		r.wantHonest(flush, g, map[coord]int{home: 1})
		r.wantEverywhere(home, 1)
	})
}

func TestAWalkerWhoseEditsCannotBeSavedStallsAtMaxUnsaved(t *testing.T) {
	for name, fail := range map[string]func(*rig){
		"encode": func(r *rig) { r.codec.encoding = func(plot) error { return errDisk } },
		"outage": func(r *rig) { r.disk.saving.set(always[[]coord](errDisk)) },
		"hang":   func(r *rig) { r.disk.saving.set(takes[[]coord](300 * frameTime)) },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				id := r.begin(config{MaxUnsaved: 8})
				fail(r)
				var edited []coord
				for x := range int32(100) {
					r.moveTo(id, at(x, 0))
					r.frames(2)
					if r.Edit(at(x, 0), bump) == nil {
						edited = append(edited, at(x, 0))
					}
				}
				// The chunks that were in view when the eighth left can still be edited.
				stats := r.frame()
				r.want(stats.Unsaved >= 8 && stats.Unsaved <= 8+8 && stats.Reason == streaming.StallSaveQueueFull, "%+v", stats)

				r.codec.encoding = nil
				r.disk.saving.set(nil)
				r.within(600, "the view", r.ready(id))
				r.ok(r.Flush(r.Context()))
				for _, c := range edited {
					r.wantSaved(c, 1)
				}
			})
		})
	}
}

func TestEncodeMayNotEditOrFlush(t *testing.T) {
	for name, save := range map[string]func(*rig){
		"tick":  func(r *rig) { r.within(3, "the flush", r.StartFlush().Done) },
		"flush": func(r *rig) { r.ok(r.Flush(r.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				r.begin(config{})
				var errs []error
				r.codec.encoding = func(plot) error {
					r.codec.encoding = nil
					errs = []error{r.Edit(home, bump), r.EditAll([]coord{home, beside}, bumpAll), r.Flush(r.Context()), r.Close()}
					return nil
				}
				r.edit(home)
				save(r)
				r.want(len(errs) > 0, "nothing was encoded")
				for _, err := range errs {
					r.wantErr(err, streaming.ErrInvalid)
				}
				r.frame()
				r.wantEverywhere(home, 1)
				r.wantSaved(home, 1)
			})
		})
	}
}

func TestShutdownAgainWithAnEndedContextSucceeds(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.edit(home)
		ctx, cancel := context.WithCancel(r.Context())
		r.ok(r.Shutdown(ctx))
		cancel()
		for range 50 {
			r.ok(r.Shutdown(ctx))
		}
		r.wantSaved(home, 1)
		r.wantErr(r.Edit(home, bump), streaming.ErrClosed)
	})
}

func TestShutdownReturnsAtItsDeadlineAndKeepsTheEdits(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.disk.saving.set(takes[[]coord](forever))
		r.edit(home)
		flush := r.StartFlush()
		r.frame()
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		r.wantErr(r.Shutdown(ctx), context.DeadlineExceeded)
		r.want(flush.Done() && flush.Err() != nil, "the flush: %v, %v", flush.Done(), flush.Err())
		r.wantErr(r.StartFlush().Err(), streaming.ErrClosed)
		unsaved := maps.Collect(r.Unsaved())
		r.want(len(unsaved) == 1 && unsaved[home].n == 1, "Unsaved yields %v", unsaved)

		r.disk.saving.set(nil)
		r.ok(r.Close())
		r.wantSaved(home, 1)
	})
}

func TestShutdownSavesTheEditsThoughTheSourceHangs(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.begin(config{})
		stuck := make(gate)
		defer close(stuck)
		r.source.during.set(func(context.Context, key) error {
			<-stuck
			return nil
		})
		r.join(far, 8)
		r.frame()
		r.edit(home)
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		r.wantErr(r.Shutdown(ctx), context.DeadlineExceeded)
		r.wantSaved(home, 1)
	})
}

func TestCanEditVetoesEveryWayOfEditing(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{
			CanEdit: func(c coord) error {
				switch c {
				case beside, far:
					return errVeto
				case at(0, 1):
					panic("a bad rule")
				}
				return nil
			},
			Deactivate: func(c coord, p *plot) bool {
				if c == beside {
					p.n++
				}
				return c == beside
			},
		})
		r.wantErr(r.Edit(beside, bump), errVeto)
		r.wantErr(r.EditAll([]coord{home, beside}, bumpAll), errVeto)
		r.want(r.Edit(at(0, 1), bump) != nil, "a panic in CanEdit is no refusal")
		r.within(r.loadTicks(), "the fetch", r.Fetch(far, func(plot, error) { r.wantErr(r.Edit(far, bump), errVeto) }).Done)
		for _, c := range []coord{at(7, 0), home} {
			r.moveTo(id, c)
			r.rest()
		}
		r.wantEverywhere(home, 0)
		r.wantEverywhere(beside, 0)
		if err := r.Close(); err != nil && !errors.Is(err, errVeto) {
			r.Fatal(err)
		}
		r.want(r.disk.records.Len() == 0, "the store has %d records", r.disk.records.Len())
	})
}

func TestDeactivateWritesBackOnceForEachActivation(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{Deactivate: func(c coord, p *plot) bool {
			r.want(p.key == base(c), "Deactivate of %v got %v", c, p.key)
			p.n++
			return true
		}})
		id := r.join(home, 2)
		for _, c := range []coord{home, at(7, 0), far, home} {
			r.moveTo(id, c)
			r.rest()
		}
		r.wantEverywhere(home, 1)
		r.ok(r.Close())
		for c := range r.activated {
			r.wantSaved(c, r.count(streaming.ChunkActivated, c))
		}
		r.want(r.disk.records.Len() == len(r.activated), "%d records for %d chunks", r.disk.records.Len(), len(r.activated))
	})
}

func TestAFlushFromInsideSizeMayLetGoOfTheChunkThatIsMeasured(t *testing.T) {
	each(t, streamers, func(r *rig) {
		flush := false
		r.start(config{Slots: streaming.Bytes(1), Cost: func(plot) float64 { return 1 }, Size: func(plot) int64 {
			if flush {
				r.disk.saving.set(nil)
				r.ok(r.Flush(r.Context()))
			}
			return 1
		}})
		id := r.join(home, 0)
		r.rest()
		r.disk.saving.set(always[[]coord](errDisk))
		r.edit(home)
		r.moveTo(id, far)
		r.within(5, "the eviction", r.shows(home, -1))
		r.frames(3)
		flush = true
		r.moveTo(id, home)
		r.within(5, "the edited chunk", r.shows(home, 1))
	})
}

func TestAnEditFromInsideSizeIsMeasured(t *testing.T) {
	each(t, streamers, func(r *rig) {
		r.start(config{Slots: streaming.Bytes(10), Size: func(p plot) int64 {
			if p.n == 1 {
				r.ok(r.Edit(home, func(p *plot) { p.n = 1000 }))
			}
			return int64(max(p.n, 1))
		}})
		r.join(home, 0)
		r.rest()
		r.edit(home)
		r.within(3, "the eviction of a chunk of size 1,000", r.shows(home, -1))
		r.ok(r.Flush(r.Context()))
		r.wantSaved(home, 1000)
	})
}
