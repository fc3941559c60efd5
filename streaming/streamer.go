package streaming

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/keep"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// Streamer keeps the content of a tracker's wanted chunks in memory, loading
// the most urgent first within a budget. Several streamers can share a tracker.
// Make one with [NewStreamer].
//
// It belongs to the tracker's goroutine. Only the Source, the Store and
// Codec.Decode run elsewhere.
type Streamer[T any] struct {
	config Config[T]
	tick   tick

	// The parts. docs/architecture.md says what each owns.
	chunks  *resident.Table[T]
	edits   *persist.Edits[space.Coord]
	wants   *wants
	news    *news[T]
	keeper  *keeper[T]
	loads   *loads[T]
	errands *errands[T]
	report  report[T]

	inside      string // the method that is running the user's code, if any
	transacting bool   // EditAll is among those
	closed      bool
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
	s := &Streamer[T]{config: c, chunks: resident.NewTable[T](t.shape)}
	s.tick.budget, s.tick.meter.Budget = c.Budget, c.TimeBudget
	if err := s.assemble(t); err != nil {
		return nil, err
	}
	s.wants.attach()
	s.report.reset(s)
	return s, nil
}

// assemble makes the parts and connects them. It starts no goroutine if it fails.
func (s *Streamer[T]) assemble(t *Tracker) error {
	c, chunks := &s.config, s.chunks
	scorer := rank.Scorer{Shape: t.shape, MaxLOD: c.MaxLOD}
	if scorer.SetWeights(rank.Weights(c.Weights)); c.LOD != nil {
		scorer.LOD = func(pos space.Coord, distance int) uint8 { return c.LOD(Coord(pos), distance) }
	}
	w := newWants(t, &chunks.Chunks, &s.tick, scorer, c.TurnAngle)

	var slotOf func(resident.Chunk) int32
	if c.Size != nil {
		slotOf = chunks.Slot
	}
	policy, err := c.Slots.policy(slots.World{Chunks: w.chunks, Demand: w.demand, Scorer: &w.scorer, Reopen: w.lanes.Reopen}, slotOf)
	if err != nil {
		return err
	}

	s.wants, s.keeper, s.loads, s.errands = w, &keeper[T]{}, &loads[T]{}, &errands[T]{}
	s.edits = newEdits(c, s.encode, s.saved)
	s.news = &news[T]{sink: c.Sink, chunks: chunks, arrivals: arrivals{chunks: w.chunks}, post: watch.NewPost(w.chunks, &w.scorer)}
	*s.keeper = keeper[T]{config: c, tick: &s.tick, chunks: chunks, lanes: w.lanes, edits: s.edits, news: s.news, errand: s.errands, slots: policy}
	*s.errands = errands[T]{tick: &s.tick, chunks: chunks, keeper: s.keeper, loads: s.loads, byPos: map[space.Coord]*errand[T]{}, invalidOnceSaved: map[space.Coord]bool{}}

	l := s.loads
	*l = loads[T]{config: c, tick: &s.tick, chunks: chunks, wants: w, keeper: s.keeper, errand: s.errands, loader: newLoader(c.Source, c.Store, c.Codec)}
	l.retries.BackOff = c.backOff()
	w.lanes.Unwanted = l.forgetFailure
	l.ctx, l.cancel = context.WithCancel(keep.Mark(context.Background()))
	if c.Workers > 0 {
		l.jobs = &jobs[T]{Pool: fetch.NewPool(l.ctx, l.loader, c.Workers), config: c, tick: &s.tick}
	} else if c.Cost == nil && c.TimeBudget == 0 {
		l.offer.Sure = l.sure
	}
	return nil
}

// The kinds of work in a tick, in their usual order. With a TimeBudget they take
// turns at being first, so none may depend on another having finished.
const (
	reportEdits = iota
	settlePages
	evictSurplus
	saveEdits
	finishLoads
	runErrands
	startLoads
	endWaits
	kindsOfWork
)

// Tick does one frame's work; call it after [Tracker.Update]. With workers it
// never waits for a source or a disk. After Close it does nothing.
//
// If a callback panics, so does Tick. The streamer is then still sound, and the next
// tick goes on from there. Tick also panics if it is called from a callback.
func (s *Streamer[T]) Tick() TickResult {
	if s.must(); s.inside != "" {
		panic(reentryError("Tick", s.inside))
	}
	if s.closed {
		return s.report.last
	}
	var start time.Time
	observe := s.tick.observer.Tick
	if observe != nil {
		start = time.Now()
	}
	if s.atRest() {
		s.tick.now++
		s.report.last.Grid = s.report.grid(s.wants.tracker)
	} else {
		s.applyInvalidations()
		s.runTick()
		s.applyInvalidations()
	}
	if observe != nil {
		observe(time.Since(start))
	}
	return s.report.last
}

