package streaming

import (
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/engine"
)

// The package's errors wrap one of these; test for them with [errors.Is].
var (
	// ErrInvalid means an argument makes no sense, such as a NaN position.
	ErrInvalid = engine.ErrInvalid
	// ErrLimit means that something is too large, such as a region that passes [MaxRadius],
	// [MaxRegionChunks] or the int32 range of chunks, or a transaction that passes [MaxEditAll].
	ErrLimit = engine.ErrLimit
	// ErrUnknownLoader means a [LoaderID] is zero or its loader was removed.
	ErrUnknownLoader = errors.New("unknown loader")
	// ErrNotResident means a chunk cannot be edited because it is not in memory.
	ErrNotResident = engine.ErrNotResident
	// ErrCorrupt means a saved record is damaged, or its codec cannot decode it.
	ErrCorrupt = engine.ErrCorrupt
	// ErrRefused is for a [Store] to wrap when it works, and will not take the records
	// that it was given. The streamer then goes on saving the others.
	ErrRefused = engine.ErrRefused
	// ErrStale means a chunk cannot be edited until it has been loaded again,
	// because the store has newer content.
	ErrStale = engine.ErrStale
	// ErrNotReady is for a [Source] to return, wrapped or not, when a chunk is being made or
	// sent elsewhere. That frees the worker and counts as no failure. The chunk is asked for
	// again about every 30 ticks, or in the next tick after [Streamer.Invalidate].
	ErrNotReady = engine.ErrNotReady
	// ErrClosed means the streamer was closed.
	ErrClosed = engine.ErrClosed
)

// Using a value that its constructor did not make is a fault in the program. Methods
// that return an error return these, and the others panic with them.
var (
	errZeroTracker  = fmt.Errorf("%w: this Tracker was not made by streaming.NewTracker", ErrInvalid)
	errZeroStreamer = fmt.Errorf("%w: this Streamer was not made by streaming.NewStreamer", ErrInvalid)
	errZeroFeed     = fmt.Errorf("%w: this Feed was not made by Tracker.Feed or Streamer.Feed", ErrInvalid)
	errZeroOutbox   = fmt.Errorf("%w: this Outbox was not made by Streamer.Outbox", ErrInvalid)
)
