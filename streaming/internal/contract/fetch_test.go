package contract

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestFetchReachesAChunkThatNoLoaderWantsAndMayEditIt(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		resident := r.last.Stats.TotalLoaded
		r.SetPaused(true)
		r.disk.put(far, 7)
		r.invalidate(base(far))
		request := r.Fetch(far, func(p plot, err error) {
			r.want(err == nil && p.n == 7, "the fetch got %+v, %v", p, err)
			r.edit(far)
		})
		r.want(!request.Done(), "the fetch was answered outside a tick")
		r.within(r.loadTicks(), "the answer", request.Done)
		r.want(request.Err() == nil && r.frame().TotalLoaded == resident && len(r.changes) == 0, "%v; %+v; %v", request.Err(), r.last, r.changes)
		r.wantErr(r.Edit(far, bump), streaming.ErrNotResident)

		r.within(5, "the save", func() bool { return r.disk.mark(far) == 8 && r.last.Stats.Unsaved == 0 })
		r.want(r.version(base(far)) == 0, "the chunk stays in memory")
		r.SetPaused(false)
		r.moveTo(id, far)
		r.rest()
		r.wantEverywhere(far, 8)
	})
}

func TestFetchGetsAnUnsavedEditThatHasLeftTheView(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		r.holdSaves()
		r.edit(home)
		r.moveTo(id, far)
		r.rest()
		a := r.fetch(home)
		r.within(r.loadTicks(), "the answer", a.Done)
		r.want(a.plot.n == 1, "the fetch got %+v", a)
	})
}

func TestFetchAnswersOnceWithTheCauseOfAFailure(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.source.during.set(always[key](errSource))
		outside, failing, cancelled := r.fetch(coord{Y: 1}), r.fetch(far), r.fetch(home)
		cancelled.Cancel()
		r.frames(20)
		r.want(occurrences(r.source.calls(), base(far)) == 1 && r.last.Stats.Failed == 0, "a failed fetch is retried: %+v", r.last.Stats)
		unanswered := r.fetch(far)
		r.ok(r.Close())
		for a, want := range map[*answer]error{
			outside: streaming.ErrInvalid, failing: errSource, unanswered: streaming.ErrClosed, r.fetch(home): streaming.ErrClosed,
		} {
			r.want(a.calls == 1 && a.Done(), "%d answers, want one with %v", a.calls, want)
			r.wantErr(a.err, want)
			r.wantErr(a.Err(), want)
		}
		r.want(cancelled.calls == 0, "a cancelled fetch was answered")
		r.wantErr(cancelled.Err(), context.Canceled)
	})
}

func TestFetchOvertakesTheLoadsInFlight(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{})
		r.source.during.set(takes[key](5 * time.Millisecond))
		r.join(home, 10)
		r.frames(3)
		for _, c := range []coord{far, at(9, 9)} { // the second is in flight already, near the end of the line
			r.within(3, fmt.Sprint("the fetch of ", c), r.fetch(c).Done)
		}
	})
}

func TestFetchOutlivesTheLoaderThatSharedItsLoad(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		r.start(config{})
		r.source.during.set(takes[key](5 * frameTime))
		id := r.join(home, 0)
		r.frame()
		a := r.fetch(home)
		r.frame()
		r.ok(r.Remove(id))
		// Coarse chunks skip the store, and so may have had every worker until now.
		r.within(5+r.levels, "the answer", a.Done)
		r.want(a.err == nil && occurrences(r.source.calls(), base(home)) == 1, "the load was cancelled: %v", a.err)
		r.want(r.rest().TotalLoaded == 0, "%+v", r.last.Stats)
	})
}

// BenchmarkFetchesOfOneChunk shows that their cost is linear.
func TestThirtyThousandFetchesOfOneChunkShareItsLoadAndKeepTheirOrder(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		const fetches = 30_000
		r.start(config{})
		answered := 0
		for i := range fetches {
			r.Fetch(far, func(_ plot, err error) {
				if i != answered || err != nil {
					r.Fatalf("answer %d is for fetch %d, with %v", answered, i, err)
				}
				answered++
			})
		}
		r.within(8, "every answer", func() bool { return answered == fetches })
		r.want(len(r.source.calls()) == 1, "the chunk was loaded more than once")
	})
}

func TestSlowFetchCallbacksAreSpreadOverTicksByTheTimeBudget(t *testing.T) {
	for _, chunks := range []int32{1, 1000} {
		t.Run(fmt.Sprintf("%d_chunks", chunks), func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				r.start(config{TimeBudget: timeBudget})
				answered := 0
				for i := range int32(1000) {
					r.Fetch(at(i%chunks, 0), func(plot, error) {
						time.Sleep(50 * time.Microsecond)
						answered++
					})
				}
				r.within(60, "every answer", func() bool {
					took := r.timeOfTick()
					r.want(took <= 2*timeBudget, "a tick took %v", took)
					return answered == 1000
				})
			})
		})
	}
}

func TestAFetchCallbackThatFetchesAgainEndsItsTick(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		answers := 0
		var again func(plot, error)
		again = func(_ plot, err error) {
			answers++
			if err == nil && answers < 100 {
				r.Fetch(home, again)
			}
		}
		r.Fetch(home, again)
		r.frames(5)
		r.want(answers == 5, "%d answers in 5 ticks", answers)
	})
}
