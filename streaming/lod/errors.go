package lod

import "errors"

// ErrNotReady is for a [Source] to return, wrapped or not, when a chunk will take
// long and is being made elsewhere. That frees the worker and counts as no failure.
// The chunk is asked for again about every 30 ticks, and finer chunks are shown meanwhile.
var ErrNotReady = errors.New("chunk is not ready yet")
