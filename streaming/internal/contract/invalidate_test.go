package contract

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

func TestInvalidateReplacesAChunkWithoutAGapAndRefusesEditsMeanwhile(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.overwrite(home, 7)
		r.wantErr(r.Edit(home, bump), streaming.ErrStale)
		r.wantErr(r.EditAll([]coord{beside, home}, bumpAll), streaming.ErrStale)
		r.want(r.mark(home) == 0 && r.mark(beside) == 0, "before the reload, the chunks have %d and %d", r.mark(home), r.mark(beside))
		r.within(r.loadTicks(), "the reload", r.shows(home, 7))
		r.rest()
		r.wantEverywhere(home, 7)
		r.want(slices.Equal(r.changes, []streaming.Change{{Kind: streaming.ChunkEdited, Pos: home}}), "the changes are %v", r.changes)
		r.want(r.last.Totals.Evicted == 0 && r.last.Stats.Unsaved == 0, "%+v", r.last)
		r.edit(home)
	})
}

func TestAChunkThatKeepsBeingInvalidatedArrivesAndKeepsBeingRenewed(t *testing.T) {
	for _, c := range []struct{ every, loadTicks int }{{1, 0}, {1, 3}, {5, 30}} {
		t.Run(fmt.Sprintf("every_%d_while_a_load_takes_%d", c.every, c.loadTicks), func(t *testing.T) {
			each(t, withWorkers, func(r *rig) {
				r.start(config{})
				r.source.during.set(only(base(home), takes[key](time.Duration(c.loadTicks)*frameTime)))
				r.join(home, 1)
				// The longest wait: a load that starts again, and then one that finishes.
				lag := 2*(c.loadTicks+2) + c.every
				var latest []int // at each tick
				var fetches []*answer
				for tick := range 4 * lag {
					if tick%c.every == 0 {
						r.source.change(base(home))
						r.invalidate(base(home))
						r.want(r.Edit(home, bump) != nil, "a stale chunk was edited at tick %d", tick)
					}
					latest, fetches = append(latest, 1+tick/c.every), append(fetches, r.fetch(home))
					r.frame()
					if then := tick - lag; then >= 0 {
						r.want(r.mark(home) >= latest[then], "at tick %d it has %d of %d: %s", tick, r.mark(home), latest[tick], r.explain(base(home)))
						r.want(fetches[then].Done(), "the fetch of tick %d is unanswered at tick %d", then, tick)
					}
				}
				r.within(lag, "the last content", r.shows(home, latest[len(latest)-1]))
				r.rest()
				for tick, a := range fetches {
					r.want(a.calls == 1 && a.err == nil && a.plot.n >= latest[tick], "the fetch made after change %d got %+v", latest[tick], a)
				}
				r.edit(home)
			})
		})
	}
}

func TestAnOvertakenLoadStartsAgainOnceAndThenFinishesAsStale(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{})
		g := make(gate)
		r.source.during.set(only(base(home), waitsAt[key](g)))
		r.join(home, 0)
		var asked []key
		for want := range 2 {
			r.frames(3)
			asked = append(asked, r.source.calls()...)
			r.want(occurrences(asked, base(home)) == want+1, "after %d invalidations the source was asked for %v", want, asked)
			r.source.change(base(home))
			r.invalidate(base(home))
		}
		late := r.fetch(home)
		r.frames(3)
		r.want(occurrences(r.source.calls(), base(home)) == 0, "the load started a third time")

		r.letOne(g)
		r.within(1, "the stale result", r.shows(home, 1))
		r.wantErr(r.Edit(home, bump), streaming.ErrStale)
		r.frames(3)
		r.want(!late.Done(), "a fetch got content older than an Invalidate before it: %+v", late)

		r.letOne(g)
		r.within(1, "the renewal", r.shows(home, 2))
		r.within(1, "the fetch", late.Done)
		r.want(late.plot.n == 2, "the fetch got %+v", late)
		r.edit(home)
	})
}

