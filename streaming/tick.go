package streaming

import (
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// tick is the present tick: what it may spend, and what it has spent.
type tick struct {
	now      int64
	budget   int
	paused   bool
	meter    schedule.Meter
	observer Observer
	tally
}

type tally struct {
	loaded, evicted int
	handled         int     // loads that ended, in success or not
	spent           float64 // of the budget
	cutShort        bool    // the search for a chunk to load was left unfinished
}

func (t *tick) start() {
	t.now++
	t.tally = tally{}
	t.meter.Start()
}

// mayHandle reports whether the tick may take in another load, be it free or failed.
func (t *tick) mayHandle() bool { return t.handled < chunksPerBudget*t.budget }

// mayLoad reports whether the tick may make another chunk resident.
func (t *tick) mayLoad() bool { return !t.paused && t.spent < float64(t.budget) && t.mayHandle() }

// upkeepLimit bounds each kind of work that the budget does not count, such as
// evicting. It is far above the budget, so that such work never falls behind for long.
//
// A time budget bounds it too. Deactivating is so quick that the clock alone would let the
// tick's changes grow to megabytes, and then one append would take longer than the whole tick.
func (t *tick) upkeepLimit() int {
	const least, timePerChunk = 8192, 125 * time.Nanosecond
	limit := least + chunksPerBudget*t.budget
	if t.meter.Budget > 0 {
		return int(min(int64(limit), max(int64(t.meter.Budget/timePerChunk), least)))
	}
	return limit
}
