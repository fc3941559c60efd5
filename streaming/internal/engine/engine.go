package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// Engine joins the parts, runs the tick, and guards against calls from callbacks that
// would break it. It belongs to one goroutine.
type Engine[T any] struct {
	core[T]
	front Front

	notifier       notifier[T]
	jobs           jobs[T]
	requests       requests[T]
	invalidations  invalidations[T]
	residency      residency[T]
	intake         intake[T]
	loads          loads[T]
	runner         runner[T]
	pregenerations pregenerations[T]
	report         report

	life        context.Context
	cancel      context.CancelFunc
	inside      string // the method that is running the user's code, if any
	transacting bool   // EditAll is among those
	midTick     bool   // a tick has begun and not returned; after a panic it never does
	closed      bool
}

// New checks a configuration and makes the tables, on which the front can then be built.
// The engine is usable after [Engine.Start].
func New[T any](c Config[T], shape *space.Shape) (*Engine[T], error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	e := &Engine[T]{}
	e.config, e.journal = c, noJournal[T]{}
	e.tick.Budget, e.tick.Meter.Budget = c.Budget, c.TimeBudget
	e.failures.BackOff, e.notReady.BackOff = c.backOff(), fetch.BackOff{First: notReadyTicks, Most: notReadyTicks}
	for level := range uint8(c.Levels) {
		t := resident.NewTable[T](shape, level)
		t.Forgotten = e.forgotten
		e.tables = append(e.tables, t)
	}
	e.life, e.cancel = context.WithCancel(context.Background())
	return e, nil
}

// Start connects the parts and starts the workers. The journal may be nil.
func (e *Engine[T]) Start(front Front, policy slots.Policy, scorer *rank.Scorer, journal Journal[T]) {
	c, config := &e.core, &e.config
	e.front, e.slots = front, policy
	if journal != nil {
		e.journal = journal
	}
	saving := persist.Config{Saved: e.saved, Discarded: e.pregenerations.discarded, Refusal: isRefusal, AutosaveTicks: config.AutosaveTicks, BackOff: config.backOff()}
	if config.Store != nil {
		saving.Encode, saving.Save = e.encode, config.Store.save
	}
	e.edits = persist.New(saving)
	var levels []*resident.Chunks
	for _, t := range e.tables {
		levels = append(levels, &t.Chunks)
	}
	pool := fetch.NewPool(e.life, config.loader(), scorer.Shape, len(levels), config.Workers, config.Workers > 0 || config.TimeBudget > 0)

	n, j, r, v, s := &e.notifier, &e.jobs, &e.requests, &e.invalidations, &e.residency
	*n = notifier[T]{core: c, listener: front, post: watch.NewPost(levels, scorer, &e.tick)}
	*j = jobs[T]{core: c, pool: pool}
	*r = requests[T]{byChunk: map[space.Address]*request[T]{}}
	*v = invalidations[T]{core: c, notifier: n, jobs: j, requests: r, onceSaved: map[space.Coord]bool{}}
	*s = residency[T]{core: c, notifier: n, jobs: j, requests: r, invalidations: v}
	e.intake = intake[T]{core: c, notifier: n, jobs: j, requests: r, invalidations: v, residency: s}
	e.loads = loads[T]{core: c, order: front, jobs: j, requests: r, residency: s, intake: &e.intake}
	e.loads.take, e.loads.offer.Sure = e.loads.takePage, e.loads.sure
	e.runner = runner[T]{core: c, jobs: j, requests: r, residency: s, loads: &e.loads}
	e.pregenerations = pregenerations[T]{core: c, jobs: j, requests: r, residency: s, runner: &e.runner}
	e.resetReport()
}

// forgotten is called for a chunk that waited for a load, and that nothing wants any more.
func (e *Engine[T]) forgotten(c resident.Chunk) {
	if !c.Has(resident.Requested) {
		e.forgetFailure(c.Address())
		c.SetFlag(resident.Overtaken, false)
	}
}

// saved is called once the store has a chunk's last edit.
func (e *Engine[T]) saved(pos space.Coord) {
	e.journal.Forget(pos)
	e.residency.release(e.tables[0].At(pos))
	e.invalidations.saved(pos)
}

// The kinds of work in a tick, in their usual order. With a TimeBudget they take
// turns at being first, so none may depend on another having finished.
const (
	reportEdits = iota
	settlePages
	evictSurplus
	saveEdits
	finishLoads
	runRequests
	startLoads
	endWaits
	kindsOfWork
)

// Tick does one frame's work. It reports false if there was none, and the last report still holds.
func (e *Engine[T]) Tick() (worked bool) {
	if e.inside != "" {
		panic(Reentry("Tick", e.inside))
	}
	if e.closed {
		return false
	}
	var start time.Time
	observe := e.tick.Observer.Tick
	if observe != nil {
		start = time.Now()
	}
	if worked = !e.atRest(); worked {
		e.runTick()
	} else {
		e.tick.Now++
	}
	if observe != nil {
		observe(time.Since(start))
	}
	return worked
}

// atRest reports whether a tick would do nothing, and give the same result as the last.
func (e *Engine[T]) atRest() bool {
	for _, t := range e.tables {
		if t.Changed() != nil {
			return false
		}
	}
	waiting := e.notifier.edited.Len() + len(e.requests.byChunk) + e.runner.fetches.Len() + len(e.pregenerations.active)
	return e.report.restful && waiting == 0 && e.report.Stats.Budget == e.tick.Budget && (e.tick.Now+1)%trimTicks != 0 &&
		e.edits.Idle() && e.front.Idle()
}