func TestAFloodOfInvalidationsStarvesNoJoinerAndIsNotStarved(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		const budget = 4
		r.start(config{})
		r.join(home, 4)
		r.rest()
		r.ok(r.SetBudget(budget))
		flooded, round := slices.Collect(around(home, 4).All())[:16*budget], 0
		flood := func(until func() bool) func() bool {
			return func() bool {
				round++
				for _, c := range flooded {
					r.overwrite(c, round)
				}
				return until()
			}
		}
		// With half of the budget, the joiner's 25 to 100 chunks take 50 ticks at most.
		r.within(100, "the joiner's view", flood(r.ready(r.join(far, 2))))

		r.join(at(-far.X, 0), 40)
		since := round
		r.within(100, "a reload of each chunk, beside a large join", flood(func() bool {
			return !slices.ContainsFunc(flooded, func(c coord) bool { return r.mark(c) <= since })
		}))
	})
}

func TestInvalidateFromAFetchCallbackReachesTheNextCallback(t *testing.T) {
	for name, pair := range map[string][2]coord{"in_view": {home, beside}, "far_away": {far, at(far.X+1, far.Z)}} {
		t.Run(name, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				r.begin(config{})
				var order []coord
				for i, c := range pair {
					r.Fetch(c, func(p plot, err error) {
						r.ok(err)
						order = append(order, c)
						if len(order) == 1 {
							r.overwrite(pair[1-i], 7)
							return
						}
						r.want(p.n == 7, "the second callback got %d, want the newer 7", p.n)
						r.edit(c)
					})
				}
				r.within(6, "both answers", func() bool { return len(order) == 2 })
				r.ok(r.Flush(r.Context()))
				r.wantSaved(order[1], 8)
			})
		})
	}
}

// The chunks of one batch have all been read when the first is announced.
func TestInvalidateFromTheSinkReachesTheRestOfTheBatch(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		r.sink.told = func(call string, k key) {
			if call != "Put" || k.Level > 0 || !around(far, 3).Contains(k.Pos) {
				return
			}
			r.sink.told = nil
			for c := range around(far, 3).All() {
				r.overwrite(c, 7)
				r.want(r.Edit(c, bump) != nil, "chunk %v was edited straight after Invalidate", c)
			}
		}
		r.ok(r.Remove(id))
		r.join(far, 3)
		r.rest()
		for c := range around(far, 3).All() {
			r.wantEverywhere(c, 7)
		}
	})
}

func TestInvalidateFromInsideTheSourceIsNotLost(t *testing.T) {
	each(t, withoutWorkers, func(r *rig) {
		r.start(config{})
		r.source.during.set(only(base(beside), func(context.Context, key) error {
			r.source.during.set(nil)
			for c := range around(home, 2).All() {
				r.overwrite(c, 7)
			}
			return nil
		}))
		r.join(home, 2)
		r.join(far, 2)
		r.rest()
		for c := range around(home, 2).All() {
			r.wantEverywhere(c, 7)
		}
	})
}

func TestInvalidateEndsAFailuresWait(t *testing.T) {
	for _, resident := range []bool{false, true} {
		t.Run(fmt.Sprintf("resident_%v", resident), func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				r.start(config{})
				r.join(home, 1)
				if resident {
					r.rest()
				}
				r.source.during.set(only(base(beside), always[key](errSource)))
				r.invalidate(base(beside))
				r.frames(540)
				attempts := r.count(streaming.ChunkLoadFailed, beside)
				r.want(attempts == 7, "%d attempts, want 7 with waits that double from 8 ticks", attempts)
				r.overwrite(beside, 7)
				r.within(r.loadTicks(), "the mended chunk", r.shows(beside, 7))
				r.want(r.rest().Failed == 0, "%+v", r.last.Stats)
			})
		})
	}
}

func TestInvalidateKeepsAnUnsavedEditAndLoadsAgainOnceThatIsSaved(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.edit(home)
		r.invalidate(base(home))
		r.frames(5)
		r.wantEverywhere(home, 1)

		// The store takes the edit, and then another server's, before the engine hears of either.
		flush, g := r.StartFlush(), r.holdSaves()
		r.frame()
		r.letOne(g)
		r.overwrite(home, 7)
		r.within(5, "the newer content", r.shows(home, 7))
		r.want(flush.Done() && flush.Err() == nil, "the flush: %v", flush.Err())
		r.rest()
		r.wantEverywhere(home, 7)
	})
}

func TestInvalidateOfAChunkThatNothingWantsLoadsNothing(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		loads := r.disk.loads.Load()
		r.invalidate(base(far))
		r.invalidate(base(coord{Y: 3}))
		r.frames(3)
		r.want(len(r.source.calls())+len(r.changes) == 0 && r.disk.loads.Load() == loads, "something was loaded; the changes are %v", r.changes)
		r.ok(r.Close())
		r.invalidate(base(home))
	})
}

