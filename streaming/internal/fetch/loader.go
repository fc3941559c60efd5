// Package fetch gets the content of chunks: from the store if it has them, and
// otherwise from the source. A [Loader] does that on the caller's goroutine, a
// [Pool] on workers, and [Retries] remembers what failed.
package fetch

import (
	"context"

	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

// Outcome says how a load that did not fail ended.
type Outcome uint8

const (
	// Generated means that the source made the chunk.
	Generated Outcome = iota
	// Read means that the store had it.
	Read
	// NotStored means that the store lacks it, and the source was not to be asked.
	NotStored
	// Stored means that the store has it, and it was not to be decoded.
	Stored
)

// Mode says how far a load goes.
type Mode uint8

const (
	// Whole reads the chunk, or else generates it.
	Whole Mode = iota
	// ReadOnly never generates, so it never waits for a worker that does.
	ReadOnly
	// IfMissing generates the chunk if the store lacks it, and decodes nothing.
	IfMissing
)

// Loader is the user's code for getting a chunk. K names a chunk.
type Loader[K, T any] struct {
	// Read is nil without a store. It decodes what it finds only if asked to.
	Read func(ctx context.Context, k K, decode bool) (data T, found bool, err error)
	// Generate calls the source.
	Generate func(ctx context.Context, k K) (T, error)
}

// Result is how a load ended. Data counts if Err is nil and the outcome is Generated or Read.
type Result[T any] struct {
	Data    T
	Outcome Outcome
	Err     error
}

// Load gets a chunk now. A panic in the user's code becomes the result's error.
func (l *Loader[K, T]) Load(ctx context.Context, k K, mode Mode) (r Result[T]) {
	if l.Read == nil || l.read(ctx, k, mode, &r) {
		l.generate(ctx, k, &r)
	}
	return r
}

// read reports whether the chunk is to be generated. A record that cannot be read
// fails the chunk: generating it instead would bury a player's work.
func (l *Loader[K, T]) read(ctx context.Context, k K, mode Mode, r *Result[T]) (generate bool) {
	defer guard.Catch(&r.Err)
	var found bool
	r.Data, found, r.Err = l.Read(ctx, k, mode != IfMissing)
	switch {
	case r.Err != nil:
	case found && mode == IfMissing:
		r.Outcome = Stored
	case found:
		r.Outcome = Read
	case mode == ReadOnly:
		r.Outcome = NotStored
	default:
		return true
	}
	return false
}

func (l *Loader[K, T]) generate(ctx context.Context, k K, r *Result[T]) {
	defer guard.Catch(&r.Err)
	r.Data, r.Err = l.Generate(ctx, k)
}
