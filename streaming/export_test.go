package streaming

// Rank returns the best key that any want gives a chunk, found without the queue.
func (s *Streamer[T]) Rank(c Coord) uint64 {
	_, e := s.demand.bestWant(c)
	return e.key
}

// Footprint returns how many pages, rows and wants the streamer and its tracker hold.
func (s *Streamer[T]) Footprint() int {
	return s.demand.tracker.pages.index.Len() + s.demand.pages.index.Len() + s.chunks.Len() + s.demand.wants.Len()
}

// SetTick sets the streamer's clock.
func (s *Streamer[T]) SetTick(now uint32) { s.now = now }
