package streaming

import "errors"

// The package's errors wrap one of these; test for them with [errors.Is].
var (
	// ErrInvalid means an argument makes no sense, such as a NaN position.
	ErrInvalid = errors.New("invalid argument")
	// ErrLimit means a region passes [MaxRadius], [MaxRegionChunks] or the int32 range of chunks.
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
