package streaming

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// slowTicks is how long loads may run with none arriving before that counts as a stall.
const slowTicks = 30

// report sums up each tick. It reads the other parts, and changes none.
type report[T any] struct {
	viewer LoaderID
	last   TickResult
	log    logbook

	// restful is set if the last tick did nothing, and had nothing to wait for.
	restful bool

	waited       int // ticks in a row spent only waiting for loads
	sinceFailure int // counts down from slowTicks after a failed load
}

// reset gives the result of a streamer that has not ticked, or is closed.
func (r *report[T]) reset(s *Streamer[T]) {
	r.last = TickResult{Grid: GridInfo{Box: boxOf(space.NoBox)}, Stats: TickStats{Budget: s.tick.budget}, Totals: r.totals(s)}
}

func (r *report[T]) endTick(s *Streamer[T], changes []Change) {
	totals := r.totals(s)
	if r.sinceFailure = max(r.sinceFailure-1, 0); totals.Failed != r.last.Totals.Failed {
		r.sinceFailure = slowTicks
	}
	r.last = TickResult{Grid: r.grid(s.wants.tracker), Stats: r.stats(s), Changes: changes, Totals: totals}
	st, jobs := &r.last.Stats, s.loads.jobs
	r.restful = s.tick.tally == tally{} && len(changes)+st.PendingCount+st.Failed+st.Unsaved+st.Events+r.sinceFailure == 0 &&
		(jobs == nil || jobs.Len()+jobs.Abandoned() == 0) && s.tick.meter.Settled() && r.log.settled()
}

func (*report[T]) totals(s *Streamer[T]) Totals {
	l := s.loads
	return Totals{Generated: l.generated, Read: l.read, Failed: l.failed, Saved: s.edits.Written(), Evicted: s.keeper.evictions}
}

func (r *report[T]) stats(s *Streamer[T]) TickStats {
	visible, visibleResident := s.chunks.Visible()
	loaded := s.chunks.Total(resident.Resident)
	st := TickStats{
		LoadedThisTick: s.tick.loaded, UnloadedThisTick: s.tick.evicted,
		PendingCount: visible - visibleResident,
		TotalLoaded:  loaded, TotalVisible: visible, CachedCount: loaded - visibleResident,
		Budget: s.tick.budget, BudgetUsed: s.tick.spent,
		Failed:  s.loads.retries.Len(),
		Unsaved: s.edits.Len(), SaveErr: s.edits.Err(), Events: s.wants.takeEvents(),
	}
	var out, retrying int
	if jobs := s.loads.jobs; jobs != nil {
		st.InFlight, retrying = jobs.Len(), jobs.running[retryJob]
		out = max(jobs.out(), s.chunks.UpTo(resident.Loading, soa.ClassVisible))
	}
	waiting := st.PendingCount > 0 && st.LoadedThisTick == 0
	if r.waited++; !waiting || s.tick.paused || out == 0 {
		r.waited = 0
	}
	if waiting {
		st.Reason = r.stallReason(s, st.PendingCount, out, retrying)
	}
	switch {
	case st.Reason != StallNone:
		st.State = Stalled
	case st.PendingCount > 0:
		st.State = Loading
	}
	return st
}

// stallReason says why a tick loaded nothing, or StallNone if loads are on their way.
func (r *report[T]) stallReason(s *Streamer[T], pending, out, retrying int) StallReason {
	failing := s.chunks.UpTo(resident.Resting, soa.ClassVisible) + s.chunks.UpTo(resident.Due, soa.ClassVisible) + retrying
	coming := out > retrying
	switch {
	case s.tick.paused:
		return StallPaused
	case s.keeper.saveQueueFull():
		return StallSaveQueueFull
	case failing >= pending:
		return StallFailingLoads
	case coming && r.waited < slowTicks:
		return StallNone
	case r.sinceFailure == slowTicks, coming && r.sinceFailure > 0:
		return StallFailingLoads
	case coming:
		return StallSlowSource
	case s.tick.cutShort || s.tick.meter.Out() || !s.tick.mayHandle():
		return StallNone
	}
	return StallNoSlot
}

func (r *report[T]) grid(t *Tracker) GridInfo {
	var l *loaderState
	if row, ok := t.loaders.Row(soa.LoadersHandle(r.viewer)); ok {
		l = t.loaders.Payload()[row]
	} else if oldest := t.byAge.First(); oldest != nil {
		l = oldest.Value
	} else {
		return GridInfo{Box: boxOf(space.NoBox)}
	}
	return GridInfo{Box: boxOf(l.region.Load), Center: Coord(l.region.Center), Reach: l.reach.load}
}
