package streaming

import (
	"context"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Streamer keeps the content of a tracker's wanted chunks in memory, loading
// the most urgent first within a budget. Several streamers can share a tracker.
// Make one with [NewStreamer].
//
// It belongs to the tracker's goroutine. Only the Source, the Store and
// Codec.Decode run elsewhere.
type Streamer[T any] struct {
	engine *engine.Engine[T]
	front  *front
	viewer LoaderID
	last   TickResult
}

// NewStreamer returns a streamer that follows t, from its present state on.
// Call [Streamer.Close] when done with it.
func NewStreamer[T any](t *Tracker, c Config[T]) (*Streamer[T], error) {
	switch {
	case t == nil:
		return nil, fmt.Errorf("%w: the tracker is nil", ErrInvalid)
	case t.shape == nil:
		return nil, errZeroTracker
	}
	c, err := c.checked()
	if err != nil {
		return nil, err
	}
	e, err := engine.New(c.engine(), t.shape)
	if err != nil {
		return nil, err
	}
	scorer := rank.Scorer{Shape: t.shape, MaxLOD: c.MaxLOD}
	scorer.SetWeights(rank.Weights(c.Weights))
	if c.LOD != nil {
		scorer.LOD = func(pos space.Coord, distance int) uint8 { return c.LOD(Coord(pos), distance) }
	}
	w := newWants(t, e.Chunks(0), e.Clock(), scorer, c.TurnAngle)
	policy, err := c.Slots.policy(slots.World{Chunks: w.chunks, Demand: w.demand, Scorer: &w.scorer}, c.Size != nil)
	if err != nil {
		return nil, err
	}
	s := &Streamer[T]{engine: e, front: &front{wants: w, arrivals: arrivals{chunks: w.chunks}}}
	e.Start(s.front, policy, &w.scorer, nil)
	w.attach()
	s.takeReport()
	s.last.Grid.Box = boxOf(space.NoBox)
	return s, nil
}

// Tick does one frame's work; call it after [Tracker.Update]. With workers it
// never waits for a source or a disk. After Close it does nothing.
//
// If a callback panics, so does Tick. The streamer is then still sound, and the next
// tick goes on from there. Tick also panics if it is called from a callback.
func (s *Streamer[T]) Tick() TickResult {
	t := s.Tracker()
	t.ticking++
	defer func() { t.ticking-- }()
	if s.engine.Tick() {
		s.takeReport()
		s.last.Changes = s.front.changes.Slice()
	}
	if !s.engine.Closed() {
		s.last.Grid, s.last.Traffic = t.gridInfo(s.viewer), Traffic(s.engine.Report().Traffic)
	}
	return s.last
}

func (s *Streamer[T]) takeReport() {
	r := s.engine.Report()
	s.last = TickResult{Stats: TickStats(engine.StatsOf[StreamState, StallReason](r)), Totals: Totals(r.Totals), Traffic: Traffic(r.Traffic)}
}

// Close cancels every load, saves every edit, waits for the source to return, and
// drops every resident chunk from the sink. It leaves no goroutine behind.
//
// If saving fails, the edits are still held: mend the cause and call Close or
// [Streamer.Flush] again, or rescue them from [Streamer.Unsaved]. Close waits as long
// as the Store takes; [Streamer.Shutdown] has a deadline. Close the Store afterwards.
// Without a Store, the edits end here.
func (s *Streamer[T]) Close() error { return s.Shutdown(context.Background()) }

// Shutdown is [Streamer.Close] with a deadline. When ctx ends it cancels the save that
// is under way, stops waiting for the source, and returns the context's error. It may
// be called again.
func (s *Streamer[T]) Shutdown(ctx context.Context) error {
	if s.engine == nil {
		return errZeroStreamer
	}
	t := s.Tracker()
	t.ticking++
	defer func() {
		t.ticking--
		if s.engine.Closed() { // even if the sink panics, or Tick would repeat its last changes
			s.front.detach()
			s.takeReport()
			s.last.Grid.Box = boxOf(space.NoBox)
		}
	}()
	return s.engine.Shutdown(ctx)
}

// made returns the engine, and panics for a zero Streamer. It is for the methods that cannot return an error.
func (s *Streamer[T]) made() *engine.Engine[T] {
	if s.engine == nil {
		panic(errZeroStreamer)
	}
	return s.engine
}

func (s *Streamer[T]) usable() error {
	switch {
	case s.engine == nil:
		return errZeroStreamer
	case s.engine.Closed():
		return ErrClosed
	}
	return nil
}

// This copy of the generic code lets the compiler inline into the user's; see package engine.
var _ = NewStreamer[*byte]
