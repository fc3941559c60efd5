// Package fetch gets the content of chunks: from the store if it has them, and
// otherwise from the source. A [Pool] does that for jobs of many chunks, and
// [Retries] remembers what failed.
package fetch

import (
	"context"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Outcome says what a load found.
type Outcome uint8

const (
	// Nothing means that the load failed.
	Nothing Outcome = iota
	// NotStored means that the store lacks the chunk, and the source was not to be asked.
	NotStored
	// Stored means that the store has it, and it was not to be decoded.
	Stored
	// Generated means that the source made it.
	Generated
	// Read means that the store had it.
	Read
)

// HasData reports whether the load brought content.
func (o Outcome) HasData() bool { return o >= Generated }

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

// Incomplete is an error that comes with content, which is to be used until a later load does better.
type Incomplete struct{ Err error }

func (e Incomplete) Error() string { return e.Err.Error() }

// Loader is the user's code for getting a chunk. A store holds only level 0.
type Loader[T any] struct {
	// Lacks, if set, says which chunks need no Read.
	Lacks func(ctx context.Context, chunks []space.Coord, lacks []bool) error
	// Read is nil without a store. It decodes what it finds only if asked to.
	Read func(ctx context.Context, c space.Coord, decode bool) (data T, found bool, err error)
	// Generate calls the source.
	Generate func(ctx context.Context, at space.Address) (T, error)
}

// Result is how a load ended. It has both content and an error if it was [Incomplete].
type Result[T any] struct {
	Data    T
	Err     error
	Outcome Outcome
}

// A store has lacksPatience to say what it lacks. After that each chunk is read instead, for lacksPause.
const lacksPatience, lacksPause = time.Second, 5 * time.Second

func (l *Loader[T]) lacks(ctx context.Context, chunks []space.Coord, lacks []bool) (err error) {
	defer guard.Catch(&err)
	ctx, cancel := context.WithTimeout(ctx, lacksPatience)
	defer cancel()
	return l.Lacks(ctx, chunks, lacks)
}

// read fails a chunk whose record cannot be read: generating it instead would bury a player's work.
func (l *Loader[T]) read(ctx context.Context, c space.Coord, mode Mode, r *Result[T]) {
	var found bool
	r.Data, found, r.Err = l.Read(ctx, c, mode != IfMissing)
	switch {
	case r.Err != nil:
	case !found:
		r.Outcome = NotStored
	case mode == IfMissing:
		r.Outcome = Stored
	default:
		r.Outcome = Read
	}
}

func (l *Loader[T]) generate(ctx context.Context, at space.Address, r *Result[T]) {
	r.Data, r.Err = l.Generate(ctx, at)
	if r.Err == nil {
		r.Outcome = Generated
	} else if partly, ok := r.Err.(Incomplete); ok { //nolint:errorlint // a wrapped one is another load's
		r.Err, r.Outcome = partly.Err, Generated
	}
}
