package streaming

import "time"

// TickResult is what one tick did.
type TickResult struct {
	// Grid is what the viewer sees.
	Grid GridInfo
	// Stats is the streamer's state at the end of the tick.
	Stats TickStats
	// Changes lists, in order, what game logic should react to. For each chunk,
	// ChunkActivated and ChunkDeactivated alternate. A chunk that is edited and
	// then evicted is listed for both, and Get no longer has it; if it is still active,
	// ChunkEdited comes again when it is next resident. The list is valid until the next Tick.
	Changes []Change
	// Totals counts what all ticks so far have done.
	Totals Totals
	// Traffic describes the batches of loads, and what goes out to players.
	Traffic Traffic
}

// Traffic describes the work that passes between a streamer, its workers and its players.
type Traffic struct {
	// Batches counts the batches in which loads have been started. A batch has up to 64 chunks
	// that lie close together, and the slower loads are, the fewer.
	Batches uint64
	// SentBytes adds up what has been given to [Outbox.Report].
	SentBytes uint64
	// Throttled is the outboxes that were last reported as waiting for their connections.
	Throttled int
}

// Totals counts what a streamer has done since it was made.
type Totals struct {
	// Generated and Read are the loads that the Source and the Store answered.
	Generated, Read uint64
	// Failed is the loads that failed.
	Failed uint64
	// Saved is the records that the Store has taken.
	Saved uint64
	// Evicted is the chunks that lost their slots.
	Evicted uint64
}

// Observer hears how long things take. Its functions run inside Tick, and any may be nil.
type Observer struct {
	// Tick gets the time of each tick.
	Tick func(time.Duration)
	// Load gets the time that each load spent in the Store, the Codec and the Source.
	Load func(time.Duration)
	// Ready gets each wait of a loader, from missing a chunk within its Radius to having them all.
	Ready func(time.Duration)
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
	// Unsaved is the edited chunks that no store holds yet, and the generated ones that are to be saved.
	Unsaved int
	// SaveErr is why saving is failing, or nil. The edits are kept and saving is retried.
	SaveErr error
	// Events counts the tracker's events since the tick before.
	Events int
}
