package streaming

import (
	"context"
	"fmt"

	"github.com/chunkstream/chunkstream/internal/soa"
)

// Streamer keeps the content of a tracker's wanted chunks in memory, loading
// the most urgent first within a budget. Several streamers can share a tracker.
//
// It belongs to the tracker's goroutine. Only the Source, the Store and
// Codec.Decode run elsewhere.
type Streamer[T any] struct {
	config Config[T]
	demand *demand
	chunks soa.Chunks[T]
	census census
	slots  slotTable

	ctx      context.Context
	cancel   context.CancelFunc
	loads    loads[T]
	failures failures
	blocked  []Coord // marked taken because no slot could be had
	unblock  bool    // something changed that may free one
	victims  [ClassUnwanted]victimList
	edits    edits

	predictions []*Request
	viewer      LoaderID
	paused      bool
	closed      bool

	now     uint32 // the tick; it may wrap
	tally   tally
	stall   stallClock
	changes changeBatch
	last    TickResult
	memory  memoryGauge
}

// NewStreamer returns a streamer that follows t, from its present state on.
// Call [Streamer.Close] when done with it.
func NewStreamer[T any](t *Tracker, c Config[T]) (*Streamer[T], error) {
	if t == nil {
		return nil, fmt.Errorf("%w: the tracker is nil", ErrInvalid)
	}
	c, err := c.checked()
	if err != nil {
		return nil, err
	}
	slots, err := newSlotTable(c.Slots)
	if err != nil {
		return nil, err
	}
	s := &Streamer[T]{config: c, slots: slots}
	s.demand = newDemand(t, scorer{c.Weights, c.LOD, c.MaxLOD}, c.TurnAngle)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.failures.byRow = map[int]failure{}
	s.last = TickResult{Grid: GridInfo{Box: noBox}, Stats: TickStats{Budget: c.Budget}}
	if c.Workers > 0 {
		s.loads.running = map[int]*job[T]{}
		s.loads.pool = startPool(c.Workers, s.fetcher())
	}
	if c.Store != nil {
		s.edits.saver, s.edits.encodeErrs = newSaver(c.Store), map[Coord]error{}
	}
	return s, nil
}

// Tick does one frame's work; call it after [Tracker.Update]. With workers it
// never waits for a source or a disk. After Close it does nothing.
func (s *Streamer[T]) Tick() TickResult {
	s.changes.Reset()
	if s.closed {
		return s.last
	}
	s.now++
	s.tally = tally{}
	s.demand.queue.startTick(s.config.Budget)

	s.publishEdits()
	s.advancePredictions()
	s.reclassify()
	s.trimCache()
	s.save()
	s.releaseRetries()
	s.demand.restartReopened()
	if !s.paused {
		s.finishLoads()
		s.startLoads()
	}
	s.demand.tellFeeds()

	s.last = TickResult{Grid: s.gridInfo(), Stats: s.tickStats(), Changes: s.changes.Slice()}
	return s.last
}

// Get returns a resident chunk's content. Change it only through [Streamer.Edit].
func (s *Streamer[T]) Get(c Coord) (data T, ok bool) {
	row, ok := s.residentRow(c)
	if !ok {
		return data, false
	}
	return s.chunks.Payload()[row], true
}

// SetBudget changes the budget from the next tick on. To load nothing, use [Streamer.SetPaused].
func (s *Streamer[T]) SetBudget(budget int) error {
	if budget < 1 || budget > maxBudget {
		return fmt.Errorf("%w: budget %d must be from 1 to %d", ErrInvalid, budget, maxBudget)
	}
	s.config.Budget = budget
	return nil
}

// SetPaused stops or resumes loading. Unloads, edits and saves go on.
func (s *Streamer[T]) SetPaused(paused bool) { s.paused = paused }

// Weights returns the weights in use.
func (s *Streamer[T]) Weights() PriorityWeights { return s.demand.scorer.weights }

// SetWeights changes the weights and renews every score.
func (s *Streamer[T]) SetWeights(w PriorityWeights) error {
	if err := w.Validate(); err != nil {
		return err
	}
	if d := s.demand; w != d.scorer.weights {
		d.scorer.weights = w
		d.renewed += d.wants.Len()
		d.restartAll()
	}
	return nil
}

// SetViewer names the loader that [GridInfo] follows. Without one, or once that
// one is removed, it follows the oldest loader.
func (s *Streamer[T]) SetViewer(id LoaderID) error {
	if _, err := s.demand.tracker.row(id); err != nil {
		return err
	}
	s.viewer = id
	return nil
}

// Feed is [Tracker.Feed], with each Entered held back until the chunk is
// resident. Read it after every Tick, while [Streamer.Get] has the content: later
// the chunk may be evicted, which gives no Left. It fails with [ErrUnknownLoader] or [ErrClosed].
func (s *Streamer[T]) Feed(id LoaderID) (*Feed, error) {
	if s.closed {
		return nil, ErrClosed
	}
	return s.demand.tracker.openFeed(id, s.demand)
}

// Close cancels every load, saves every edit, waits for the source to return, and
// drops every resident chunk from the sink. It leaves no goroutine behind.
//
// If saving fails, the edits are still held: mend the cause and call Close or
// [Streamer.Flush] again. Close waits as long as the Store takes, so give a remote
// one a time limit of its own. Close the Store afterwards. Without a Store, the
// edits end here.
func (s *Streamer[T]) Close() error {
	first := !s.closed
	s.closed = true
	s.cancel()
	// Saving comes first, so that a source that hangs or a sink that panics costs no edit.
	err := s.Flush(context.Background())
	if first {
		s.stopLoads()
		s.demand.close()
		for row := range s.chunks.Rows() {
			if s.state(row) == Resident {
				s.evict(row)
			}
		}
		s.last = TickResult{Grid: GridInfo{Box: noBox}, Stats: TickStats{Budget: s.config.Budget}}
	}
	return err
}
