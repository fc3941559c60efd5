package cluster

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

const (
	// The default lease outlasts an election, which takes up to 9 seconds, that
	// starts just when a renewal is due.
	defaultLease = 15 * time.Second
	minLease     = 10 * time.Millisecond
	maxLease     = 24 * time.Hour
	maxReplicas  = 5
)

var defaultAreaSize = format.AreaSize{16, 16, 16}

// An Option changes a default of [Open].
type Option func(*settings) error

type settings struct {
	lease    time.Duration
	areaSize *format.AreaSize // nil accepts the world's own
	replicas int
	log      *slog.Logger
}

// WithLease sets how long this server keeps its areas after it dies or stalls.
// The default is 15 seconds. A shorter lease hands areas on sooner, but then a
// short outage of NATS is enough to stop edits until it is over.
func WithLease(d time.Duration) Option {
	return func(s *settings) error {
		if d < minLease || d > maxLease {
			return fmt.Errorf("%w: the lease is %v; it must be from %v to %v", streaming.ErrInvalid, d, minLease, maxLease)
		}
		s.lease = d
		return nil
	}
}

// WithAreaSize sets an area's extent in chunks. An axis of size 0 is not
// divided, so {X: 16, Z: 16} gives areas of endless height. The default is 16
// along every axis. The size is fixed when the world is made: later, Open takes
// it from the world, and fails with [ErrWrongWorld] if this option differs.
func WithAreaSize(chunks streaming.Coord) Option {
	return func(s *settings) error {
		s.areaSize = &format.AreaSize{chunks.X, chunks.Y, chunks.Z}
		if !s.areaSize.Valid() {
			return fmt.Errorf("%w: the area size %v must not be negative", streaming.ErrInvalid, chunks)
		}
		return nil
	}
}

// WithReplicas sets on how many NATS nodes a new world is kept. The default is
// 3 on a cluster of nodes, and otherwise 1. It does not change an existing world.
func WithReplicas(n int) Option {
	return func(s *settings) error {
		if n < 1 || n > maxReplicas {
			return fmt.Errorf("%w: %d replicas; there must be from 1 to %d", streaming.ErrInvalid, n, maxReplicas)
		}
		s.replicas = n
		return nil
	}
}

// WithLogger sets who hears when the world's catalog, by which a loss is noticed,
// cannot be kept up, and when the stream has lost its end. The default is [slog.Default].
func WithLogger(log *slog.Logger) Option {
	return func(s *settings) error {
		if log == nil {
			return fmt.Errorf("%w: the logger is nil", streaming.ErrInvalid)
		}
		s.log = log
		return nil
	}
}
