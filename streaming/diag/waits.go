package diag

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
)

const maxListedWaits = 8

// waiter is a streamer that knows how long its loaders have waited.
type waiter interface {
	Waiting() iter.Seq2[streaming.LoaderID, int]
	Ready(streaming.LoaderID) (ready bool, fraction float64)
}

var _ waiter = (*streaming.Streamer[int])(nil)

// wait is a loader that does not yet have every chunk within its Radius.
type wait struct {
	ID    streaming.LoaderID `json:"id"`
	Ticks int                `json:"ticks"`
	// Ready is the share of those chunks that it has.
	Ready float64 `json:"ready"`
}

// longestWaits is nil for a streamer that cannot tell, and empty when every loader is ready.
func longestWaits(s streamer) []wait {
	w, ok := s.(waiter)
	if !ok {
		return nil
	}
	waits := make([]wait, 0, maxListedWaits)
	for id, ticks := range w.Waiting() {
		_, fraction := w.Ready(id)
		if waits = append(waits, wait{id, ticks, fraction}); len(waits) == maxListedWaits {
			break
		}
	}
	return waits
}