// atRest reports whether a tick would do nothing, and give the same result as the last.
func (s *Streamer[T]) atRest() bool {
	return s.report.restful && s.report.last.Stats.Budget == s.tick.budget && (s.tick.now+1)%trimTicks != 0 &&
		s.chunks.Changed() == nil && s.edits.Idle() && s.wants.idle() && s.errands.none() && s.news.idle()
}

func (s *Streamer[T]) runTick() {
	defer s.leaveTick(s.enterTick("Tick"))
	s.tick.start()
	s.report.restful = false
	s.news.startTick()
	s.trim()
	s.keeper.heal()

	// All that other goroutines have finished comes in here, and nowhere else in the tick.
	if s.edits.Collect(); s.loads.jobs != nil {
		s.loads.jobs.Collect()
	}
	s.errands.startTick()
	s.wants.advancePredictions()
	s.tick.meter.Run(kindsOfWork, s.work)

	s.report.endTick(s, s.news.endTick())
	if s.config.Logger != nil {
		s.report.log.write(s.config.Logger, s.tick.now, &s.report.last, s.loads.lastErr)
	}
	s.news.handedOut = true
	s.tick.meter.Stop()
}

func (s *Streamer[T]) work(kind int) {
	switch kind {
	case reportEdits:
		s.keeper.reportEdits()
	case settlePages:
		s.settlePages()
	case evictSurplus:
		s.keeper.evictSurplus()
	case saveEdits:
		s.edits.Tick(s.tick.now, s.keeper.saveQueueFull(), s.tick.meter.Left)
	case finishLoads:
		s.loads.finishAll()
	case runErrands:
		s.errands.run()
	case startLoads:
		s.loads.startAll()
		s.errands.pregenerate()
	case endWaits:
		s.wants.endWaits()
	}
}

// settlePages acts on the changes of class since the last tick, as far as a tick may.
func (s *Streamer[T]) settlePages() {
	for left := s.tick.upkeepLimit(); left > 0; {
		p := s.chunks.Changed()
		if p == nil {
			return
		}
		n, finished := s.keeper.updateActivated(p, left)
		if !finished {
			return
		}
		left -= 1 + n + s.loads.settle(p)
		if s.chunks.Settled(); !s.tick.meter.Left() {
			return
		}
	}
}

const trimTicks = 256

// trim now and then gives back the storage that a burst of work left behind.
func (s *Streamer[T]) trim() {
	if s.tick.now%trimTicks == 0 {
		s.chunks.Trim()
		s.wants.trim()
		s.news.trim()
		s.errands.trim()
	}
}

// applyInvalidations repeats the calls of Invalidate that had to wait.
func (s *Streamer[T]) applyInvalidations() {
	later := s.errands.invalidLater
	s.errands.invalidLater = nil
	for _, c := range later {
		s.Invalidate(c)
	}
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
	switch {
	case s.wants == nil:
		return errZeroStreamer
	case s.inside != "":
		return reentryError("Close", s.inside)
	}
	defer s.leaveTick(s.enterTick("Close"))
	s.loads.cancel()
	s.news.closed = true
	hookErr := s.keeper.deactivateAll()
	s.closed = true
	s.wants.detach()
	defer s.report.reset(s) // even if the sink panics, or Tick would repeat its last changes

	// Saving comes first, so that a source that hangs or a sink that panics costs no edit.
	saveErr := s.edits.Flush(ctx)
	if saveErr != nil && ctx.Err() != nil {
		s.edits.Interrupt()
	}
	loadErr := s.loads.close(ctx)
	if loadErr != nil {
		loadErr = fmt.Errorf("the source has not returned: %w", loadErr)
	}
	s.keeper.heal()
	s.keeper.evictAll()
	s.errands.close()
	return errors.Join(saveErr, hookErr, loadErr)
}

// must panics for a zero Streamer. It is for the methods that cannot return an error.
func (s *Streamer[T]) must() {
	if s.wants == nil {
		panic(errZeroStreamer)
	}
}

func (s *Streamer[T]) usable() error {
	switch {
	case s.wants == nil:
		return errZeroStreamer
	case s.closed:
		return ErrClosed
	}
	return nil
}

// enter notes that a method is about to run the user's code, and returns what to give leave.
func (s *Streamer[T]) enter(method string) (outer string) {
	outer, s.inside = s.inside, method
	return outer
}

func (s *Streamer[T]) leave(outer string) { s.inside = outer }

// enterTick is enter for Tick and Close, during which the tracker must not be updated.
func (s *Streamer[T]) enterTick(method string) (outer string) {
	s.wants.tracker.ticking++
	return s.enter(method)
}

func (s *Streamer[T]) leaveTick(outer string) {
	s.wants.tracker.ticking--
	s.leave(outer)
}
