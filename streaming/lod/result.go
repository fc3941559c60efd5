package lod

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
)

// Result is what one tick did. Its slices are valid until the next tick.
type Result struct {
	// Shown and Hidden list the chunks that joined and left the cut. No key is in
	// both. [Pyramid.Get] has the content of all of them until the next tick.
	Shown, Hidden []Key
	// Edited lists the chunks that stayed shown and whose content changed.
	Edited []Key
	// Restitch lists the chunks that stayed shown and whose [Seams] changed.
	Restitch []Key
	// Failed lists the loads that failed. Each is tried again while its chunk is wanted.
	Failed []Failure
	// Changes lists what game logic should react to, at level 0; see [streaming.TickResult].
	Changes []streaming.Change
	// Stats counts the chunks of all levels together. A chunk is visible if it or a
	// sibling is within some Radius, shown or not. The state is Idle once all those
	// are resident and every edit has reached them.
	Stats streaming.TickStats
	// Totals counts what all ticks so far have done. Every coarse chunk counts as generated.
	Totals streaming.Totals
	// Traffic describes the batches of loads, and what goes out to players.
	Traffic streaming.Traffic
	// Grids holds what the viewer sees at each level, in chunks of that level. Below
	// the top level, Box is widened to whole parents. At rest, the chunks that are shown
	// for the viewer at a level are its Box less the parents of the finer level's Box.
	Grids []streaming.GridInfo
}

// clear empties the lists of what has changed.
func (r *Result) clear() {
	r.Shown, r.Hidden, r.Edited, r.Restitch = r.Shown[:0], r.Hidden[:0], r.Edited[:0], r.Restitch[:0]
	r.Failed, r.Changes = emptied(r.Failed), r.Changes[:0]
}

// trim gives back the storage of a burst.
func (r *Result) trim() {
	r.Shown, r.Hidden, r.Restitch = container.Trimmed(r.Shown), container.Trimmed(r.Hidden), container.Trimmed(r.Restitch)
	r.Changes = container.Trimmed(r.Changes)
}

// Failure is a load that failed.
type Failure struct {
	Key Key
	Err error
}
