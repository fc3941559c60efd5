package streaming

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Config sets up a [Streamer]. Only Source is needed; elsewhere zero means the default.
type Config[T any] struct {
	// Source produces chunks that the Store does not hold.
	Source Source[T]
	// Sink, if set, is told what each slot holds.
	Sink Sink[T]
	// Budget is how many chunks a tick makes resident, for all loaders together.
	// The default is 4, which suits one viewer; a server needs far more.
	Budget int
	// Cost, if set, says how much of the budget a chunk spends, in place of 1.
	// Even at no cost, a tick handles at most 16 × Budget chunks.
	Cost func(T) float64
	// TimeBudget, if not 0, is how long a tick may take. It starts no further work once
	// it has used that long, and what it overspends is taken from the next ticks.
	// Less than 20 µs counts as 20 µs.
	TimeBudget time.Duration
	// Workers is the number of goroutines that call the Source. With a Store, as many
	// again read that. With 0, Tick itself loads and waits for the source and the
	// store, and without a TimeBudget every run is the same.
	Workers int
	// MaxInFlight bounds the loads that have started and not been taken in. It
	// is never below Workers or Budget. The default is twice the larger of the
	// two, or with a Cost 16 × Budget if that is more. Fetch may have as many
	// again, and so may Invalidate and Pregenerate together.
	MaxInFlight int
	// Slots says how many chunks may be resident, and where. The default is Unbounded(1024).
	Slots Slots
	// Size gives a chunk's size for [Bytes] slots, after it loads and after each edit.
	Size func(T) int64

	// Weights scale the score. The default is [DefaultWeights].
	Weights PriorityWeights
	// TurnAngle is how many degrees a view turns before its scores are renewed. The default is 10.
	TurnAngle float64
	// LOD, if set, gives a chunk's level of detail at a distance from a loader, for
	// its score. It must give the same answer each time, and not call the streamer.
	LOD func(c Coord, distance int) uint8
	// MaxLOD is the coarsest level that LOD gives.
	MaxLOD uint8

	// RetryTicks is the wait after a failed load or save. It doubles with each
	// further failure, up to MaxRetryTicks. The defaults are 8 and 512.
	RetryTicks, MaxRetryTicks int

	// Store, if set, keeps edits. Without one, edited chunks stay in memory until Close.
	Store Store
	// Codec is needed with a Store.
	Codec Codec[T]
	// AutosaveTicks is how often edited chunks are saved. The default is 300.
	AutosaveTicks int
	// MaxUnsaved is the number of unsaved chunks at which new loads wait for a Store
	// that is failing or behind. The default is 4,096.
	MaxUnsaved int
	// SaveGenerated also stores the chunks that the Source makes, so that each is
	// generated once. That is not reported as an edit, and never replaces one.
	SaveGenerated bool

	// Deactivate, if set, runs just before a chunk stops being activated, also in Close.
	// It is the place to write live state, such as a furnace's, back into its chunk: it may
	// alter the content, and returns whether it did. For what moves, see package entities.
	Deactivate func(c Coord, data *T) (edited bool)
	// CanEdit, if set, is asked before each edit, and can refuse it with an error.
	// A panic in it counts as a refusal.
	CanEdit func(Coord) error
	// Logger, if set, hears of failed loads, failing saves and stalls, a few lines a second at most.
	Logger *slog.Logger
}

// checked returns the configuration with the defaults filled in that are not the engine's.
func (c Config[T]) checked() (Config[T], error) {
	switch {
	case c.Source == nil:
		return c, fmt.Errorf("%w: Config.Source is nil", ErrInvalid)
	case !(c.TurnAngle >= 0 && c.TurnAngle <= 180):
		return c, fmt.Errorf("%w: Config.TurnAngle is %v; it must be from 0 to 180 degrees", ErrInvalid, c.TurnAngle)
	}
	c.Slots = cmp.Or(c.Slots, Unbounded(1024))
	c.Weights = cmp.Or(c.Weights, DefaultWeights())
	c.TurnAngle = cmp.Or(c.TurnAngle, 10)
	return c, c.Weights.Validate()
}

// engine returns the configuration in the engine's terms.
func (c Config[T]) engine() engine.Config[T] {
	source := c.Source
	e := engine.Config[T]{
		Name: "Config", Levels: 1, Store: engine.StoreOf[Coord, Record](c.Store), Codec: c.Codec,
		Source: func(ctx context.Context, at space.Address) (T, error) { return source.Load(ctx, Coord(at.Pos)) },
		Budget: c.Budget, Workers: c.Workers, MaxInFlight: c.MaxInFlight, TimeBudget: c.TimeBudget,
		RetryTicks: c.RetryTicks, MaxRetryTicks: c.MaxRetryTicks, AutosaveTicks: c.AutosaveTicks, MaxUnsaved: c.MaxUnsaved,
		SaveGenerated: c.SaveGenerated, Cost: c.Cost, Size: c.Size, Logger: c.Logger,
	}
	if c.Sink != nil {
		e.Sink = levelSink[T]{c.Sink}
	}
	engine.SetHooks(&e, c.CanEdit, c.Deactivate)
	return e
}

// levelSink leaves out the level, which is always 0.
type levelSink[T any] struct{ sink Sink[T] }

func (s levelSink[T]) Put(slot int, at space.Address, data T) { s.sink.Put(slot, Coord(at.Pos), data) }
func (s levelSink[T]) Drop(slot int, at space.Address)        { s.sink.Drop(slot, Coord(at.Pos)) }
