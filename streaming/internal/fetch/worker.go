package fetch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/keep"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// mostAsked is about how many chunks go into one question to the store.
const mostAsked = 1024

// crew is the workers of one kind.
type crew struct {
	wake  sync.Cond
	idle  int
	steps int // since the last Collect
}

const readers, generators = 0, 1

func (c *crew) rouse(n int) {
	for ; n > 0 && c.idle > 0; n-- {
		c.idle--
		c.wake.Signal()
	}
}

// worker runs one step of one load at a time, or one question to the store. Its methods
// are called with the pool's lock, and let go of it while the user's code runs.
type worker[T any] struct {
	*Pool[T]
	first, last stage // that it serves

	// The context serves load after load, until one of them is cancelled.
	plain, kept context.Context
	cancel      context.CancelFunc

	busy   bool    // with a load
	job    *Job[T] // nil if that load was ended
	index  int
	result Result[T]
	watch  stopwatch

	question []*Job[T]
	chunks   []space.Coord
	lacks    []bool
	sets     []Set
}

func (p *Pool[T]) hire(workers int) {
	p.crews[readers].wake.L, p.crews[generators].wake.L = &p.mu, &p.mu
	add := func(first, last stage) {
		w := &worker[T]{Pool: p, first: first, last: last}
		w.renewContext()
		p.workers = append(p.workers, w)
	}
	if workers == 0 {
		add(asking, generating)
		return
	}
	for range workers {
		add(generating, generating)
		if p.loader.Read != nil {
			add(asking, reading)
		}
	}
	p.live = len(p.workers)
	for _, w := range p.workers {
		go w.work()
	}
}

func (p *Pool[T]) crewOf(s stage) *crew {
	if s == generating {
		return &p.crews[generators]
	}
	return &p.crews[readers]
}

// enter makes loads wait for a worker. Quick loads get one worker, and slow ones all that they can use.
func (p *Pool[T]) enter(j *Job[T], s stage, loads Set) {
	switch {
	case loads == 0:
		return
	case s != asking && !p.pace.quick():
		p.crewOf(s).rouse(loads.Count())
	case p.queues[s].Len() == 0:
		p.crewOf(s).rouse(1)
	}
	p.queues[s].add(&j.seats[s], loads)
}

func (p *Pool[T]) finish(j *Job[T], loads Set) {
	if j.finished == 0 && loads != 0 {
		p.inbox.Push(&j.inbox)
	}
	j.finished |= loads
}

// supervise notices loads that were thought quick and are not, and calls in the other workers.
func (p *Pool[T]) supervise() {
	p.abandoned = 0
	for _, w := range p.workers {
		if w.busy && w.job == nil {
			p.abandoned++
		}
		if steps := p.crewOf(w.last).steps; (w.busy || len(w.question) > 0) && steps < lapSteps {
			p.rouseAll()
			if steps == 0 {
				p.perLoad = unknownPace
			}
		}
	}
	p.crews[readers].steps, p.crews[generators].steps = 0, 0
}

func (p *Pool[T]) rouseAll() {
	for s := range collected {
		if p.queues[s].Len() > 0 || p.stopped {
			p.crewOf(s).rouse(len(p.workers))
		}
	}
}

// Work runs the jobs of a pool that has no workers, and collects them. It takes
// one step, and then more for as long as more says so.
func (p *Pool[T]) Work(more func() bool) {
	p.HandOver()
	w := p.workers[0]
	p.mu.Lock()
	w.startWatch()
	for w.step() && more() {
	}
	w.stopWatch()
	p.collect()
	p.abandoned = 0
	p.mu.Unlock()
}

// work takes steps until Stop. If the user's code ends the goroutine, its
// load fails and another goroutine takes over.
func (w *worker[T]) work() {
	returned := false
	defer func() {
		if returned {
			return
		}
		w.result = Result[T]{Err: guard.Exited()}
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.busy {
			w.endStep(w.last, 0)
		}
		w.answer(false)
		go w.work()
	}()
	w.mu.Lock()
	w.startWatch()
	for c := w.crewOf(w.first); !w.stopped; {
		if !w.step() {
			w.stopWatch()
			c.idle++
			c.wake.Wait()
			w.startWatch()
		}
	}
	w.live--
	if w.live == 0 {
		close(w.exited)
	}
	w.mu.Unlock()
	returned = true
}

func (w *worker[T]) renewContext() {
	w.plain, w.cancel = context.WithCancel(w.ctx)
	w.kept = keep.Mark(w.plain)
}

func (w *worker[T]) contextFor(j *Job[T]) context.Context {
	if j.Level > 0 || j.Mode == IfMissing {
		return w.plain
	}
	return w.kept
}

