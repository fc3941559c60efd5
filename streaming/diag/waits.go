package diag

import (
	"iter"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

const maxListedWaits = 8

// waiter is a streamer that knows how long its loaders have waited.
type waiter interface {
	Waiting() iter.Seq2[streaming.LoaderID, int]
	Ready(streaming.LoaderID) (ready bool, fraction float64)
}

// sender is a streamer that knows which loaders wait for the network.
type sender interface {
	Throttled() iter.Seq2[streaming.LoaderID, int]
}

var (
	_ waiter = (*streaming.Streamer[int])(nil)
	_ sender = (*streaming.Streamer[int])(nil)
)

// wait is a loader that does not yet have every chunk within its Radius.
type wait struct {
	ID    streaming.LoaderID `json:"id"`
	Ticks int                `json:"ticks"`
	// Ready is the share of those chunks that are in memory.
	Ready float64 `json:"ready"`
	// Network says that it waits for its connection, and not for loads.
	Network bool `json:"network,omitempty"`
}

// longestWaits is nil for a streamer that cannot tell, and empty when no loader waits.
func longestWaits(s streamer) []wait {
	w, ok := s.(waiter)
	if !ok {
		return nil
	}
	waits := make([]wait, 0, 2*maxListedWaits)
	// Each list starts with its longest wait, so its first few are enough.
	add := func(list iter.Seq2[streaming.LoaderID, int], network bool) {
		full := len(waits) + maxListedWaits
		for id, ticks := range list {
			_, fraction := w.Ready(id)
			waits = append(waits, wait{id, ticks, fraction, network})
			if len(waits) == full {
				break
			}
		}
	}
	add(w.Waiting(), false)
	if s, ok := s.(sender); ok {
		add(s.Throttled(), true)
	}
	slices.SortStableFunc(waits, func(a, b wait) int { return b.Ticks - a.Ticks })
	return waits[:min(len(waits), maxListedWaits)]
}
