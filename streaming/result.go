package streaming

import "github.com/chunkstream/chunkstream/internal/soa"

// TickResult is what one tick did.
type TickResult struct {
	// Grid is what the viewer sees.
	Grid GridInfo
	// Stats is the streamer's state at the end of the tick.
	Stats TickStats
	// Changes lists, in order, what game logic should react to. For each chunk,
	// ChunkActivated and ChunkDeactivated alternate. A chunk that is edited and
	// then evicted is listed for both, and Get no longer has it. The list is valid
	// until the next Tick.
	Changes []Change
}

// TickStats describes a streamer after a tick. Visible means within some loader's
// Radius. Loaded here means [Resident], not the tracker's state [ChunkLoaded].
type TickStats struct {
	// LoadedThisTick and UnloadedThisTick count the chunks made resident and evicted.
	LoadedThisTick, UnloadedThisTick int
	// PendingCount is the chunks that are visible and not resident.
	PendingCount int
	// TotalLoaded is the resident chunks, and TotalVisible the visible ones.
	TotalLoaded, TotalVisible int
	// CachedCount is the chunks that are resident and not visible.
	CachedCount int
	// Budget is the budget in force.
	Budget int
	// BudgetUsed is what the tick spent. Without a Cost it equals LoadedThisTick.
	BudgetUsed float64
	// State is Idle when nothing is pending, Loading when chunks arrive or
	// are expected, and otherwise Stalled.
	State StreamState
	// Reason says why it is Stalled.
	Reason StallReason
	// InFlight is the loads that have started and not been taken in.
	InFlight int
	// Failed is the wanted chunks whose last load failed.
	Failed int
	// Unsaved is the edited chunks that no store holds yet.
	Unsaved int
	// SaveErr is why saving is failing, or nil. The edits are kept and saving is retried.
	SaveErr error
	// Events counts the tracker's events since the tick before.
	Events int
}

// slowTicks is how long loads may run with none arriving before that counts as a stall.
const slowTicks = 30

type stallClock struct {
	waited       int // ticks in a row spent only waiting for loads
	sinceFailure int // counts down from slowTicks after a failed load
}

func (s *Streamer[T]) tickStats() TickStats {
	resident, visibleResident := s.census.all(Resident), s.census.upTo(Resident, ClassVisible)
	st := TickStats{
		LoadedThisTick: s.tally.loaded, UnloadedThisTick: s.tally.evicted,
		PendingCount: s.demand.visible - visibleResident,
		TotalLoaded:  resident, TotalVisible: s.demand.visible, CachedCount: resident - visibleResident,
		Budget: s.config.Budget, BudgetUsed: s.tally.spent,
		InFlight: len(s.loads.running), Failed: len(s.failures.byRow),
		Unsaved: s.edits.unsaved, SaveErr: s.edits.err(), Events: s.demand.events,
	}
	s.demand.events = 0

	waiting := st.PendingCount > 0 && st.LoadedThisTick == 0
	if s.stall.waited++; !waiting || s.paused || s.loads.out == 0 {
		s.stall.waited = 0
	}
	if waiting {
		st.Reason = s.stallReason(st.PendingCount)
	}
	s.stall.sinceFailure = max(s.stall.sinceFailure-1, 0)
	switch {
	case st.Reason != StallNone:
		st.State = Stalled
	case st.PendingCount > 0:
		st.State = Loading
	}
	return st
}

// stallReason says why a tick loaded nothing, or StallNone if loads are on their way.
func (s *Streamer[T]) stallReason(pending int) StallReason {
	failing := s.census.upTo(Failed, ClassVisible) + s.loads.retries
	coming := s.loads.out > s.loads.retries
	switch {
	case s.paused:
		return StallPaused
	case s.saveQueueFull():
		return StallSaveQueueFull
	case failing >= pending:
		return StallFailingLoads
	case coming && s.stall.waited < slowTicks:
		return StallNone
	case s.tally.handled > 0 && s.stall.sinceFailure == slowTicks, coming && s.stall.sinceFailure > 0:
		return StallFailingLoads
	case coming:
		return StallSlowSource
	}
	return StallNoSlot
}

func (s *Streamer[T]) gridInfo() GridInfo {
	t := s.demand.tracker
	row, ok := t.loaders.Row(soa.LoadersHandle(s.viewer))
	if !ok {
		row, ok = t.oldestRow()
	}
	if !ok {
		return GridInfo{Box: noBox}
	}
	l := &t.loaders.Payload()[row]
	return GridInfo{Box: l.region.Load, Center: l.region.Center, Reach: l.reach.load}
}
