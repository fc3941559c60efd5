package streaming

// Footprint returns how many pages, chunks, wants and requests the streamer and its tracker hold.
func (s *Streamer[T]) Footprint() int {
	w := s.front
	return w.tracker.pages.Len() + w.demand.PageCount() + w.demand.Len() + s.engine.Footprint()
}

// Check returns the first broken invariant of the streamer's table.
func (s *Streamer[T]) Check() error { return s.engine.Check() }

// Scored returns how many chunks the streamer has scored.
func (s *Streamer[T]) Scored() int { return s.front.scorer.Scored() }

// Visits returns how often a loader or hint has begun to look through a zone.
func (s *Streamer[T]) Visits() int { return s.front.queue.Visits() }
