package fetch

import (
	"context"
	"iter"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Pool runs jobs, those of lowest order first. Some workers only read the store and
// others only generate, so a slow source holds up no saved chunk. With no workers the
// caller runs the jobs, through [Pool.Work].
//
// Its methods belong to one goroutine. It has no channel for its jobs, because
// they change their order and their number has no fixed bound.
type Pool[T any] struct {
	loader Loader[T]
	shape  *space.Shape
	ctx    context.Context

	pages      []space.Pages[container.List[*Job[T]]] // by level
	unsent     container.List[*Job[T]]
	newest     *Job[T]
	spares     []*Job[T]
	leastSpare int           // the fewest spares since the last Trim
	loads      int           // that are open
	abandoned  int           // as of the last Collect or End
	perLoad    time.Duration // as of the last Collect
	behind     bool          // some loads were unfinished at the last Collect

	mu      sync.Mutex
	queues  [stages]queue[T]
	inbox   container.List[*Job[T]]
	workers []*worker[T]
	crews   [2]crew
	pace    pace
	askFrom time.Time // until then the store is not asked what it lacks
	live    int       // goroutines
	stopped bool
	exited  chan struct{}
}

// NewPool starts so many goroutines that generate, and with a store as many that
// read it. Each load's context descends from ctx. Unless paced, it reads no clock.
func NewPool[T any](ctx context.Context, l Loader[T], shape *space.Shape, levels, workers int, paced bool) *Pool[T] {
	p := &Pool[T]{
		loader: l, shape: shape, ctx: ctx, perLoad: unknownPace, pace: pace{on: paced},
		pages: make([]space.Pages[container.List[*Job[T]]], levels), exited: make(chan struct{}),
	}
	p.hire(workers)
	return p
}

// Len returns the number of loads that have not been ended.
func (p *Pool[T]) Len() int { return p.loads }

// Abandoned returns the number of ended loads that still occupy a worker.
func (p *Pool[T]) Abandoned() int { return p.abandoned }

// PerLoad returns about how long a load takes.
func (p *Pool[T]) PerLoad() time.Duration { return p.perLoad }

// KeptUp reports whether the workers had finished every load at the last Collect.
func (p *Pool[T]) KeptUp() bool { return !p.behind }

// Begin returns a new job, to which the caller must add a load.
func (p *Pool[T]) Begin(t Terms, order int64) *Job[T] {
	if len(p.spares) == 0 {
		j := &Job[T]{}
		j.inPage.Value, j.unsent.Value, j.inbox.Value = j, j, j
		for s := range j.seats {
			j.seats[s].job = j
		}
		p.spares = append(p.spares, j)
	}
	last := len(p.spares) - 1
	j := p.spares[last]
	p.spares, p.leastSpare = p.spares[:last], min(p.leastSpare, last)
	j.Terms, j.order = t, order
	p.pages[t.Level].Obtain(t.Page).Push(&j.inPage)
	p.unsent.Push(&j.unsent)
	p.newest = j
	return j
}

// Joinable returns the job begun last, if it has these terms and has not been handed over.
func (p *Pool[T]) Joinable(t Terms) *Job[T] {
	if j := p.newest; j != nil && j.unsent.Listed() && j.Terms == t {
		return j
	}
	return nil
}

// Add moves chunks, which have no load, from m to a job that has not been handed over, until it has so many.
func (p *Pool[T]) Add(j *Job[T], m *space.Mask, most int) {
	loads := j.Loads
	for word := range m {
		for ; m[word] != 0 && len(loads) < most; m[word] &= m[word] - 1 {
			loads = append(loads, Load[T]{Bit: int16(word<<6 | bits.TrailingZeros64(m[word]))})
		}
	}
	added := len(loads) - len(j.Loads)
	j.open |= Set(1<<added-1) << len(j.Loads)
	j.Loads = loads
	p.loads += added
}

// HandOver gives the new jobs to the workers.
func (p *Pool[T]) HandOver() {
	if p.unsent.First() == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := p.unsent.First(); l != nil; l = p.unsent.First() {
		p.unsent.Remove(l)
		j, first := l.Value, asking
		switch {
		case j.Level > 0 || p.loader.Read == nil:
			first = generating
		case p.loader.Lacks == nil || !p.askFrom.IsZero() && time.Until(p.askFrom) > 0:
			first = reading
		}
		p.enter(j, first, j.open)
	}
}

// In yields the jobs of a page. The loop may end the one that it is given.
func (p *Pool[T]) In(level uint8, page space.Key) iter.Seq[*Job[T]] {
	return func(yield func(*Job[T]) bool) {
		list := p.pages[level].Find(page)
		if list == nil {
			return
		}
		for l := list.First(); l != nil; {
			j := l.Value
			l = l.Next()
			if !yield(j) {
				return
			}
		}
	}
}

// All returns every job.
func (p *Pool[T]) All() (jobs []*Job[T]) {
	for level := range p.pages {
		for page := range p.pages[level].All() {
			for j := range p.In(uint8(level), page) {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// Find returns a chunk's load, or a nil job.
func (p *Pool[T]) Find(at space.Address) (*Job[T], int) {
	if p.loads == 0 {
		return nil, 0
	}
	bit := int16(p.shape.Bit(at.Pos))
	for j := range p.In(at.Level, p.shape.Key(at.Pos)) {
		for i := range j.open.All() {
			if j.Loads[i].Bit == bit {
				return j, i
			}
		}
	}
	return nil, 0
}

// Promote moves some loads, wherever they have got to, into a job of their own with
// other terms and a lower order. It reports false, and does nothing, if the order is no lower.
func (p *Pool[T]) Promote(j *Job[T], loads Set, t Terms, order int64) bool {
	if order >= j.order {
		return false
	}
	p.HandOver()
	to := p.Begin(t, order)
	p.unsent.Remove(&to.unsent)
	p.mu.Lock()
	p.single(j, loads)
	to.Loads = append(to.Loads, j.Loads...)
	to.open = loads
	for s := range stages {
		p.queues[s].add(&to.seats[s], j.seats[s].loads&loads)
	}
	p.enter(to, asking, j.asked&loads)
	p.finish(to, j.finished&loads)
	to.running = j.running & loads
	p.withdraw(j, loads, to)
	p.mu.Unlock()
	p.close(j, loads)
	return true
}

// End forgets some open loads. One that is still running has its context cancelled,
// and its result will be thrown away.
func (p *Pool[T]) End(j *Job[T], loads Set) {
	if loads&^j.Ready() == 0 {
		p.queues[collected].remove(&j.seats[collected], loads)
	} else {
		p.mu.Lock()
		p.single(j, loads)
		p.abandoned += (j.running & loads).Count()
		p.withdraw(j, loads, nil)
		p.mu.Unlock()
	}
	p.loads -= loads.Count()
	p.close(j, loads)
}

// single sees to it that each of some loads is alone in its worker's hand, or in none.
func (p *Pool[T]) single(j *Job[T], loads Set) {
	for i := 0; i < len(p.workers) && j.running&loads != 0; i++ {
		if w := p.workers[i]; w.job == j && w.hand&loads != 0 {
			w.yield()
		}
	}
}

// withdraw takes loads out of every stage. Those that are running go on for heir, or are cancelled.
func (p *Pool[T]) withdraw(j *Job[T], loads Set, heir *Job[T]) {
	for s := range stages {
		p.queues[s].remove(&j.seats[s], loads)
	}
	for i := 0; j.running&loads != 0; i++ {
		if w := p.workers[i]; w.job == j && w.hand&loads != 0 {
			j.running &^= w.hand
			w.job = heir
			if heir == nil {
				w.cancel()
			}
		}
	}
	j.asked &^= loads
	if j.asked == 0 {
		j.asker = nil
	}
	j.finished &^= loads
	if j.finished == 0 && j.inbox.Listed() {
		p.inbox.Remove(&j.inbox)
	}
}

// close recycles a job once it has no open load.
func (p *Pool[T]) close(j *Job[T], loads Set) {
	j.open &^= loads
	if j.open != 0 {
		return
	}
	if j.unsent.Listed() {
		p.unsent.Remove(&j.unsent)
	}
	list := p.pages[j.Level].Find(j.Page)
	list.Remove(&j.inPage)
	if list.First() == nil {
		p.pages[j.Level].Release(j.Page)
	}
	clear(j.Loads)
	j.Loads = j.Loads[:0]
	p.spares = append(p.spares, j)
}

// Collect takes in what the workers have finished. Nothing arrives at any other time.
func (p *Pool[T]) Collect() {
	p.behind = false
	if p.loads+p.abandoned == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	stalled := p.supervise()
	p.collect()
	if stalled {
		p.perLoad = unknownPace
	}
}

func (p *Pool[T]) collect() {
	for l := p.inbox.First(); l != nil; l = p.inbox.First() {
		p.inbox.Remove(l)
		j := l.Value
		p.queues[collected].add(&j.seats[collected], j.finished)
		j.finished = 0
	}
	p.perLoad = p.pace.perLoad()
}

// Next returns the job of lowest order that has Ready loads, or nil.
func (p *Pool[T]) Next() *Job[T] {
	if p.queues[collected].Len() == 0 {
		return nil
	}
	return p.queues[collected].At(1).job
}

// Trim gives back the jobs that have not been needed since the last call.
func (p *Pool[T]) Trim() {
	p.spares = container.Trimmed(slices.Delete(p.spares, 0, p.leastSpare))
	p.leastSpare = len(p.spares)
}

// SetTimed says whether each load measures how long it takes.
func (p *Pool[T]) SetTimed(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pace.timed = on
}

// Stop lets no further load begin. The channel is closed when every worker has
// returned, so cancel the pool's context first. It may be called again.
func (p *Pool[T]) Stop() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live == 0 && !p.stopped {
		close(p.exited)
	}
	p.stopped = true
	for _, w := range p.workers {
		w.yield()
	}
	p.rouseAll()
	return p.exited
}
