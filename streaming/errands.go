package streaming

import (
	"cmp"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// errands runs the loads that no loader or hint asked for: those of Fetch,
// Invalidate and Pregenerate. They need no slot, and do not wait in the queue.
type errands[T any] struct {
	tick   *tick
	chunks *resident.Table[T]
	keeper *keeper[T]
	loads  *loads[T]

	byPos     map[space.Coord]*errand[T]
	todo      container.FIFO[*errand[T]]    // these may be able to take a step
	unstarted [2]container.FIFO[*errand[T]] // these wait for room to start a load, by line
	fetches   container.FIFO[*fetchCall[T]] // made since the tick began
	calling   resident.Chunk                // the chunk whose Fetch callback is running
	calls     int                           // of Fetch
	pregens   []*pregeneration

	// invalidLater is the calls of Invalidate that could not take effect when they were made.
	invalidLater []Coord
	// invalidOnceSaved is the chunks that were invalidated while they had an unsaved edit.
	invalidOnceSaved map[space.Coord]bool
}

// errand is all that waits for one chunk. One with no fetch and no pregeneration is
// there to load a stale chunk again.
type errand[T any] struct {
	pos     space.Coord
	fetches []*fetchCall[T]
	pregens []*pregeneration

	listed bool    // in todo
	parked [2]bool // in each line of unstarted
	stored bool    // the store has the chunk, or is going to get it
	err    error
}

// Errands with a fetch have a line and a limit of their own, so that they wait for no
// other errand. Those make no progress at all while streaming is paused.
const (
	fetchLine = iota
	otherLine
)

var tagOfLine = [...]int{fetchLine: fetchJob, otherLine: errandJob}

func (e *errand[T]) line() int {
	if len(e.fetches) > 0 {
		return fetchLine
	}
	return otherLine
}

func (r *errands[T]) find(pos space.Coord) *errand[T] {
	if len(r.byPos) == 0 {
		return nil
	}
	return r.byPos[pos]
}

func (r *errands[T]) obtain(pos space.Coord) *errand[T] {
	e := r.byPos[pos]
	if e == nil {
		e = &errand[T]{pos: pos}
		r.byPos[pos] = e
	}
	return e
}

// list has the next run look at an errand, which may be nil.
func (r *errands[T]) list(e *errand[T]) {
	if e != nil && !e.listed {
		e.listed = true
		r.todo.Push(e)
	}
}

func (r *errands[T]) idle() bool { return len(r.byPos) == 0 }

// none reports whether there is no errand, and no call that a tick has yet to make one of.
func (r *errands[T]) none() bool {
	return len(r.byPos)+r.fetches.Len()+len(r.pregens)+len(r.invalidLater) == 0
}

func (r *errands[T]) needs(pos space.Coord) bool { return r.find(pos) != nil }

func (r *errands[T]) pregenerates(pos space.Coord) bool {
	e := r.find(pos)
	return e != nil && len(e.pregens) > 0
}

func (r *errands[T]) evicted(c resident.Chunk) {
	r.loads.retries.Forget(r.chunks.Pos(c))
	r.restart(c)
}

// restart cancels a chunk's load, and lets its errand, if any, begin another.
func (r *errands[T]) restart(c resident.Chunk) {
	r.loads.stop(c)
	r.list(r.find(r.chunks.Pos(c)))
}

func (r *errands[T]) reload(c resident.Chunk) {
	r.chunks.SetFlag(c, resident.Stale, true)
	r.obtain(r.chunks.Pos(c)).err = nil
	r.restart(c)
}

// undo drops a change to a resident chunk that has no unsaved edit. If the chunk was
// generated and waits to be saved, the change must not be saved with it.
func (r *errands[T]) undo(c resident.Chunk) {
	if pos := r.chunks.Pos(c); r.keeper.edits.Has(pos) && r.keeper.edits.Discard(pos) == nil {
		r.invalidLater = append(r.invalidLater, Coord(pos)) // it is being written, and stays in memory for so long
	}
	r.reload(c)
}

// loaded notes how a chunk's load ended.
func (r *errands[T]) loaded(pos space.Coord, result *fetch.Result[T]) {
	if e := r.find(pos); e != nil {
		e.err = result.Err
		e.stored = e.stored || result.Err == nil && result.Outcome != fetch.NotStored && len(e.pregens) > 0
		r.list(e)
	}
}

// startTick takes in the fetches made before it.
func (r *errands[T]) startTick() {
	for r.fetches.Len() > 0 {
		call := r.fetches.Pop()
		if call.done { // cancelled
			continue
		}
		e := r.obtain(call.pos)
		e.fetches, e.err = append(e.fetches, call), cmp.Or(e.err, call.err)
		r.list(e)
	}
}

func (r *errands[T]) run() {
	for line := range r.unstarted {
		for r.unstarted[line].Len() > 0 && r.hasRoom(line) && r.tick.meter.Left() {
			e := r.unstarted[line].Pop()
			e.parked[line] = false
			r.advance(e)
		}
	}
	for n := r.tick.upkeepLimit(); n > 0 && r.todo.Len() > 0; n-- {
		e := r.todo.Pop()
		e.listed = false
		if r.advance(e); !r.tick.meter.Left() {
			return
		}
	}
}

// hasRoom reports whether another errand of a line may start a load.
func (r *errands[T]) hasRoom(line int) bool {
	if jobs := r.loads.jobs; jobs != nil {
		return jobs.running[tagOfLine[line]] < jobs.limit()
	}
	return r.tick.mayHandle()
}

// advance takes an errand's next step. If the user's code panics meanwhile, the errand is listed again.
func (r *errands[T]) advance(e *errand[T]) {
	if r.find(e.pos) != e {
		return // it has ended
	}
	returned := false
	defer func() {
		if r.calling = (resident.Chunk{}); !returned {
			r.list(e)
		}
	}()
	for r.step(e) {
	}
	returned = true
}

// step does the next thing that an errand needs, and reports whether another step can follow at once.
func (r *errands[T]) step(e *errand[T]) (again bool) {
	e.fetches = slices.DeleteFunc(e.fetches, func(f *fetchCall[T]) bool { return f.done })
	c, jobs := r.chunks.Obtain(e.pos), r.loads.jobs
	stale, fetched := c.Has(resident.Stale), len(e.fetches) > 0
	toStore := len(e.pregens) > 0 && !e.stored && !r.keeper.edits.Has(e.pos)
	switch {
	case e.err == nil && stale && !fetched && c.Class() == soa.ClassCached:
		r.keeper.evictOne(c)
		return true
	case fetched && c.InMemory() && !stale:
		r.calling = c
		e.fetches[0].answer(r.chunks, c, nil)
		return true
	case fetched && e.err != nil:
		e.fetches[0].answer(r.chunks, c, e.err)
		return true
	case e.err == nil && jobs != nil && jobs.Find(e.pos) != nil:
		if fetched {
			jobs.Promote(jobs.Find(e.pos), jobs.inBand(fetchOrder))
		}
	case e.err != nil || !stale && !fetched && !toStore:
		r.finish(e)
	case !r.hasRoom(e.line()):
		if line := e.line(); !e.parked[line] {
			e.parked[line] = true
			r.unstarted[line].Push(e)
		}
	default:
		r.startLoad(c, e, stale || fetched)
		return jobs == nil // without workers, the load has already ended
	}
	return false
}

func (r *errands[T]) startLoad(c resident.Chunk, e *errand[T], needsContent bool) {
	mode, jobs := fetch.IfMissing, r.loads.jobs
	if needsContent {
		mode = fetch.Whole
	}
	r.keeper.unblock(c)
	if jobs == nil {
		r.loads.now(c, e.pos, mode)
		return
	}
	order := jobs.inBand(pregenerateOrder)
	if len(e.fetches) > 0 {
		order = jobs.inBand(fetchOrder)
	} else if needsContent || c.Class() < rank.Wanted && !c.InMemory() {
		order = jobs.order(rank.Urgency(c.Class()))
	}
	if c.State() != resident.Resident {
		r.chunks.SetState(c, resident.Loading)
	}
	jobs.startTagged(e.pos, mode, order, tagOfLine[e.line()])
}

func (r *errands[T]) finish(e *errand[T]) {
	delete(r.byPos, e.pos)
	for _, p := range e.pregens {
		p.finished(e.err)
	}
	r.keeper.release(e.pos)
}

// invalidate is [Streamer.Invalidate] for a chunk that has no unsaved edit.
func (r *errands[T]) invalidate(c resident.Chunk) {
	if c.State() == resident.Resident {
		r.reload(c)
		return
	}
	if c.Has(resident.Held) {
		r.chunks.Release(c)
	}
	r.keeper.news.markEdited(c)
	r.keeper.unblock(c)
	if r.restart(c); c.State() == resident.Unstored {
		r.keeper.lanes.Reopen(c)
	}
}

// close answers every fetch with ErrClosed, in the order in which they were made.
func (r *errands[T]) close() {
	r.startTick()
	var calls []*fetchCall[T]
	for _, e := range r.byPos {
		calls = append(calls, e.fetches...)
	}
	slices.SortFunc(calls, func(a, b *fetchCall[T]) int { return a.order - b.order })
	for _, call := range calls {
		if !call.done {
			call.answer(nil, resident.Chunk{}, call.refusal(ErrClosed))
		}
	}
	for _, p := range r.pregens {
		p.stop(ErrClosed)
	}
	for _, e := range r.byPos {
		e.pregens = nil
		r.finish(e)
	}
	r.todo, r.unstarted = container.FIFO[*errand[T]]{}, [2]container.FIFO[*errand[T]]{}
}

func (r *errands[T]) trim() {
	r.todo.Trim()
	r.unstarted[fetchLine].Trim()
	r.unstarted[otherLine].Trim()
	r.fetches.Trim()
}