func (w *worker[T]) startWatch() {
	if w.pace.on || w.pace.timed {
		w.watch = stopwatch{start: time.Now()}
	}
}

func (w *worker[T]) stopWatch() {
	if w.pace.on && w.watch.steps > 0 {
		w.pace.add(w.watch.lap())
	}
}

// step does the most urgent thing that waits for this worker, and reports whether there was any.
func (w *worker[T]) step() bool {
	var next *seat[T]
	var at stage
	for s := w.first; s <= w.last; s++ {
		if q := &w.queues[s]; q.Len() > 0 && (next == nil || q.At(1).order < next.order) {
			next, at = q.At(1), s
		}
	}
	switch {
	case next == nil:
		return false
	case at == asking:
		w.ask(next.job)
	default:
		w.load(next.job, at)
	}
	return true
}

func (w *worker[T]) load(j *Job[T], s stage) {
	i := j.seats[s].loads.First()
	w.queues[s].remove(&j.seats[s], Only(i))
	j.running |= Only(i)
	w.busy, w.job, w.index = true, j, i
	ctx, mode := w.contextFor(j), j.Mode
	at := space.Address{Level: j.Level, Pos: w.shape.Coord(j.Page, int(j.Loads[i].Bit))}
	w.watch.steps++
	lap := w.pace.timed || w.pace.on && (w.watch.steps >= lapSteps || !w.pace.quick())
	if lap && w.watch.start.IsZero() { // it has only now been asked to time loads
		w.startWatch()
	}
	w.mu.Unlock()

	if s == reading {
		w.loader.read(ctx, at.Pos, mode, &w.result)
	} else {
		w.loader.generate(ctx, at, &w.result)
	}
	var took time.Duration
	if lap {
		took = w.watch.lap()
	}

	w.mu.Lock()
	w.endStep(s, took)
	if lap {
		w.pace.add(took)
	}
	if took > lapSteps*quickLoad {
		w.rouseAll()
	}
}

func (w *worker[T]) endStep(s stage, took time.Duration) {
	j, r := w.job, w.result
	w.busy, w.job, w.result = false, nil, Result[T]{}
	w.crewOf(s).steps++
	if j == nil {
		w.renewContext()
		return
	}
	j.running &^= Only(w.index)
	j.Loads[w.index].Took += took
	if s == reading && r.Outcome == NotStored && j.Mode != ReadOnly {
		w.enter(j, generating, Only(w.index))
		return
	}
	j.Loads[w.index].Result = r
	w.pace.loads++
	w.finish(j, Only(w.index))
}

// ask puts one question to the store, about the first job and those after it.
func (w *worker[T]) ask(first *Job[T]) {
	w.stopWatch()
	ctx, q := w.contextFor(first), &w.queues[asking]
	for q.Len() > 0 && len(w.chunks) < mostAsked && w.contextFor(q.At(1).job) == ctx {
		s := q.At(1)
		j := s.job
		j.asker, j.asked = w, s.loads
		w.question, w.sets = append(w.question, j), append(w.sets, s.loads)
		origin := w.shape.Origin(j.Page)
		for i := range s.loads.All() {
			w.chunks = append(w.chunks, w.shape.At(origin, int(j.Loads[i].Bit)))
		}
		q.remove(s, s.loads)
	}
	if q.Len() > 0 && !w.pace.quick() {
		w.crews[readers].rouse(1)
	}
	w.lacks = slices.Grow(w.lacks[:0], len(w.chunks))[:len(w.chunks)]
	clear(w.lacks)
	w.mu.Unlock()
	err := w.loader.lacks(ctx, w.chunks, w.lacks)
	w.mu.Lock()
	if errors.Is(err, context.DeadlineExceeded) {
		w.askFrom = time.Now().Add(lacksPause)
	}
	w.answer(err == nil)
	w.startWatch()
}

// answer sends the loads that were asked about on. With no answer, each is read.
func (w *worker[T]) answer(answered bool) {
	n := 0
	for k, j := range w.question {
		var lacking Set
		for i := range w.sets[k].All() {
			if answered && w.lacks[n] {
				lacking |= Only(i)
			}
			n++
		}
		if j.asker != w { // its loads were ended meanwhile
			continue
		}
		lacking &= j.asked
		w.enter(j, reading, j.asked&^lacking)
		j.asker, j.asked = nil, 0
		if j.Mode != ReadOnly {
			w.enter(j, generating, lacking)
			continue
		}
		for i := range lacking.All() {
			j.Loads[i].Outcome = NotStored
		}
		w.finish(j, lacking)
	}
	clear(w.question)
	w.question, w.sets, w.chunks = w.question[:0], w.sets[:0], w.chunks[:0]
}