func TestAStaleChunkThatLeavesComesBackWithTheNewContent(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{Slots: streaming.Unbounded(1000)})
		r.overwrite(home, 7)
		r.moveTo(id, far)
		r.rest()
		r.overwrite(beside, 8)
		r.moveTo(id, home)
		r.rest()
		r.wantEverywhere(home, 7)
		r.wantEverywhere(beside, 8)
	})
}

func TestAChunkThatIsNotReadyIsNoFailureAndInvalidateWakesIt(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.wantErr(lod.ErrNotReady, streaming.ErrNotReady)
		r.start(config{})
		r.source.during.set(only(base(beside), always[key](fmt.Errorf("downloading: %w", streaming.ErrNotReady))))
		r.join(home, 1)
		stats := r.frames(100)
		asked := occurrences(r.source.calls(), base(beside))
		r.want(asked >= 3 && asked <= 5, "it was asked for %d times in 100 ticks, want about every 30", asked)
		r.want(stats.Failed == 0 && r.last.Totals.Failed == 0 && r.count(streaming.ChunkLoadFailed, beside) == 0, "%+v", r.last)
		r.want(stats.PendingCount == 1 && stats.Reason != streaming.StallFailingLoads, "%+v", stats)

		r.source.during.set(nil)
		r.invalidate(base(beside))
		r.within(r.loadTicks(), "the woken chunk", r.has(beside))
	})
}

func TestInvalidateDuringALoadThatIsNotReadyStillWakesTheChunk(t *testing.T) {
	for invalidations := 1; invalidations <= 3; invalidations++ {
		t.Run(fmt.Sprint(invalidations), func(t *testing.T) {
			each(t, withWorkers, func(r *rig) {
				r.start(config{})
				r.source.during.set(only(base(home), func(context.Context, key) error {
					time.Sleep(3 * frameTime)
					return streaming.ErrNotReady
				}))
				r.join(home, 0)
				for i := range invalidations {
					r.frame()
					if i == invalidations-1 {
						r.source.during.set(nil)
					}
					r.invalidate(base(home))
				}
				r.within(6, "the woken chunk", r.has(home))
			})
		})
	}
}

func TestAReloadThatIsNotReadyKeepsTheOldContent(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.source.during.set(only(base(home), always[key](streaming.ErrNotReady)))
		r.source.change(base(home))
		r.invalidate(base(home))
		r.want(r.frames(40).Failed == 0 && r.mark(home) == 0 && len(r.changes) == 0, "%v; %s", r.changes, r.explain(base(home)))
		r.wantErr(r.Edit(home, bump), streaming.ErrStale)
		r.source.during.set(nil)
		r.within(35, "the next attempt", r.shows(home, 1))
	})
}

func TestThousandsOfChunksThatAreNotReadyDelayNoWokenOne(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{Budget: 8})
		r.source.during.set(always[key](streaming.ErrNotReady))
		r.join(home, 20/max(r.levels, 1))
		r.frames(200)
		for i := range int32(5) {
			woken := at(5, i-2)
			r.source.during.set(func(_ context.Context, k key) error {
				if k == base(woken) {
					return nil
				}
				return streaming.ErrNotReady
			})
			r.invalidate(base(woken))
			r.within(r.loadTicks()+1, "the woken chunk", r.has(woken))
			r.frames(7)
		}
	})
}

func TestInvalidateFromAnyCallbackOfABatchIsNotLost(t *testing.T) {
	for _, callback := range []string{"cost", "observer"} {
		t.Run(callback, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				countdown, c := -1, config{}
				called := func() {
					countdown--
					if countdown != 0 {
						return
					}
					for c := range around(home, 3).All() {
						r.overwrite(c, 7)
					}
				}
				if callback == "cost" {
					c.Cost = func(plot) float64 {
						called()
						return 1
					}
				}
				r.start(c)
				r.warmUp()
				if callback == "observer" {
					r.Observe(streaming.Observer{Load: func(time.Duration) { called() }})
				}
				countdown = 20
				r.join(home, 3)
				r.join(at(1, 1), 2)
				r.rest()
				for c := range around(home, 3).All() {
					r.wantEverywhere(c, 7)
				}
			})
		})
	}
}
