package lod

import "github.com/chunkstream/chunkstream/streaming"

// ErrNotReady is for a [Source] to return, wrapped or not, when a chunk will take
// long and is being made elsewhere. That frees the worker and counts as no failure.
// The chunk is asked for again about every 30 ticks, and finer chunks are shown meanwhile.
// It is the same value as [streaming.ErrNotReady].
var ErrNotReady = streaming.ErrNotReady