func (e *Engine[T]) runTick() {
	defer e.leave(e.enter("Tick"))
	afterPanic := e.midTick
	e.midTick, e.report.restful = true, false
	e.tick.Start()
	e.front.BeginTick(afterPanic)
	e.trim()
	e.residency.heal()

	// All that other goroutines have finished comes in here, and nowhere else in the tick.
	e.edits.Collect()
	e.jobs.pool.Collect()
	e.runner.startTick()
	e.tick.Hurry(e.hurry)
	e.tick.Run(kindsOfWork, e.work)

	e.notifier.endTick()
	e.makeReport(e.front.EndTick())
	e.tick.Stop()
	e.midTick = false
}

func (e *Engine[T]) work(kind int) {
	switch kind {
	case reportEdits:
		e.front.CarryEdits()
		e.notifier.reportEdits()
	case settlePages:
		e.settlePages()
	case evictSurplus:
		e.residency.evictSurplus()
	case saveEdits:
		e.edits.Tick(e.tick.Now, e.saveQueueFull(), e.tick.Left)
	case finishLoads:
		e.intake.run()
	case runRequests:
		e.loads.wakeDue()
		e.runner.run()
	case startLoads:
		e.loads.start(rank.Wanted)
		e.pregenerations.run()
	case endWaits:
		e.front.EndWaits()
	}
}

// hurry does the work that a debt of time must not delay: an edit's report, a flush, and the ground underfoot.
func (e *Engine[T]) hurry(part int) {
	switch {
	case part == 0:
		e.work(reportEdits)
	case part == 1 && e.edits.Flushing():
		e.work(saveEdits)
	case part == 2 && e.count(soa.ClassNear, resident.Untouched, resident.Reopened, resident.Unstored, resident.Loading) > 0:
		e.intake.run()
		e.loads.start(soa.ClassVisible)
	}
}

// settlePages acts on the changes of class since the last tick, as far as a tick may.
func (e *Engine[T]) settlePages() {
	left := e.tick.UpkeepLimit()
	for _, t := range e.tables {
		for p := t.Changed(); p != nil && left > 0; p = t.Changed() {
			n, finished := e.residency.settle(p, left)
			if !finished {
				return
			}
			left -= 1 + n
			t.Settled()
			if !e.tick.Left() {
				return
			}
		}
	}
}

const trimTicks = 256

// trim now and then gives back the storage that a burst of work left behind.
func (e *Engine[T]) trim() {
	if e.tick.Now%trimTicks == 0 {
		for _, t := range e.tables {
			t.Trim()
		}
		e.notifier.trim()
		e.runner.trim()
		e.jobs.pool.Trim()
		e.front.Trim()
	}
}

// Shutdown cancels every load, saves every edit, waits for the source to return or ctx
// to end, and evicts every chunk. It may be called again.
func (e *Engine[T]) Shutdown(ctx context.Context) error {
	if e.inside != "" {
		return Reentry("Close", e.inside)
	}
	defer e.leave(e.enter("Close"))
	e.cancel()
	exited := e.jobs.pool.Stop()
	e.notifier.closed = true
	hookErr := e.residency.deactivateAll()
	e.closed = true
	defer e.resetReport() // even if the sink panics, or Tick would repeat its last changes

	// Saving comes first, so that a source that hangs or a sink that panics costs no edit.
	saveErr := e.edits.Flush(ctx)
	if saveErr != nil && ctx.Err() != nil {
		e.edits.Interrupt()
	}
	e.jobs.stopAll()
	loadErr := await(ctx, exited)
	for _, p := range e.pregenerations.active {
		p.stop(ErrClosed)
	}
	e.front.Closing()
	e.residency.heal()
	e.residency.evictAll()
	e.runner.close()
	return errors.Join(saveErr, hookErr, loadErr)
}

func await(ctx context.Context, exited <-chan struct{}) error {
	select {
	case <-exited:
	case <-ctx.Done():
	}
	select {
	case <-exited: // both may be ready, as in a second call with the same context
		return nil
	default:
		return fmt.Errorf("the source has not returned: %w", ctx.Err())
	}
}

// Closed reports whether Shutdown has got past the Deactivate hook.
func (e *Engine[T]) Closed() bool { return e.closed }

// InCallback reports whether the user's code is running inside one of the engine's methods.
func (e *Engine[T]) InCallback() bool { return e.inside != "" }

// Life returns a context that ends with Shutdown.
func (e *Engine[T]) Life() context.Context { return e.life }

// Inside runs user's code that belongs to a method, such as Tick, after that has returned.
func (e *Engine[T]) Inside(method string, f func()) {
	if e.inside != "" {
		panic(Reentry(method, e.inside))
	}
	defer e.leave(e.enter(method))
	f()
}

// enter notes that a method is about to run the user's code, and returns what to give leave.
func (e *Engine[T]) enter(method string) (outer string) {
	outer, e.inside = e.inside, method
	return outer
}

func (e *Engine[T]) leave(outer string) { e.inside = outer }

// The compiler inlines a small function into a user's copy of the generic engine only if
// a package that the user imports has inlined it too. So each package on the way makes a copy.
var _ = New[*byte]
