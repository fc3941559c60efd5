package game

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
)

var errSimulated = errors.New(`simulated failure: set "Failing chunks" to 0 to mend it`)

// source can be made slow or unreliable, to show what the streamer does about it.
type source struct {
	world                  *tiles.World
	latencyMs, failPercent atomic.Int64
}

func (s *source) Load(ctx context.Context, c streaming.Coord) (*tiles.Chunk, error) {
	if ms := s.latencyMs.Load(); ms > 0 {
		select {
		case <-time.After(time.Duration(ms) * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	// The same chunks fail at every retry, so there is time to click one.
	if lot := (uint32(c.X)*0x9e3779b1 ^ uint32(c.Y)*0x85ebca6b) * 0xc2b2ae35 >> 16 % 100; int64(lot) < s.failPercent.Load() {
		return nil, errSimulated
	}
	return s.world.Load(ctx, c)
}
