package streaming

import "github.com/chunkstream/chunkstream/streaming/internal/resident"

// Footprint returns how many pages, chunks, wants and errands the streamer and its tracker hold.
func (s *Streamer[T]) Footprint() int {
	w := s.wants
	return w.tracker.pages.Len() + w.demand.PageCount() + w.demand.Len() + s.chunks.PageCount() +
		s.chunks.Total(resident.Resident) + s.chunks.Flagged(resident.Held) + s.loads.retries.Len() + len(s.errands.byPos)
}

// Check returns the first broken invariant of the streamer's table.
func (s *Streamer[T]) Check() error { return s.chunks.Check() }

// Scored returns how many chunks the streamer has scored.
func (s *Streamer[T]) Scored() int { return s.wants.scorer.Scored() }

// Visits returns how often a loader or hint has begun to look through a zone.
func (s *Streamer[T]) Visits() int { return s.wants.queue.Visits() }
