package engine

import (
	"errors"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// runner takes each request through its steps, and answers the fetches.
type runner[T any] struct {
	*core[T]
	jobs      *jobs[T]
	requests  *requests[T]
	residency *residency[T]
	loads     *loads[T]

	fetches   container.FIFO[*fetchCall[T]]  // made since the tick began
	calls     int                            // of Fetch
	calling   resident.Chunk                 // the chunk whose Fetch callback is running
	unstarted [2]container.FIFO[*request[T]] // these wait for room to start a load, by line
	started   int                            // loads of the other line in this tick
}

// Requests with a fetch have a line and a limit of their own, so that they wait for no other.
const (
	fetchLine = iota
	otherLine
)

var tagOfLine = [...]uint8{fetchLine: fetchJob, otherLine: requestJob}

// startTick takes in the fetches made before it.
func (r *runner[T]) startTick() {
	r.started = 0
	for r.fetches.Len() > 0 {
		if call := r.fetches.Pop(); !call.done {
			req := r.requests.obtain(r.tables[0].Obtain(call.pos))
			req.fetches.Push(call)
			if errors.Is(req.err, ErrNotReady) {
				req.err = nil
			}
		}
	}
	for _, req := range r.requests.nextTick {
		r.requests.list(req)
	}
	r.requests.nextTick = nil
}

func (r *runner[T]) run() {
	defer r.jobs.pool.HandOver()
	for line := range r.unstarted {
		for r.unstarted[line].Len() > 0 && r.hasRoom(line) && r.tick.Left() {
			req := r.unstarted[line].Pop()
			req.parked[line] = false
			r.advance(req)
		}
	}
	for n := r.tick.UpkeepLimit(); n > 0 && r.requests.todo.Len() > 0; n-- {
		req := r.requests.todo.Pop()
		req.listed = false
		r.advance(req)
		if !r.tick.Left() {
			return
		}
	}
}

// hasRoom reports whether another request of a line may start a load.
func (r *runner[T]) hasRoom(line int) bool {
	if r.config.Workers > 0 {
		return r.jobs.running[tagOfLine[line]] < r.jobs.limit()
	}
	// Chunks that keep changing must leave half of the tick's work to those that have yet to load.
	crowding := line == otherLine && r.started >= schedule.ChunksPerBudget*r.tick.Budget/2
	return r.tick.MayHandle() && (!crowding || r.count(rank.Wanted-1, resident.Untouched, resident.Reopened, resident.Due) == 0)
}

// advance takes a request's next steps. If they are cut short, by the time or by a
// panic in the user's code, the request is listed again.
func (r *runner[T]) advance(req *request[T]) {
	more := !req.ended()
	defer func() {
		r.calling = resident.Chunk{}
		if more {
			r.requests.list(req)
		}
	}()
	for more {
		more = r.step(req)
		if !r.tick.Left() {
			return
		}
	}
}

// step does the next thing that a request needs, and reports whether another step can follow at once.
func (r *runner[T]) step(req *request[T]) (again bool) {
	c, call := req.chunk, req.firstFetch()
	at := c.Address()
	r.residency.release(c)
	stale := c.Has(resident.Stale)
	toStore := len(req.pregens) > 0 && !req.stored && !r.unsaved(at)
	job, i := r.jobs.pool.Find(at)
	notReady := errors.Is(req.err, ErrNotReady)
	switch {
	case call != nil && call.err != nil:
		r.answer(call, c, call.err)
	case call != nil && c.InMemory() && (!stale || req.seen > call.after):
		r.answer(call, c, nil)
	case call != nil && req.err != nil && !notReady:
		r.answer(call, c, req.err)
		if req.firstFetch() == nil && stale && r.failures.Find(at) == nil {
			req.err = nil // the load that failed was out of date, so nothing else will try again
		}
	case stale && call == nil && c.State() == resident.Resident && c.Class() == soa.ClassCached && r.slots.MayEvict(c):
		r.residency.evictOne(c)
	case job != nil:
		if call != nil {
			r.jobs.pool.Promote(job, fetch.Only(i), job.Terms, r.jobs.inBand(fetchOrder))
		}
		return false
	case !stale && call == nil && !toStore, req.err != nil && !notReady:
		r.finish(req)
		return false
	case notReady: // it is listed again when it is due
		return false
	case r.unsaved(at) && r.edits.Discard(at.Pos) == nil:
		// It was generated, and is being written. Reading it now would hide the conflict from a shared store.
		r.requests.nextTick = append(r.requests.nextTick, req)
		return false
	default:
		return r.startLoad(req, call != nil, stale || call != nil)
	}
	return true
}

func (r *runner[T]) answer(call *fetchCall[T], c resident.Chunk, err error) {
	var data T
	if err == nil {
		r.calling, data = c, *r.content(c)
	}
	call.answer(data, err)
	r.calling = resident.Chunk{}
}

// startLoad reports whether the load may already have ended, as it does without workers.
func (r *runner[T]) startLoad(req *request[T], fetched, needsContent bool) bool {
	c, line := req.chunk, otherLine
	if fetched {
		line = fetchLine
	}
	if !r.hasRoom(line) {
		if !req.parked[line] {
			req.parked[line] = true
			r.unstarted[line].Push(req)
		}
		return false
	}
	terms, band := fetch.Terms{Tag: tagOfLine[line], Mode: fetch.IfMissing}, int64(pregenerateOrder)
	if needsContent {
		terms.Mode = fetch.Whole
	}
	if fetched {
		band = fetchOrder
	} else {
		r.started++
		if needsContent || c.Class() < rank.Wanted && !c.InMemory() {
			terms.Urgency = uint8(rank.Urgency(c.Class()))
			band = r.jobs.bandOf(int(terms.Urgency))
		}
	}
	r.jobs.unblock(c)
	p, m := c.Alone()
	r.jobs.start(p, &m, terms, band)
	r.loads.runHere()
	return r.config.Workers == 0
}

func (r *runner[T]) finish(req *request[T]) {
	c := req.chunk
	r.requests.remove(req)
	for _, p := range req.pregens {
		p.finished(c.Pos(), req.err)
	}
	c.SetFlag(resident.Overtaken, false)
	r.residency.release(c)
	if c.State() == resident.Untouched || c.InMemory() && !c.Has(resident.Stale) { // nothing will load it
		r.forgetFailure(c.Address())
	}
}

// close answers every fetch with ErrClosed, in the order in which they were made.
func (r *runner[T]) close() {
	r.startTick()
	var calls []*fetchCall[T]
	for _, req := range r.requests.byChunk {
		for req.fetches.Len() > 0 {
			calls = append(calls, req.fetches.Pop())
		}
		req.pregens = nil
		r.finish(req)
	}
	slices.SortFunc(calls, func(a, b *fetchCall[T]) int { return a.order - b.order })
	for _, call := range calls { // they wait here in case a callback panics
		r.fetches.Push(call)
	}
	for r.fetches.Len() > 0 {
		if call := r.fetches.Pop(); !call.done {
			r.answer(call, resident.Chunk{}, call.refusal(ErrClosed))
		}
	}
	r.requests.todo, r.unstarted = container.FIFO[*request[T]]{}, [2]container.FIFO[*request[T]]{}
}

func (r *runner[T]) trim() {
	r.requests.todo.Trim()
	r.unstarted[fetchLine].Trim()
	r.unstarted[otherLine].Trim()
	r.fetches.Trim()
}
