package diag

import (
	"iter"
	"slices"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	maxListedWaits = 8
	// trivialWait is how long a loader may wait and not be listed. Any that moves waits a little.
	trivialWait = time.Second
)

// waiter is a streamer or a pyramid, which knows how long its loaders have waited.
type waiter interface {
	Waiting() iter.Seq2[streaming.LoaderID, int]
	Throttled() iter.Seq2[streaming.LoaderID, int]
	Ready(streaming.LoaderID) (ready bool, fraction float64)
}

// wait is a loader that does not yet have every chunk within its Radius.
type wait struct {
	ID    streaming.LoaderID `json:"id"`
	Ticks int                `json:"ticks"`
	// Ready is the share of those chunks that are in memory.
	Ready float64 `json:"ready"`
	// Network says that it waits for its connection, and not for loads.
	Network bool `json:"network,omitempty"`
}

// longestWaits lists the loaders that have waited more than so many ticks, each
// with the longer of its two waits. It is never nil, which JSON would write as null.
func longestWaits(w waiter, trivialTicks int) []wait {
	waits := make([]wait, 0, 2*maxListedWaits)
	// Each list starts with its longest wait, so its first few are enough.
	add := func(list iter.Seq2[streaming.LoaderID, int], network bool) {
		seen := 0
		for id, ticks := range list {
			if seen == maxListedWaits || ticks <= trivialTicks {
				break
			}
			seen++
			_, fraction := w.Ready(id)
			found := wait{id, ticks, fraction, network}
			if i := slices.IndexFunc(waits, func(o wait) bool { return o.ID == id }); i < 0 {
				waits = append(waits, found)
			} else if ticks > waits[i].Ticks {
				waits[i] = found
			}
		}
	}
	add(w.Waiting(), false)
	add(w.Throttled(), true)
	slices.SortStableFunc(waits, func(a, b wait) int { return b.Ticks - a.Ticks })
	return waits[:min(len(waits), maxListedWaits)]
}
