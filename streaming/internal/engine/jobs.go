package engine

import (
	"time"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// A job's tag says which limit its loads count against.
const (
	readJob    = iota // may only read the store
	wholeJob          // may also generate
	retryJob          // its chunks failed before, or were not ready
	fetchJob          // for Fetch
	requestJob        // for Invalidate or Pregenerate
	jobTags
)

// Workers take the job of lowest order first. Orders count up from three starting points,
// so far apart that every fetch goes before the front's loads, and those before pregeneration.
const (
	fetchOrder       = -1 << 62
	queueOrder       = 1 << 40
	pregenerateOrder = 1 << 62
)

const (
	// jobTime is about the longest that a job of several loads should take.
	jobTime = time.Millisecond
	// unrankedTime is how long the workers may need for loads that are given in no order.
	// It is well under a frame, so those loads arrive together.
	unrankedTime = 5 * time.Millisecond
)

// jobs puts loads into jobs for the pool, and owns the limits on what may be in it.
type jobs[T any] struct {
	*core[T]
	pool    *fetch.Pool[T]
	running [jobTags]int
	started int64  // loads
	batches uint64 // jobs
	urgency int    // of the last load that was not a retry
	// invalidated counts the calls of Invalidate. A load has seen those made before it started.
	invalidated uint64
}

// limit bounds the loads that have started and not been taken in.
func (j *jobs[T]) limit() int {
	least := max(j.config.Workers, j.tick.Budget)
	switch {
	case j.config.MaxInFlight > 0:
		return max(j.config.MaxInFlight, least)
	case j.config.Cost != nil:
		return max(2*least, schedule.ChunksPerBudget*j.tick.Budget)
	}
	return 2 * least
}

// roomToGenerate keeps part of the limit for reading the store, so that saved chunks do not wait behind generation.
func (j *jobs[T]) roomToGenerate() int {
	limit := j.limit()
	if j.config.Store == nil || j.config.Workers == 0 {
		return limit
	}
	return max(limit-min(j.tick.Budget, limit/2), j.config.Workers) - j.running[wholeJob]
}

// out counts the loads that stand against the front's limit: its own, and any that were
// cancelled and still occupy a worker.
func (j *jobs[T]) out() int {
	return j.pool.Len() + j.pool.Abandoned() - j.running[fetchJob] - j.running[requestJob]
}

// within returns how many loads one worker gets through in some time.
func (j *jobs[T]) within(d time.Duration) int {
	if j.config.Workers == 0 && j.config.TimeBudget == 0 {
		return maxTicks // the tick waits for all of them anyway
	}
	return int(min(d/max(j.pool.PerLoad(), 1), maxTicks))
}

// bandOf lets a job overtake all that are less urgent and in flight now. Later jobs can
// overtake it only for a while, so none waits for ever.
func (j *jobs[T]) bandOf(urgency int) int64 { return queueOrder - int64(urgency)*int64(j.limit()) }

// inBand returns the next order of a band.
func (j *jobs[T]) inBand(band int64) int64 {
	j.started++
	return band + j.started
}

// onlyLooksUp reports whether a lane's chunks are only looked up in the store. A fresh one is,
// while other chunks wait to be generated, and it then waits its turn among them.
func (j *jobs[T]) onlyLooksUp(lane schedule.Lane) bool {
	return lane >= schedule.Fresh && (j.roomToGenerate() <= 0 || j.tables[0].Total(resident.Unstored) > 0)
}

// startPicked begins the loads of chunks that the front picked.
func (j *jobs[T]) startPicked(p *resident.Page, m *space.Mask, lane schedule.Lane) {
	terms := fetch.Terms{Tag: wholeJob}
	urgency := rank.Urgency(p.Chunk(m.First()).Class())
	switch {
	case lane == schedule.Retry:
		// It neither overtakes nor is overtaken, so that retries get no more than their half.
		terms.Tag, urgency = retryJob, j.urgency
	case j.onlyLooksUp(lane):
		terms.Tag, terms.Mode = readJob, fetch.ReadOnly
	}
	j.urgency, terms.Urgency = urgency, uint8(urgency)
	j.start(p, m, terms, j.bandOf(urgency))
}

// start begins loads, in jobs whose size suits the time that loads take.
func (j *jobs[T]) start(p *resident.Page, m *space.Mask, terms fetch.Terms, band int64) {
	p.StartLoading(m)
	terms.Page, terms.Level, terms.Since = p.Key(), p.Level(), j.invalidated
	job, most := j.pool.Joinable(terms), min(max(j.within(jobTime), 1), fetch.MaxLoads)
	n := m.Count()
	j.running[terms.Tag] += n
	for left := *m; !left.Empty(); job = nil {
		if job == nil {
			job = j.pool.Begin(terms, j.inBand(band))
			j.batches++
		}
		j.pool.Add(job, &left, most)
	}
	j.started += int64(n - 1)
}

// end ends some loads of a job.
func (j *jobs[T]) end(job *fetch.Job[T], loads fetch.Set) {
	j.running[job.Tag] -= loads.Count()
	j.pool.End(job, loads)
}

// stop cancels a chunk's load, if it has one.
func (j *jobs[T]) stop(c resident.Chunk) {
	if job, i := j.pool.Find(c.Address()); job != nil {
		j.end(job, fetch.Only(i))
	}
	if c.State() == resident.Loading {
		j.reopen(c)
	}
}

// reopen makes a chunk that is not resident wait for its turn, and give up any claim to a slot.
func (j *jobs[T]) reopen(c resident.Chunk) {
	j.slots.Abandon(c)
	c.Reopen()
}

// unblock lets a chunk that could get no slot ask again, since its size may have changed.
func (j *jobs[T]) unblock(c resident.Chunk) {
	if c.State() == resident.Blocked {
		j.reopen(c)
	}
}

// settle follows a change of class in a page. It hurries the loads that have become
// more urgent, and cancels those that nothing needs. It returns how many it looked at.
func (j *jobs[T]) settle(p *resident.Page) (n int) {
	for job := range j.pool.In(p.Level(), p.Key()) {
		var unwanted, hurried fetch.Set
		terms := job.Terms
		for i := range job.Open().All() {
			n++
			c := p.Chunk(int(job.Loads[i].Bit))
			switch urgency := uint8(rank.Urgency(c.Class())); {
			case c.State() != resident.Loading:
			case c.Class() == soa.ClassCached && !c.Has(resident.Requested):
				unwanted |= fetch.Only(i)
				j.reopen(c)
			case urgency > job.Urgency:
				hurried |= fetch.Only(i)
				terms.Urgency = max(terms.Urgency, urgency)
			}
		}
		if hurried != 0 {
			j.pool.Promote(job, hurried, terms, j.inBand(j.bandOf(int(terms.Urgency))))
		}
		if unwanted != 0 {
			j.end(job, unwanted)
		}
	}
	return n
}

// stopAll cancels every load.
func (j *jobs[T]) stopAll() {
	for _, job := range j.pool.All() {
		p := j.tables[job.Level].Find(job.Page)
		for i := range job.Open().All() {
			if c := p.Chunk(int(job.Loads[i].Bit)); c.State() == resident.Loading {
				j.reopen(c)
			}
		}
		j.end(job, job.Open())
	}
}
