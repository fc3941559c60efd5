// Package keep lets a store tell the reads whose result a streamer keeps as a
// chunk's content from any other read.
//
// A store that is shared with other servers refuses to save a chunk that was
// changed elsewhere, until it has been read again. Only the streamer's own read
// shows that the old copy is gone, so the streamer marks that read's context.
package keep

import "context"

type key struct{}

// Mark returns a context for reads whose result replaces the streamer's copy.
// The streamer must hold no unsaved edit of a chunk that it reads with it.
func Mark(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Unmark undoes [Mark], for a read that only asks whether there is a record.
func Unmark(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, nil) }

// Marked reports whether ctx comes from [Mark].
func Marked(ctx context.Context) bool { return ctx.Value(key{}) != nil }
