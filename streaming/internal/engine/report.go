package engine

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// slowTicks is how long loads may run with none arriving before that counts as a stall.
const slowTicks = 30

// Report sums up a tick. Its parts have the fields of their namesakes in package streaming.
type Report struct {
	Stats  Stats[soa.StreamState, soa.StallReason]
	Totals struct{ Generated, Read, Failed, Saved, Evicted uint64 }
	// Traffic is kept up to date between ticks by the outboxes.
	Traffic struct {
		Batches, SentBytes uint64
		Throttled          int
	}
}

// Stats is streaming.TickStats, with its two enums left open.
type Stats[State, Reason ~uint8] struct {
	LoadedThisTick, UnloadedThisTick, PendingCount int
	TotalLoaded, TotalVisible, CachedCount, Budget int
	BudgetUsed                                     float64
	State                                          State
	Reason                                         Reason
	InFlight, Failed, Unsaved                      int
	SaveErr                                        error
	Events                                         int
}

// StatsOf returns a report's stats with the public enums.
func StatsOf[State, Reason ~uint8](r *Report) Stats[State, Reason] {
	s := &r.Stats
	return Stats[State, Reason]{
		s.LoadedThisTick, s.UnloadedThisTick, s.PendingCount, s.TotalLoaded, s.TotalVisible, s.CachedCount, s.Budget,
		s.BudgetUsed, State(s.State), Reason(s.Reason), s.InFlight, s.Failed, s.Unsaved, s.SaveErr, s.Events,
	}
}

// report is the last Report, and what a stall is judged from.
type report struct {
	Report
	log logbook

	// restful is set if the last tick did nothing, and had nothing to wait for.
	restful bool

	waited       int // ticks in a row spent only waiting for loads
	sinceFailure int // counts down from slowTicks after a failed load
}

// Report returns what the last tick did.
func (e *Engine[T]) Report() *Report {
	r := &e.report.Report
	r.Traffic.Batches = e.jobs.batches
	r.Traffic.SentBytes, r.Traffic.Throttled = e.notifier.post.Traffic()
	return r
}

// resetReport gives the report of an engine that has not ticked, or is closed.
func (e *Engine[T]) resetReport() {
	e.report.Stats = Stats[soa.StreamState, soa.StallReason]{Budget: e.tick.Budget}
	e.countTotals()
}

func (e *Engine[T]) countTotals() {
	t, in := &e.report.Totals, &e.intake
	t.Generated, t.Read, t.Failed, t.Saved, t.Evicted = in.generated, in.read, in.failed, e.edits.Written(), e.residency.evictions
}

func (e *Engine[T]) makeReport(events int, busy bool) {
	r, pool := &e.report, e.jobs.pool
	r.sinceFailure = max(r.sinceFailure-1, 0)
	if r.Totals.Failed != e.intake.failed {
		r.sinceFailure = slowTicks
	}
	e.countTotals()

	r.Stats = Stats[soa.StreamState, soa.StallReason]{
		LoadedThisTick: e.tick.Loaded, UnloadedThisTick: e.tick.Evicted, Budget: e.tick.Budget, BudgetUsed: e.tick.Spent,
		InFlight: pool.Len(), Failed: e.failures.Len(), Unsaved: e.edits.Len(), SaveErr: e.edits.Err(), Events: events,
	}
	st := &r.Stats
	for _, t := range e.tables {
		visible, visibleResident := t.Visible()
		st.TotalVisible += visible
		st.PendingCount += visible - visibleResident
		st.TotalLoaded += t.Total(resident.Resident)
	}
	st.CachedCount = st.TotalLoaded - st.TotalVisible + st.PendingCount
	switch st.Reason = e.stallReason(st.PendingCount, busy); {
	case st.Reason != soa.StallNone:
		st.State = soa.Stalled
	case st.PendingCount > 0 || busy:
		st.State = soa.Loading
	}

	if e.config.Logger != nil {
		r.log.write(e.config.Logger, e.tick.Now, &r.Report, e.intake.lastErr)
	}
	waiting := st.PendingCount + st.InFlight + st.Failed + st.Unsaved + events + r.sinceFailure + pool.Abandoned() + e.notReady.Len()
	r.restful = waiting == 0 && !busy && e.tick.Tally == schedule.Tally{} && e.tick.Settled() && r.log.settled()
}

// stallReason says why a tick loaded nothing, or StallNone if it did or if loads are on their way.
func (e *Engine[T]) stallReason(pending int, busy bool) soa.StallReason {
	r, retrying := &e.report, e.jobs.running[retryJob]
	out := max(e.jobs.out(), e.count(soa.ClassVisible, resident.Loading)) + e.notReady.Len()
	waiting := pending > 0 && e.tick.Loaded == 0
	r.waited++
	if !waiting || e.tick.Paused || out == 0 {
		r.waited = 0
	}
	failing := e.count(soa.ClassVisible, resident.Resting) + retrying
	if failing > 0 { // otherwise those that are due wait for something else, such as a slot
		failing = min(failing+e.count(soa.ClassVisible, resident.Due), e.failures.Len())
	}
	coming := out > retrying
	switch {
	case e.tick.Paused && (waiting || busy):
		return soa.StallPaused
	case !waiting:
		return soa.StallNone
	case e.saveQueueFull():
		return soa.StallSaveQueueFull
	case failing >= pending:
		return soa.StallFailingLoads
	case coming && r.waited < slowTicks:
		return soa.StallNone
	case r.sinceFailure == slowTicks, coming && r.sinceFailure > 0:
		return soa.StallFailingLoads
	case coming:
		return soa.StallSlowSource
	case e.tick.CutShort || e.tick.Out() || !e.tick.MayHandle() || e.slots.Vacant() > 0:
		return soa.StallNone
	}
	return soa.StallNoSlot
}
