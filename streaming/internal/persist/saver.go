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
type saver struct {
	save    func(context.Context, []Record) error
	refusal func(error) bool

	mu       sync.Mutex
	chains   chains
	saved    []*chunk // since the last collect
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

func newSaver(save func(context.Context, []Record) error, refusal func(error) bool) *saver {
	return &saver{save: save, refusal: refusal, chains: chains{live: map[uint64]int{}}}
}

// put takes the records of one group, and returns the backlog.
func (s *saver) put(records []record) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chains.add(records)
	return s.chains.backlog
}

func (s *saver) holds(c *chunk) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return c.chain != nil
}

func (s *saver) refusalOf(c *chunk) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.chain == nil {
		return nil
	}
	return c.chain.refusal
}

func (s *saver) discard(c *chunk) []*chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chains.discard(c)
}

// collect pushes the chunks whose last record has been saved.
func (s *saver) collect(saved *container.FIFO[*chunk]) status {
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
func (s *saver) start(retry bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.running || s.status.outage == nil {
		s.wake(retry)
	}
}

func (s *saver) wake(retry bool) {
	s.retry, s.stopped = s.retry || retry, false
	if !s.running && (s.retry || s.chains.ready.len > 0) {
		s.running = true
		go s.run()
	}
}

// await returns a barrier, and starts the work that it waits for.
func (s *saver) await() *barrier {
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

func (s *saver) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endBarriers(context.Canceled)
	if s.stopped, s.retry = true, false; s.cancel != nil {
		s.cancel()
	}
}

func (s *saver) endBarriers(err error) {
	for _, b := range s.barriers {
		b.err = err
		close(b.done)
	}
	s.barriers = nil
}

func (s *saver) run() {
	for more := true; more; {
		p := s.beginPass()
		p.run()
		more = s.endPass(p)
	}
}

func (s *saver) beginPass() *pass {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &pass{saver: s, ready: s.chains.ready.len, retry: s.retry, wary: s.slow}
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
func (s *saver) endPass(p *pass) bool {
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

func (s *saver) take(q *chainQueue, most int) []*segment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chains.take(q, most)
}

func (s *saver) finish(batch []*segment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range batch {
		s.status.written += uint64(len(g.records))
		s.saved = s.chains.remove(g, s.saved)
	}
}

func (s *saver) putBack(batch []*segment, refusal error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range batch {
		s.chains.putBack(g, refusal)
	}
	s.status.refusal = cmp.Or(refusal, s.status.refusal)
}
