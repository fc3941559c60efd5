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

// AddRow gives a chunk a row, as the start of a load does.
func (s *Streamer[T]) AddRow(c Coord, slot int32) {
	p := s.demand.pages.obtain(s.demand.shape.key(c))
	row := s.addRow(p, s.demand.shape.bit(c), c, ClassVisible)
	s.chunks.Slot()[row], s.chunks.LastWanted()[row] = slot, 1
}

// RemoveRow finds a chunk's row and removes it, as an eviction does.
func (s *Streamer[T]) RemoveRow(c Coord) {
	p, bit := s.demand.locate(c)
	s.removeRow(int(p.rows[bit]), p, bit)
}

// TwoColumns returns the slot and last_wanted columns.
func (s *Streamer[T]) TwoColumns() ([]int32, []uint32) { return s.chunks.Slot(), s.chunks.LastWanted() }
