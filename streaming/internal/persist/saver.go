package persist

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
)

// saver writes records to the store, off the tick's goroutine. One goroutine at
// most does so, and only while there is work, so versions arrive in order.
type saver[K any] struct {
	save    func(context.Context, []Record[K]) error
	refusal func(error) bool

	mu       sync.Mutex
	chains   chains[K]
	saved    []*chunk[K] // since the last collect
	status   status
	barriers []*barrier
	running  bool
	retry    bool // the next pass also offers what was refused
	slow     bool // the last pass ended in an outage that makes calls hang
	stopped  bool // it was interrupted, and has not been woken since
	cancel   context.CancelFunc
}

// status is the saver's state, as Collect hands it to the tick.
type status struct {
	backlog          int
	written          uint64
	outage, refusal  error // nil once they are over
	outages, retries int   // how many passes ended in an outage, and how many retried refused records
}

func (s status) err() error { return cmp.Or(s.outage, s.refusal) }

// barrier waits for every record that the saver had when it was made.
type barrier struct {
	epoch uint64
	tried bool // a pass has begun since it was made; only such a pass may fail it
	done  chan struct{}
	err   error
}

func newSaver[K any](save func(context.Context, []Record[K]) error, refusal func(error) bool) *saver[K] {
	return &saver[K]{save: save, refusal: refusal, chains: chains[K]{live: map[uint64]int{}}}
}

// put takes the records of one group, and returns the backlog.
func (s *saver[K]) put(records []record[K]) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chains.add(records)
	return s.chains.backlog
}

func (s *saver[K]) holds(c *chunk[K]) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return c.chain != nil
}

func (s *saver[K]) refusalOf(c *chunk[K]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.chain == nil {
		return nil
	}
	return c.chain.refusal
}

func (s *saver[K]) discard(c *chunk[K]) []*chunk[K] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chains.discard(c)
}

// collect pushes the chunks whose last record has been saved.
func (s *saver[K]) collect(saved *container.FIFO[*chunk[K]]) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.saved {
		saved.Push(c)
	}
	clear(s.saved)
	s.saved = container.Trimmed(s.saved[:0])
	if s.status.backlog = s.chains.backlog; s.status.backlog == 0 {
		s.status.outage = nil
	}
	if s.chains.refused.len == 0 && (!s.running || s.status.backlog == 0) {
		s.status.refusal = nil
	}
	return s.status
}

// start has the saver write what it has not yet offered, and with retry also what was refused.
func (s *saver[K]) start(retry bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.running || s.status.outage == nil {
		s.wake(retry)
	}
}

func (s *saver[K]) wake(retry bool) {
	s.retry, s.stopped = s.retry || retry, false
	if !s.running && (s.retry || s.chains.ready.len > 0) {
		s.running = true
		go s.run()
	}
}

// await returns a barrier, and starts the work that it waits for.
func (s *saver[K]) await() *barrier {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := &barrier{epoch: s.chains.epoch, done: make(chan struct{})}
	if s.chains.epoch++; !s.chains.holdsUpTo(b.epoch) {
		s.endBarriers(nil) // the earlier ones are met too, though the pass may not have ended
		close(b.done)
		return b
	}
	s.barriers = append(s.barriers, b)
	s.wake(true)
	return b
}

func (s *saver[K]) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endBarriers(context.Canceled)
	if s.stopped, s.retry = true, false; s.cancel != nil {
		s.cancel()
	}
}

func (s *saver[K]) endBarriers(err error) {
	for _, b := range s.barriers {
		b.err = err
		close(b.done)
	}
	s.barriers = nil
}

func (s *saver[K]) run() {
	for more := true; more; {
		p := s.beginPass()
		p.run()
		more = s.endPass(p)
	}
}

func (s *saver[K]) beginPass() *pass[K] {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &pass[K]{saver: s, ready: s.chains.ready.len, retry: s.retry, wary: s.slow}
	if s.retry {
		p.refused = s.chains.refused.len
	}
	if p.ctx, s.cancel = context.WithCancel(context.Background()); s.stopped {
		s.cancel()
	}
	s.retry = false
	for _, b := range s.barriers {
		b.tried = true
	}
	return p
}

// endPass ends the barriers that the pass has met or failed, and reports whether another pass is to follow.
func (s *saver[K]) endPass(p *pass[K]) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	s.status.outage, s.slow = p.outage, p.outage != nil && p.slow > 0
	if p.outage != nil {
		s.status.outages++
	}
	if p.retry {
		s.status.retries++
	}
	s.barriers = slices.DeleteFunc(s.barriers, func(b *barrier) bool {
		if s.chains.holdsUpTo(b.epoch) {
			if !b.tried || p.outage == nil && s.chains.readyUpTo(b.epoch) {
				return false
			}
			b.err = s.status.err()
		}
		close(b.done)
		return true
	})
	s.running = s.retry || !s.stopped && p.outage == nil && s.chains.ready.len > 0
	return s.running
}

func (s *saver[K]) take(q *chainQueue[K], most int) []*segment[K] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chains.take(q, most)
}

func (s *saver[K]) finish(batch []*segment[K]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range batch {
		s.status.written += uint64(len(g.records))
		s.saved = s.chains.remove(g, s.saved)
	}
}

func (s *saver[K]) putBack(batch []*segment[K], refusal error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range batch {
		s.chains.putBack(g, refusal)
	}
	s.status.refusal = cmp.Or(refusal, s.status.refusal)
}
