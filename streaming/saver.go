package streaming

import (
	"context"
	"slices"
	"sync"
	"time"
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

func (s *saver) len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending)
}

// start begins a round, unless one is running or there is nothing to save. The
// round goes on trying other records for so long after the store refuses one.
func (s *saver) start(patience time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil && s.order.len() > 0 {
		s.running = make(chan struct{})
		go s.round(attempt{patience: patience})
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

func (s *saver) round(a attempt) {
	for batch := s.nextBatch(&a); batch != nil; batch = s.nextBatch(&a) {
		s.write(batch, &a)
	}
}

// attempt is the state of one round.
type attempt struct {
	patience time.Duration
	err      error
	streak   int       // single records refused in a row
	since    time.Time // when the streak began
	hopeless bool      // the store itself seems to be failing, and not one record

	untried, refused []Coord // left for a later round
}

func (a *attempt) refuse(c Coord, err error) {
	if a.streak++; a.streak == 1 {
		a.since = time.Now()
	}
	a.err, a.refused = err, append(a.refused, c)
	a.hopeless = a.streak >= 2 && time.Since(a.since) >= a.patience
}

// nextBatch returns nil, and ends the round, when there is no more to try.
func (s *saver) nextBatch(a *attempt) (batch []*Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for size := 0; !a.hopeless && s.order.len() > 0 && len(batch) < maxBatchRecords && size < maxBatchBytes; {
		r := s.pending[s.order.pop()]
		batch, size = append(batch, r), size+len(r.Data)
	}
	if batch == nil {
		// The refused go last, so that in time every record has its turn.
		for _, c := range slices.Concat(a.untried, a.refused) {
			s.order.push(c)
		}
		close(s.running)
		s.running, s.ended, s.err = nil, true, a.err
	}
	return batch
}

// write saves a batch. If the store refuses it, the halves are tried, so that one
// record that it will never take does not hold back the others.
func (s *saver) write(batch []*Record, a *attempt) {
	if a.hopeless {
		for _, r := range batch {
			a.untried = append(a.untried, r.Pos)
		}
		return
	}
	switch err := s.save(batch); {
	case err == nil:
		a.streak = 0
		s.finish(batch)
	case len(batch) == 1:
		a.refuse(batch[0].Pos, err)
	default:
		s.write(batch[:len(batch)/2], a)
		s.write(batch[len(batch)/2:], a)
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
