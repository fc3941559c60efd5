package streaming

import (
	"context"
	"sync"
)

const (
	maxBatchRecords = 256
	maxBatchBytes   = 32 << 20
)

// saver writes records to a store, off the tick's goroutine. It works in rounds:
// a goroutine that saves until nothing is left or the store fails. Only one runs
// at a time, so a chunk's versions reach the store in order.
type saver struct {
	store Store

	mu      sync.Mutex
	pending map[Coord]*Record // the latest version of each chunk that is not yet saved
	order   fifo[Coord]       // pending chunks that are in no batch
	saved   []Coord
	running chan struct{} // closed when the round ends; nil between rounds
	ended   bool          // a round has ended since the last collect
	err     error         // of that round
}

func newSaver(store Store) *saver { return &saver{store: store, pending: map[Coord]*Record{}} }

// put replaces any older version that has yet to be saved.
func (s *saver) put(r Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[r.Pos] == nil {
		s.order.push(r.Pos)
	}
	s.pending[r.Pos] = &r
}

// start begins a round, unless one is running or there is nothing to save.
func (s *saver) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil && s.order.len() > 0 {
		s.running = make(chan struct{})
		go s.round()
	}
}

// wait returns when no round is running.
func (s *saver) wait(ctx context.Context) error {
	s.mu.Lock()
	running := s.running
	s.mu.Unlock()
	if running == nil {
		return nil
	}
	select {
	case <-running:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// collect appends the chunks whose latest version has been saved, and tells how a round ended, if one has.
func (s *saver) collect(dst []Coord) (saved []Coord, ended bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.saved {
		if s.pending[c] == nil {
			dst = append(dst, c)
		}
	}
	s.saved, ended, s.ended = s.saved[:0], s.ended, false
	return dst, ended, s.err
}

func (s *saver) round() {
	var a attempt
	for batch := s.nextBatch(&a); batch != nil; batch = s.nextBatch(&a) {
		s.write(batch, &a)
	}
}

// attempt is the state of one round.
type attempt struct {
	err     error
	refused int     // single records that failed in a row
	failed  []Coord // to be tried in a later round
}

// hopeless means that the store itself is failing, and not one record.
func (a *attempt) hopeless() bool { return a.refused >= 2 }

// nextBatch returns nil, and ends the round, when there is no more to try.
func (s *saver) nextBatch(a *attempt) (batch []*Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for size := 0; !a.hopeless() && s.order.len() > 0 && len(batch) < maxBatchRecords && size < maxBatchBytes; {
		r := s.pending[s.order.pop()]
		batch, size = append(batch, r), size+len(r.Data)
	}
	if batch == nil {
		// Backwards, so that the records that were refused come last next time.
		for i := len(a.failed) - 1; i >= 0; i-- {
			s.order.push(a.failed[i])
		}
		close(s.running)
		s.running, s.ended, s.err = nil, true, a.err
	}
	return batch
}

// write saves a batch. If the store refuses it, the halves are tried, so that one
// record that it will never take does not hold back the others.
func (s *saver) write(batch []*Record, a *attempt) {
	if !a.hopeless() {
		err := s.save(batch)
		if err == nil {
			a.refused = 0
			s.finish(batch)
			return
		}
		if len(batch) > 1 {
			s.write(batch[:len(batch)/2], a)
			s.write(batch[len(batch)/2:], a)
			return
		}
		a.err = err
		a.refused++
	}
	for _, r := range batch {
		a.failed = append(a.failed, r.Pos)
	}
}

func (s *saver) save(batch []*Record) (err error) {
	defer catchPanic(&err)
	records := make([]Record, len(batch))
	for i, r := range batch {
		records[i] = *r
	}
	return s.store.Save(context.Background(), records)
}

func (s *saver) finish(batch []*Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range batch {
		if s.pending[r.Pos] != r {
			s.order.push(r.Pos) // edited again meanwhile
			continue
		}
		delete(s.pending, r.Pos)
		s.saved = append(s.saved, r.Pos)
	}
}
