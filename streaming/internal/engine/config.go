package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

const (
	maxBudget  = 1 << 24
	maxWorkers = 1 << 12
	maxTicks   = 1 << 30
)

// Config sets up an [Engine]. Fields that streaming.Config also has mean the same here.
type Config[T any] struct {
	// Name is that of the public configuration, for messages.
	Name   string
	Levels int

	Source func(context.Context, space.Address) (T, error)
	Sink   Sink[T]
	// QuickSink says that the sink runs none of the user's code.
	QuickSink bool
	Store     *Store
	Codec     Codec[T]

	Budget, Workers, MaxInFlight int
	RetryTicks, MaxRetryTicks    int
	AutosaveTicks, MaxUnsaved    int
	TimeBudget                   time.Duration
	SaveGenerated                bool

	Cost       func(T) float64
	Size       func(T) int64
	Deactivate func(space.Coord, *T) bool
	CanEdit    func(space.Coord) error
	Logger     *slog.Logger
}

// Sink is told what each slot holds.
type Sink[T any] interface {
	Put(slot int, at space.Address, data T)
	Drop(slot int, at space.Address)
}

// Codec turns chunks into bytes and back.
type Codec[T any] interface {
	Encode(T) ([]byte, error)
	Decode([]byte) (T, error)
}

// SetHooks sets CanEdit and Deactivate from functions of the public coordinate, which may be nil.
func SetHooks[C coord, T any](c *Config[T], canEdit func(C) error, deactivate func(C, *T) bool) {
	if canEdit != nil {
		c.CanEdit = func(pos space.Coord) error { return canEdit(C(pos)) }
	}
	if deactivate != nil {
		c.Deactivate = func(pos space.Coord, data *T) bool { return deactivate(C(pos), data) }
	}
}

// check fills in the defaults.
func (c *Config[T]) check() error {
	for _, field := range []struct {
		name          string
		value         *int
		standard, max int
	}{
		{"Budget", &c.Budget, 4, maxBudget},
		{"Workers", &c.Workers, 0, maxWorkers},
		{"MaxInFlight", &c.MaxInFlight, 0, schedule.ChunksPerBudget * maxBudget},
		{"RetryTicks", &c.RetryTicks, 8, maxTicks},
		{"MaxRetryTicks", &c.MaxRetryTicks, 512, maxTicks},
		{"AutosaveTicks", &c.AutosaveTicks, 300, maxTicks},
		{"MaxUnsaved", &c.MaxUnsaved, 4096, math.MaxInt32},
	} {
		if *field.value < 0 || *field.value > field.max {
			return fmt.Errorf("%w: %s.%s is %d; it must be from 0 to %d", ErrInvalid, c.Name, field.name, *field.value, field.max)
		}
		*field.value = cmp.Or(*field.value, field.standard)
	}
	switch {
	case c.Store != nil && c.Codec == nil:
		return fmt.Errorf("%w: %s.Store needs a Codec", ErrInvalid, c.Name)
	case c.SaveGenerated && c.Store == nil:
		return fmt.Errorf("%w: %s.SaveGenerated needs a Store", ErrInvalid, c.Name)
	case c.TimeBudget < 0:
		return fmt.Errorf("%w: %s.TimeBudget is %v; it must not be negative", ErrInvalid, c.Name, c.TimeBudget)
	}
	return nil
}

func (c *Config[T]) backOff() fetch.BackOff {
	return fetch.BackOff{First: c.RetryTicks, Most: max(c.MaxRetryTicks, c.RetryTicks)}
}

// allowsEdit never panics, since it is also asked in the middle of steps that must not be cut short.
func (c *Config[T]) allowsEdit(pos space.Coord) (err error) {
	if c.CanEdit == nil {
		return nil
	}
	defer guard.Catch(&err)
	return c.CanEdit(pos)
}
