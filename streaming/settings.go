package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// SetBudget changes the budget. To load nothing, use [Streamer.SetPaused].
func (s *Streamer[T]) SetBudget(budget int) error {
	if s.engine == nil {
		return errZeroStreamer
	}
	return s.engine.SetBudget(budget)
}

// SetPaused stops or resumes loading. Unloads, edits, saves and fetches go on.
func (s *Streamer[T]) SetPaused(paused bool) {
	if s.engine != nil {
		s.engine.Clock().Paused = paused
	}
}

// Weights returns the weights in use.
func (s *Streamer[T]) Weights() PriorityWeights {
	s.made()
	return PriorityWeights(s.front.scorer.Weights())
}

// SetWeights changes the weights. Each loader's scores are renewed when its turn comes.
func (s *Streamer[T]) SetWeights(w PriorityWeights) error {
	if s.engine == nil {
		return errZeroStreamer
	}
	if err := w.Validate(); err != nil {
		return err
	}
	if w != s.Weights() {
		s.front.scorer.SetWeights(rank.Weights(w))
		s.front.queue.Rescore()
	}
	return nil
}

// SetViewer names the loader that [GridInfo] follows. Without one, or once that
// one is removed, it follows the oldest loader.
func (s *Streamer[T]) SetViewer(id LoaderID) error {
	if s.engine == nil {
		return errZeroStreamer
	}
	if _, err := s.front.tracker.row(id); err != nil {
		return err
	}
	s.viewer = id
	return nil
}

// Observe sets the observer, in place of any before. With the zero Observer, no clock is read.
func (s *Streamer[T]) Observe(o Observer) { s.made().Observe(schedule.Observer(o)) }
