package fetch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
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

// worker runs loads, or asks the store what it lacks. Its methods are called with the
// pool's lock, and let go of it while the user's code runs.
type worker[T any] struct {
	*Pool[T]
	first, last stage // that it serves

	// The context serves load after load, until one of them is cancelled.
	plain, kept context.Context
	cancel      context.CancelFunc

	// It has some loads of one job in hand, and does one stage of each in turn. It takes
	// each out of unbegun without the lock, so that the rest can be taken from it at any time.
	hand    Set
	unbegun atomic.Uint64
	job     *Job[T] // nil if its load was ended
	stage   stage
	loads   []Load[T] // by their places in the job
	watch   stopwatch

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

// enter makes loads wait for a worker. Slow loads get all that they can use. Quick ones get one
// if they go first, in case those at work have in hand loads that are quick no longer.
func (p *Pool[T]) enter(j *Job[T], s stage, loads Set) {
	switch {
	case loads == 0:
		return
	case s != asking && !p.pace.quick():
		p.crewOf(s).rouse(loads.Count())
	case p.queues[s].Len() == 0 || j.order < p.queues[s].At(1).order:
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

// supervise notices loads that were thought quick and are not, and calls in the other
// workers. It reports whether some crew has got nothing done since the last call.
func (p *Pool[T]) supervise() (stalled bool) {
	p.abandoned = 0
	for _, w := range p.workers {
		w.yield()
		if w.hand != 0 && w.job == nil {
			p.abandoned++
		}
		busy := w.hand != 0 || len(w.question) > 0
		p.behind = p.behind || busy || p.queues[w.first].Len()+p.queues[w.last].Len() > 0
		if steps := p.crewOf(w.last).steps; busy && steps < lapSteps {
			p.rouseAll()
			stalled = stalled || steps == 0
		}
	}
	p.crews[readers].steps, p.crews[generators].steps = 0, 0
	return stalled
}

func (p *Pool[T]) rouseAll() {
	for s := range collected {
		if p.queues[s].Len() > 0 || p.stopped {
			p.crewOf(s).rouse(len(p.workers))
		}
	}
}

// Work runs the jobs of a pool that has no workers, and collects them. It takes
// one step, and then goes on while the time is not up; that function may be nil.
func (p *Pool[T]) Work(timeLeft func() bool) {
	p.HandOver()
	w := p.workers[0]
	p.mu.Lock()
	w.startWatch()
	for w.step(timeLeft) && (timeLeft == nil || timeLeft()) {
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
		err := guard.Exited()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.yield()
		if w.hand != 0 {
			w.loads[w.hand.First()].Result = Result[T]{Err: err}
			w.handIn(w.hand)
		}
		w.answer(false)
		go w.work()
	}()
	w.mu.Lock()
	w.startWatch()
	for c := w.crewOf(w.first); !w.stopped; {
		if !w.step(nil) {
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
	if w.pace.on {
		w.watch = stopwatch{start: time.Now()}
	}
}

func (w *worker[T]) stopWatch() {
	if w.pace.on && w.watch.steps > 0 {
		w.pace.add(w.watch.lap())
	}
}

// step does the most urgent thing that waits for this worker, and reports whether there was any.
func (w *worker[T]) step(timeLeft func() bool) bool {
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
		w.load(next.job, at, timeLeft)
	}
	return true
}

// load does one stage of a job's first load, or of all its loads if they are quick.
func (w *worker[T]) load(j *Job[T], s stage, timeLeft func() bool) {
	quick := !w.pace.on || w.pace.quick()
	hand := j.seats[s].loads
	if !quick {
		hand = Only(hand.First())
	}
	w.queues[s].remove(&j.seats[s], hand)
	j.running |= hand
	w.hand, w.job, w.stage = hand, j, s
	w.unbegun.Store(uint64(hand & (hand - 1)))
	w.loads = slices.Grow(w.loads[:0], len(j.Loads))[:len(j.Loads)]
	for i := range hand.All() {
		w.loads[i].Bit = j.Loads[i].Bit
	}
	ctx, terms, timed := w.contextFor(j), j.Terms, w.pace.timed
	w.watch.steps += hand.Count()
	lap := w.pace.on && (w.watch.steps >= lapSteps || !quick)
	w.mu.Unlock()

	for i, more := hand.First(), true; more; {
		more = !w.run(ctx, &terms, &i, timed, timeLeft) && w.next(&i, timeLeft)
	}
	var took time.Duration
	if lap {
		took = w.watch.lap()
	}

	w.mu.Lock()
	w.yield()
	w.handIn(w.hand)
	if lap {
		w.pace.add(took)
	}
	if lap && (w.pace.slowLap || !w.pace.quick()) {
		w.rouseAll()
	}
}

// run does the loads in hand from *i on, and reports whether it got to their end. It does
// not if one panics, which fails that load alone.
func (w *worker[T]) run(ctx context.Context, terms *Terms, i *int, timed bool, timeLeft func() bool) (finished bool) {
	var err error
	defer func() {
		if err != nil {
			w.loads[*i].Result = Result[T]{Err: err}
		}
	}()
	defer guard.Catch(&err)
	var start time.Time
	for origin, s := w.shape.Origin(terms.Page), w.stage; !finished; finished = !w.next(i, timeLeft) {
		if timed {
			start = time.Now()
		}
		load := &w.loads[*i]
		if pos := w.shape.At(origin, int(load.Bit)); s == reading {
			w.loader.read(ctx, pos, terms.Mode, &load.Result)
		} else {
			w.loader.generate(ctx, space.Address{Level: terms.Level, Pos: pos}, &load.Result)
		}
		if timed {
			load.Took = time.Since(start)
		}
	}
	return true
}

// next begins the next load in hand, and reports whether there was one.
func (w *worker[T]) next(i *int, timeLeft func() bool) bool {
	left := w.unbegun.Load()
	if left == 0 || timeLeft != nil && !timeLeft() || !w.unbegun.CompareAndSwap(left, left&(left-1)) {
		return false
	}
	*i = Set(left).First()
	return true
}

// yield leaves a worker only the load that it is at. Those before it are handed in, and those
// after it go back to the queue. Any goroutine that has the lock may call it.
func (w *worker[T]) yield() {
	if w.hand&(w.hand-1) == 0 {
		return
	}
	unbegun := Set(w.unbegun.Swap(0))
	w.hand &^= unbegun
	w.job.running &^= unbegun
	w.enter(w.job, w.stage, unbegun)
	w.handIn(w.hand &^ Only(w.hand.Last()))
}

// handIn passes on some loads whose stage is done.
func (w *worker[T]) handIn(done Set) {
	j, missing := w.job, Set(0)
	w.hand &^= done
	w.crewOf(w.stage).steps += done.Count()
	for i := range done.All() {
		if load := &w.loads[i]; j != nil {
			j.Loads[i].Took += load.Took
			if load.Outcome == NotStored && j.Mode != ReadOnly {
				missing |= Only(i)
			} else {
				j.Loads[i].Result = load.Result
			}
		}
		w.loads[i] = Load[T]{}
	}
	if j == nil {
		w.renewContext()
		return
	}
	j.running &^= done
	w.enter(j, generating, missing)
	w.finish(j, done&^missing)
	w.pace.loads += (done &^ missing).Count()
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
