package streaming

import (
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
)

// failures is the chunks whose last load failed.
type failures struct {
	byRow      map[int]failure
	waiting    []soa.ChunksHandle // stale once the chunk is no longer wanted
	due        uint32             // the earliest retry among them
	releasedAt uint32
}

type failure struct {
	err      error
	attempts int
}

func (f *failures) forget(row int) {
	if len(f.byRow) > 0 {
		delete(f.byRow, row)
	}
}

// reached compares ticks in a way that survives their wrapping.
func reached(now, tick uint32) bool { return int32(now-tick) >= 0 }

func (s *Streamer[T]) fail(row int, c Coord, p *demandPage, bit int, err error) {
	err = fmt.Errorf("load chunk %v: %w", c, err)
	s.changes.Append(Change{Kind: ChunkLoadFailed, Pos: c, Err: err})
	s.unblock = true // its claim on a slot is gone
	s.stall.sinceFailure = slowTicks
	if s.class(row) >= wantedClasses {
		s.removeRow(row, p, bit)
		return
	}
	f := &s.failures
	attempts := f.byRow[row].attempts + 1
	f.byRow[row] = failure{err, attempts}
	retryAt := s.now + s.config.backOff(attempts)
	s.chunks.RetryAt()[row] = retryAt
	s.setState(row, Failed)
	if len(f.waiting) == 0 || reached(f.due, retryAt) {
		f.due = retryAt
	}
	f.waiting = append(f.waiting, s.chunks.Handle(row))
}

// retryRoom returns how many failed chunks may join the queue. They get half of
// the work at most, or near chunks that always fail would starve all others.
func (s *Streamer[T]) retryRoom() int {
	share := chunksPerBudget * s.config.Budget / 2
	if s.loads.pool != nil {
		share = s.config.inFlightLimit()/2 - s.loads.retries
		if s.loads.retries == 0 {
			share = max(share, 1)
		}
	}
	queued := max(s.census.all(Failed)-len(s.failures.waiting), 0)
	if s.now-s.failures.releasedAt >= uint32(s.config.RetryTicks) {
		queued = min(queued, share-1) // those may be far down the queue, or have no slot
	}
	return min(share, share-queued)
}

// releaseRetries queues the failed chunks whose wait is over, the earliest to fail first.
func (s *Streamer[T]) releaseRetries() {
	f := &s.failures
	if len(f.waiting) == 0 || !reached(s.now, f.due) {
		return
	}
	room := s.retryRoom()
	if room <= 0 {
		return
	}
	f.due, f.releasedAt = s.now+maxTicks, s.now
	f.waiting = slices.DeleteFunc(f.waiting, func(h soa.ChunksHandle) bool {
		row, ok := s.chunks.Row(h)
		if !ok {
			return true
		}
		retryAt := s.chunks.RetryAt()[row]
		if room > 0 && reached(s.now, retryAt) {
			room--
			s.demand.reopen(s.demand.locate(s.pos(row)))
			return true
		}
		if reached(f.due, retryAt) {
			f.due = retryAt
		}
		return false
	})
}
