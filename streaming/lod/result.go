package lod

import "github.com/chunkstream/chunkstream/streaming"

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
	// Stats counts the chunks of all levels together. A chunk is visible if it or a
	// sibling is within some Radius, shown or not. The state is Idle once all those
	// are resident and every edit has reached them.
	Stats streaming.TickStats
	// Totals counts what all ticks so far have done. Every coarse chunk counts as generated.
	Totals streaming.Totals
	// Grids holds what the viewer sees at each level, in chunks of that level. Below
	// the top level, Box is widened to whole parents. At rest, the chunks that are shown
	// for the viewer at a level are its Box less the parents of the finer level's Box.
	Grids []streaming.GridInfo
}

// Failure is a load that failed.
type Failure struct {
	Key Key
	Err error
}
