package fetch

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

// Job is one load on a [Pool]. Read its Result and Took once it is the pool's Next.
type Job[K, T any] struct {
	Key  K
	Mode Mode
	// Tag is the caller's own.
	Tag uint8
	Result[T]
	// Took is the time spent in the user's code, if the pool is timed.
	Took time.Duration

	ctx       jobContext
	order     int64
	queue     *container.Heap[*Job[K, T]] // where it waits, or nil
	place     int
	cancelled bool
}

// Order returns the order that the job was given or promoted to.
func (j *Job[K, T]) Order() int64 { return j.order }

// Before puts the job of lower order first.
func (j *Job[K, T]) Before(o *Job[K, T]) bool { return j.order < o.order }

// Placed keeps the job's place in its queue.
func (j *Job[K, T]) Placed(place int) {
	if j.place = place; place == 0 {
		j.queue = nil
	}
}

func (j *Job[K, T]) enter(queue *container.Heap[*Job[K, T]]) {
	j.queue = queue
	queue.Push(j)
}

// Pool runs loads on goroutines, those of lowest order first. Some goroutines only
// read the store and others only generate, so a slow source holds up no saved chunk.
//
// Its methods belong to one goroutine. It has no channel for its jobs, because
// they change their order and their number has no fixed bound.
type Pool[K comparable, T any] struct {
	loader  Loader[K, T]
	ctx     context.Context
	timed   atomic.Bool
	workers atomic.Int32
	exited  chan struct{}

	jobs      map[K]*Job[K, T]           // neither ended nor cancelled
	abandoned int                        // cancelled, and not yet back from a worker
	finished  container.Heap[*Job[K, T]] // collected, and not yet ended

	mu                  sync.Mutex
	reading, generating stage[K, T]
	inbox               []*Job[K, T]
	stopped             bool
}

// stage is the jobs that wait for one kind of worker.
type stage[K, T any] struct {
	waiting container.Heap[*Job[K, T]]
	wake    sync.Cond
}

// NewPool starts so many goroutines that generate, and with a store as many that
// read it. Each job's context descends from ctx.
func NewPool[K comparable, T any](ctx context.Context, l Loader[K, T], workers int) *Pool[K, T] {
	p := &Pool[K, T]{loader: l, ctx: ctx, jobs: map[K]*Job[K, T]{}, exited: make(chan struct{})}
	p.reading.wake.L, p.generating.wake.L = &p.mu, &p.mu
	for range workers {
		p.startWorker(&p.generating)
		if l.Read != nil {
			p.startWorker(&p.reading)
		}
	}
	return p
}

// SetTimed says whether jobs measure how long they take.
func (p *Pool[K, T]) SetTimed(on bool) { p.timed.Store(on) }

// Len returns the number of jobs that have neither ended nor been cancelled.
func (p *Pool[K, T]) Len() int { return len(p.jobs) }

// Abandoned returns the number of cancelled jobs that still occupy a worker.
func (p *Pool[K, T]) Abandoned() int { return p.abandoned }

// Find returns a chunk's job, or nil.
func (p *Pool[K, T]) Find(k K) *Job[K, T] { return p.jobs[k] }

// Start begins the load of a chunk that has no job.
func (p *Pool[K, T]) Start(k K, mode Mode, order int64) *Job[K, T] {
	j := &Job[K, T]{Key: k, Mode: mode, order: order}
	j.ctx.parent = p.ctx
	p.jobs[k] = j
	first := &p.reading
	if p.loader.Read == nil {
		first = &p.generating
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	j.enter(&first.waiting)
	first.wake.Signal()
	return j
}

// Promote lowers a job's order, if the new one is lower.
func (p *Pool[K, T]) Promote(j *Job[K, T], order int64) {
	if order >= j.order {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.order = order; j.queue != nil {
		j.queue.Replace(j.place, j)
	}
}

// End forgets a job and cancels its context. If it is still running, its result will be thrown away.
func (p *Pool[K, T]) End(j *Job[K, T]) {
	delete(p.jobs, j.Key)
	j.ctx.end()
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.queue != nil {
		j.queue.Remove(j.place)
		return
	}
	j.cancelled = true
	p.abandoned++
}

// Collect takes in what the workers have finished. Nothing arrives at any other time.
func (p *Pool[K, T]) Collect() {
	if len(p.jobs)+p.abandoned == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.inbox {
		if j.cancelled {
			p.abandoned--
		} else {
			j.enter(&p.finished)
		}
	}
	clear(p.inbox)
	p.inbox = p.inbox[:0]
}

// Next returns the collected job of lowest order, or nil. It stays the next until it is ended.
func (p *Pool[K, T]) Next() *Job[K, T] {
	if p.finished.Len() == 0 {
		return nil
	}
	return p.finished.At(1)
}

// Jobs returns the jobs that have neither ended nor been cancelled. The caller must not change the map.
func (p *Pool[K, T]) Jobs() map[K]*Job[K, T] { return p.jobs }

// Stop lets no further job begin. The channel is closed when every worker has
// returned, so cancel the pool's context first. It may be called again.
func (p *Pool[K, T]) Stop() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.reading.wake.Broadcast()
	p.generating.wake.Broadcast()
	return p.exited
}

func (p *Pool[K, T]) startWorker(s *stage[K, T]) {
	p.workers.Add(1)
	go p.work(s, nil)
}

// work hands in a failed job, if there is one, and then runs jobs until Stop. If the user's
// code ends the goroutine, its job fails and another goroutine takes over.
func (p *Pool[K, T]) work(s *stage[K, T], failed *Job[K, T]) {
	j := p.exchange(s, failed, false)
	defer func() {
		if j != nil {
			j.Err = guard.Exited()
			go p.work(s, j)
		} else if p.workers.Add(-1) == 0 {
			close(p.exited)
		}
	}()
	for j != nil {
		j = p.exchange(s, j, p.run(s, j))
	}
}

// run does one stage of a job, and reports whether it has yet to be generated.
func (p *Pool[K, T]) run(s *stage[K, T], j *Job[K, T]) (generate bool) {
	if j.Err = j.ctx.Err(); j.Err != nil {
		return false
	}
	if p.timed.Load() {
		defer func(start time.Time) { j.Took += time.Since(start) }(time.Now())
	}
	if s == &p.reading {
		return p.loader.read(&j.ctx, j.Key, j.Mode, &j.Result)
	}
	p.loader.generate(&j.ctx, j.Key, &j.Result)
	return false
}

// exchange passes on a worker's last job, if any, and waits for its next. It returns nil after Stop.
func (p *Pool[K, T]) exchange(s *stage[K, T], last *Job[K, T], generate bool) *Job[K, T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case generate && !last.cancelled:
		last.enter(&p.generating.waiting)
		p.generating.wake.Signal()
	case last != nil:
		p.inbox = append(p.inbox, last)
	}
	for s.waiting.Len() == 0 && !p.stopped {
		s.wake.Wait()
	}
	if p.stopped {
		return nil
	}
	return s.waiting.Remove(1)
}
