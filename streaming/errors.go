package streaming

import (
	"errors"
	"fmt"
)

// The package's errors wrap one of these; test for them with [errors.Is].
var (
	// ErrInvalid means an argument makes no sense, such as a NaN position.
	ErrInvalid = errors.New("invalid argument")
	// ErrLimit means that something is too large, such as a region that passes [MaxRadius],
	// [MaxRegionChunks] or the int32 range of chunks, or a transaction that passes [MaxEditAll].
	ErrLimit = errors.New("limit exceeded")
	// ErrUnknownLoader means a [LoaderID] is zero or its loader was removed.
	ErrUnknownLoader = errors.New("unknown loader")
	// ErrNotResident means a chunk cannot be edited because it is not in memory.
	ErrNotResident = errors.New("chunk is not resident")
	// ErrCorrupt means a saved record is damaged, or its codec cannot decode it.
	ErrCorrupt = errors.New("corrupt record")
	// ErrRefused is for a [Store] to wrap when it works, and will not take the records
	// that it was given. The streamer then goes on saving the others.
	ErrRefused = errors.New("the store refuses the record")
	// ErrStale means a chunk cannot be edited until it has been loaded again,
	// because the store has newer content.
	ErrStale = errors.New("chunk is out of date")
	// ErrClosed means the streamer was closed.
	ErrClosed = errors.New("streamer is closed")
)

// Using a value that its constructor did not make is a fault in the program. Methods
// that return an error return these, and the others panic with them.
var (
	errZeroTracker  = fmt.Errorf("%w: this Tracker was not made by streaming.NewTracker", ErrInvalid)
	errZeroStreamer = fmt.Errorf("%w: this Streamer was not made by streaming.NewStreamer", ErrInvalid)
	errZeroFeed     = fmt.Errorf("%w: this Feed was not made by Tracker.Feed or Streamer.Feed", ErrInvalid)
	errZeroOutbox   = fmt.Errorf("%w: this Outbox was not made by Streamer.Outbox", ErrInvalid)
)

func reentryError(call, inside string) error {
	return fmt.Errorf("%w: %s was called from a callback inside %s; call it after that returns", ErrInvalid, call, inside)
}
