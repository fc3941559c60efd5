package schedule

import "time"

// ChunksPerBudget bounds a tick's work when chunks are free or fail.
const ChunksPerBudget = 16

// Tick is the present tick: what it may spend, and what it has spent.
type Tick struct {
	Now      int64
	Budget   int
	Paused   bool
	Observer Observer
	Meter
	Tally
}

// Observer hears how long things take; see streaming.Observer.
type Observer struct{ Tick, Load, Ready func(time.Duration) }

// Tally is what one tick has done.
type Tally struct {
	Loaded, Evicted int
	Handled         int     // loads that ended, in success or not
	Spent           float64 // of the budget
	CutShort        bool    // the search for a chunk to load was left unfinished
}

// Start begins the next tick.
func (t *Tick) Start() {
	t.Now++
	t.Tally = Tally{}
	t.Meter.Start()
}

// HandleRoom returns how many more loads the tick may take in, be they free or failed.
func (t *Tick) HandleRoom() int { return ChunksPerBudget*t.Budget - t.Handled }

// MayHandle reports whether the tick may take in another load.
func (t *Tick) MayHandle() bool { return t.HandleRoom() > 0 }

// MayLoad reports whether the tick may make another chunk resident.
func (t *Tick) MayLoad() bool { return !t.Paused && t.Spent < float64(t.Budget) && t.MayHandle() }

// UpkeepLimit bounds each kind of work that the budget does not count, such as
// evicting. It is far above the budget, so that such work never falls behind for long.
//
// A time budget bounds it too. Deactivating is so quick that the clock alone would let the
// tick's changes grow to megabytes, and then one append would take longer than the whole tick.
func (t *Tick) UpkeepLimit() int {
	const least, timePerChunk = 8192, 125 * time.Nanosecond
	limit := least + ChunksPerBudget*t.Budget
	if t.Meter.Budget > 0 {
		return int(min(int64(limit), max(int64(t.Meter.Budget/timePerChunk), least)))
	}
	return limit
}
