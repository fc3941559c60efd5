package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// intake takes in the results of loads.
type intake[T any] struct {
	*core[T]
	notifier      *notifier[T]
	jobs          *jobs[T]
	requests      *requests[T]
	invalidations *invalidations[T]
	residency     *residency[T]

	generated, read, failed uint64
	lastErr                 error

	// Scratch space for one run of loads.
	data    []T
	endings []ending
	times   []time.Duration // for the observer
}

// ending is how one load ended, kept until the table is in step with it.
type ending struct {
	chunk    resident.Chunk
	terms    fetch.Terms
	outcome  fetch.Outcome
	err      error
	outdated bool
}

// run takes in results, the most urgent first. Without workers it first does the loads.
func (in *intake[T]) run() {
	pool, here := in.jobs.pool, in.config.Workers == 0
	switch {
	case !here || pool.Len() == 0:
	case in.config.TimeBudget > 0:
		pool.Work(in.tick.Left)
	default:
		pool.Work(nil)
	}
	for job := pool.Next(); job != nil; job = pool.Next() {
		// A request needs no slot, and so no budget.
		needsNoSlot := job.Order() < 0 || here && job.Tag == requestJob
		if !in.tick.MayLoad() && (!needsNoSlot || !in.tick.MayHandle()) {
			return
		}
		in.take(job)
		in.observe()
		if !in.tick.Left() {
			return
		}
	}
}

func (in *intake[T]) observe() {
	times := in.times
	in.times = times[:0]
	for _, took := range times {
		if observe := in.tick.Observer.Load; observe != nil {
			observe(took)
		}
	}
}

// take takes in a job's first ready load, with all that can be placed together with it. A load is
// ended only after Cost, Size and the evictions have run, so that if one of those panics the
// next tick still finds the result.
func (in *intake[T]) take(job *fetch.Job[T]) {
	p := in.tables[job.Level].Find(job.Page)
	first := job.Ready().First()
	load := &job.Loads[first]
	c := p.Chunk(int(load.Bit))
	if !load.Outcome.HasData() || c.InMemory() || c.Class() == soa.ClassCached || !in.tick.MayLoad() {
		in.takeUnplaced(job, first, c, slots.Full)
		return
	}
	vacant := in.slots.Vacant()
	run, m, cost, size := in.gather(job, p, max(vacant, 1))
	answer := slots.Fits
	if vacant == 0 && job.Ready()&run == run {
		answer = in.residency.makeRoom(c, size)
	}
	switch {
	case job.Ready()&run != run: // a callback has cancelled one
	case answer != slots.Fits:
		in.takeUnplaced(job, first, c, answer)
	default:
		in.end(job, run, p, &m)
		in.residency.place(p, &m, in.data, cost, size)
		clear(in.data)
		in.conclude()
		in.notifier.arrived(p, &m)
	}
}

// gather returns the first ready loads of a job that the tick can place in one step, so
// many at most, and what they cost. The size is that of the last.
func (in *intake[T]) gather(job *fetch.Job[T], p *resident.Page, most int) (run fetch.Set, m space.Mask, cost float64, size int64) {
	unplaceable := space.FullMask
	p.KeepClass(&unplaceable, soa.ClassCached)
	unplaceable.Or(p.HasPayload())
	most = min(most, in.stride(), in.tick.HandleRoom())
	measured, room, last := in.config.Cost != nil || in.config.Size != nil, float64(in.tick.Budget)-in.tick.Spent, -1
	for i := range job.Ready().All() {
		load := &job.Loads[i]
		bit := int(load.Bit)
		if most == 0 || cost >= room || bit < last || !load.Outcome.HasData() || unplaceable.Has(bit) {
			break
		}
		run, last, most = run|fetch.Only(i), bit, most-1
		m.Set(bit)
		if !measured {
			cost++
			continue
		}
		data := load.Data
		size = in.residency.sizeOf(data)
		cost += in.residency.costOf(data)
		if job.Ready()&run != run || job.Ready()>>i <= 1 || !in.tick.Left() {
			break
		}
	}
	return run, m, cost, size
}

// takeUnplaced takes in a load whose chunk gets no new slot.
func (in *intake[T]) takeUnplaced(job *fetch.Job[T], i int, c resident.Chunk, answer slots.Answer) {
	result := job.Loads[i].Result
	p, m := c.Alone()
	in.end(job, fetch.Only(i), p, &m)
	clear(in.data)
	isResident, renewed := c.State() == resident.Resident, result.Outcome.HasData() && c.Has(resident.Stale)
	switch {
	case isResident:
	case result.Outcome == fetch.NotStored:
		in.slots.Abandon(c)
		c.AwaitSource()
	case result.Outcome == fetch.Nothing && c.Class() < rank.Wanted && !c.InMemory():
		in.slots.Abandon(c)
		c.Rest()
	default:
		in.residency.turnAway(c, answer)
	}
	if renewed {
		in.notifier.changed(c)
		*in.content(c) = result.Data
		c.SetFlag(resident.Stale, false)
	} else if result.Outcome.HasData() && !c.InMemory() {
		in.table(p).Hold(c, result.Data)
	}
	in.conclude()
	if renewed && isResident {
		in.notifier.reportEdit(c)
	}
	in.residency.release(c)
}

