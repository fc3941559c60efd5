package streaming

import (
	"cmp"
	"fmt"
)

const (
	maxBudget  = 1 << 24
	maxWorkers = 1 << 12
	maxTicks   = 1 << 30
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
	// Workers is the number of goroutines that load. With 0, Tick itself
	// loads and waits for the source and the store, and every run is the same.
	Workers int
	// MaxInFlight bounds the loads that have started and not been taken in. It
	// is never below Workers or Budget. The default is twice the larger of the
	// two, or with a Cost 16 × Budget if that is more.
	MaxInFlight int
	// Slots says how many chunks may be resident, and where. The default is Unbounded(1024).
	Slots Slots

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
}

// checked returns the configuration with its defaults filled in.
func (c Config[T]) checked() (Config[T], error) {
	for _, field := range []struct {
		name       string
		value, max int
	}{
		{"Budget", c.Budget, maxBudget},
		{"Workers", c.Workers, maxWorkers},
		{"MaxInFlight", c.MaxInFlight, 16 * maxBudget},
		{"RetryTicks", c.RetryTicks, maxTicks},
		{"MaxRetryTicks", c.MaxRetryTicks, maxTicks},
		{"AutosaveTicks", c.AutosaveTicks, maxTicks},
		{"MaxUnsaved", c.MaxUnsaved, 1<<31 - 1},
	} {
		if field.value < 0 || field.value > field.max {
			return c, fmt.Errorf("%w: Config.%s is %d; it must be from 0 to %d", ErrInvalid, field.name, field.value, field.max)
		}
	}
	switch {
	case c.Source == nil:
		return c, fmt.Errorf("%w: Config.Source is nil", ErrInvalid)
	case c.Store != nil && c.Codec == nil:
		return c, fmt.Errorf("%w: Config.Store needs a Config.Codec", ErrInvalid)
	case !(c.TurnAngle >= 0 && c.TurnAngle <= 180):
		return c, fmt.Errorf("%w: Config.TurnAngle is %v; it must be from 0 to 180 degrees", ErrInvalid, c.TurnAngle)
	}
	c.Budget = cmp.Or(c.Budget, 4)
	c.Slots = cmp.Or(c.Slots, Unbounded(1024))
	c.Weights = cmp.Or(c.Weights, DefaultWeights())
	c.TurnAngle = cmp.Or(c.TurnAngle, 10)
	c.RetryTicks = cmp.Or(c.RetryTicks, 8)
	c.MaxRetryTicks = max(cmp.Or(c.MaxRetryTicks, 512), c.RetryTicks)
	c.AutosaveTicks = cmp.Or(c.AutosaveTicks, 300)
	c.MaxUnsaved = cmp.Or(c.MaxUnsaved, 4096)
	return c, c.Weights.Validate()
}

// chunksPerBudget bounds a tick's work when chunks are free or fail.
const chunksPerBudget = 16

func (c *Config[T]) inFlightLimit() int {
	least := max(c.Workers, c.Budget)
	switch {
	case c.MaxInFlight > 0:
		return max(c.MaxInFlight, least)
	case c.Cost != nil:
		return max(2*least, chunksPerBudget*c.Budget)
	}
	return 2 * least
}

// backOff returns the ticks to wait after the given number of failures in a row.
func (c *Config[T]) backOff(failures int) uint32 {
	return uint32(min(int64(c.RetryTicks)<<min(failures-1, 30), int64(c.MaxRetryTicks)))
}
