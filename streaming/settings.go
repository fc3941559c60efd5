package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/rank"
)

// SetBudget changes the budget. To load nothing, use [Streamer.SetPaused].
func (s *Streamer[T]) SetBudget(budget int) error {
	switch {
	case s.wants == nil:
		return errZeroStreamer
	case budget < 1 || budget > maxBudget:
		return fmt.Errorf("%w: budget %d must be from 1 to %d", ErrInvalid, budget, maxBudget)
	}
	s.tick.budget = budget
	return nil
}

// SetPaused stops or resumes loading. Unloads, edits, saves and fetches go on.
func (s *Streamer[T]) SetPaused(paused bool) { s.tick.paused = paused }

// Weights returns the weights in use.
func (s *Streamer[T]) Weights() PriorityWeights {
	s.must()
	return PriorityWeights(s.wants.scorer.Weights())
}

// SetWeights changes the weights. Each loader's scores are renewed when its turn comes.
func (s *Streamer[T]) SetWeights(w PriorityWeights) error {
	if s.wants == nil {
		return errZeroStreamer
	}
	if err := w.Validate(); err != nil {
		return err
	}
	if w != s.Weights() {
		s.wants.scorer.SetWeights(rank.Weights(w))
		s.wants.queue.Rescore()
	}
	return nil
}

// SetViewer names the loader that [GridInfo] follows. Without one, or once that
// one is removed, it follows the oldest loader.
func (s *Streamer[T]) SetViewer(id LoaderID) error {
	if s.wants == nil {
		return errZeroStreamer
	}
	if _, err := s.wants.tracker.row(id); err != nil {
		return err
	}
	s.report.viewer = id
	return nil
}

// Observe sets the observer, in place of any before. With the zero Observer, no clock is read.
func (s *Streamer[T]) Observe(o Observer) {
	if s.must(); s.loads.jobs != nil {
		s.loads.jobs.SetTimed(o.Load != nil)
	}
	s.tick.observer = o
}