// end counts and ends some ready loads, whose chunks are m. It leaves their content in
// data, and in endings those that conclude must look at, which are usually none.
func (in *intake[T]) end(job *fetch.Job[T], loads fetch.Set, p *resident.Page, m *space.Mask) {
	timed := in.tick.Observer.Load != nil
	noted := in.config.SaveGenerated || in.failures.Len()+in.notReady.Len() > 0 || p.Requested().Meets(m) || p.Overtaken().Meets(m)
	in.data, in.endings = in.data[:0], in.endings[:0]
	for i := range loads.All() {
		load := &job.Loads[i]
		in.data = append(in.data, load.Data)
		switch load.Outcome {
		case fetch.NotStored:
			in.tick.Handled--
		case fetch.Generated:
			in.generated++
		case fetch.Read:
			in.read++
		}
		if timed && load.Outcome != fetch.NotStored {
			in.times = append(in.times, load.Took)
		}
		if noted || load.Err != nil {
			in.endings = append(in.endings, ending{p.Chunk(int(load.Bit)), job.Terms, load.Outcome, load.Err, load.Outdated})
		}
	}
	in.tick.Handled += len(in.data)
	in.jobs.end(job, loads)
}

// conclude does what is left to do for the loads that were last ended.
func (in *intake[T]) conclude() {
	for i := range in.endings {
		e := &in.endings[i]
		c := e.chunk
		req := in.requests.find(c)
		if e.outcome.HasData() && c.InMemory() && errors.Is(e.err, ErrNotReady) {
			req = in.requests.obtain(c) // so that it counts as being renewed while it waits for what it lacks
		}
		switch {
		case e.err != nil:
			in.fail(e)
		case e.outcome != fetch.NotStored:
			in.forgetFailure(c.Address())
		}
		if e.outcome == fetch.Generated && !e.outdated {
			in.keepGenerated(e, req)
		}
		if req != nil {
			req.stored = req.stored || (e.outcome == fetch.Stored || e.outcome == fetch.Read) && !e.outdated && len(req.pregens) > 0
			req.err = e.failure()
			in.requests.list(req)
		}
		if e.outdated {
			in.takeOutdated(e, req)
		} else if e.outcome != fetch.NotStored {
			c.SetFlag(resident.Overtaken, false)
		}
	}
	clear(in.endings)
}

// takeOutdated has a chunk loaded again whose load was let finish. Until then its content
// is shown, and serves the fetches that were made before the load began.
func (in *intake[T]) takeOutdated(e *ending, req *request[T]) {
	in.invalidations.loadAgain(e.chunk)
	switch {
	case req == nil:
	case e.outcome.HasData():
		req.seen = e.terms.Since + 1
	case e.err != nil && !errors.Is(e.err, ErrNotReady) && req.firstFetch() != nil:
		req.err = e.failure()
	}
}

// keepGenerated has a generated chunk saved, if that is asked for.
func (in *intake[T]) keepGenerated(e *ending, req *request[T]) {
	c, pos := e.chunk, e.chunk.Pos()
	pregenerated := req != nil && len(req.pregens) > 0
	// Fetches go on while other loads wait for the store, so they must not add to what it lacks.
	if !pregenerated && (!in.config.SaveGenerated || e.terms.Tag == fetchJob && in.saveQueueFull()) {
		return
	}
	err := in.config.allowsEdit(pos)
	switch {
	case err == nil && !c.Has(resident.Stale): // CanEdit may have invalidated it
		in.edits.MarkGenerated(pos)
	case err != nil && pregenerated:
		for _, p := range req.pregens {
			p.finished(pos, fmt.Errorf("pregenerate chunk %v: %w", pos, err))
		}
		req.pregens = nil
	}
}

// fail notes a load that failed or was not ready. The chunk is tried again if it is wanted, or stale.
func (in *intake[T]) fail(e *ending) {
	c, at := e.chunk, e.chunk.Address()
	if e.outcome.HasData() && c.InMemory() {
		c.SetFlag(resident.Stale, true)
	}
	waits, other := &in.notReady, &in.failures
	if !errors.Is(e.err, ErrNotReady) {
		waits, other = other, waits
		in.failed++
		in.lastErr = e.failure()
		in.notifier.listener.Failed(at, e.err, in.lastErr)
	}
	other.Forget(at)
	again := c.State() == resident.Resting || c.State() == resident.Resident && c.Has(resident.Stale)
	if again || waits == &in.notReady && c.Has(resident.Requested) {
		waits.Fail(at, e.err, in.tick.Now)
	} else {
		waits.Forget(at)
	}
}

// failure returns the load's error, if any, as the game hears of it.
func (e *ending) failure() error { return loadError(e.chunk.Address(), e.err) }

// loadError names the chunk in a failure. Not being ready is none, and comes too often to be spelled out.
func loadError(at space.Address, err error) error {
	if err == nil || errors.Is(err, ErrNotReady) {
		return err
	}
	return fmt.Errorf("load chunk %v: %w", at, err)
}
