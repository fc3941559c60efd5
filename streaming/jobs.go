package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

type job[T any] = fetch.Job[space.Coord, T]

// A job's tag says which limit it counts against.
const (
	readJob   = iota // may only read the store
	wholeJob         // may also generate
	retryJob         // its chunk failed before
	fetchJob         // for Fetch
	errandJob        // for Invalidate or Pregenerate
	jobTags
)

// Workers take the job of lowest order first. Orders count up from three starting points,
// so far apart that every fetch goes before the queue's loads, and those before pregeneration.
const (
	fetchOrder       = -1 << 62
	queueOrder       = 1 << 40
	pregenerateOrder = 1 << 62
)

// jobs is the pool of workers, with the limits on what may be in it.
type jobs[T any] struct {
	*fetch.Pool[space.Coord, T]
	config  *Config[T]
	tick    *tick
	running [jobTags]int
	started int64
	urgency int // of the last load that was not a retry
}

// limit bounds the loads that have started and not been taken in.
func (p *jobs[T]) limit() int {
	least := max(p.config.Workers, p.tick.budget)
	switch {
	case p.config.MaxInFlight > 0:
		return max(p.config.MaxInFlight, least)
	case p.config.Cost != nil:
		return max(2*least, chunksPerBudget*p.tick.budget)
	}
	return 2 * least
}

// mayGenerate keeps part of the limit for reading the store, so that saved chunks do not wait behind generation.
func (p *jobs[T]) mayGenerate() bool {
	limit := p.limit()
	return p.config.Store == nil || p.running[wholeJob] < max(limit-min(p.tick.budget, limit/2), p.config.Workers)
}

// out counts the jobs that stand against the queue's limit: its own, and any that were
// cancelled and still occupy a worker.
func (p *jobs[T]) out() int {
	return p.Len() + p.Abandoned() - p.running[fetchJob] - p.running[errandJob]
}

func (p *jobs[T]) offer(o *schedule.Offer) {
	limit := p.limit()
	o.Need = limit - p.out()
	o.Paused[schedule.Retry] = p.running[retryJob] >= max(limit/2, 1)
	o.Paused[schedule.Generate] = !p.mayGenerate()
}

// order lets a job overtake all that are less urgent and in flight now. Later jobs can
// overtake it only for a while, so none waits for ever.
func (p *jobs[T]) order(urgency int) int64 {
	p.started++
	return queueOrder + p.started - int64(urgency)*int64(p.limit())
}

// start begins a load that the queue picked. While other chunks wait to be generated,
// a fresh one is only looked up in the store, and then waits its turn among them.
func (p *jobs[T]) start(pos space.Coord, urgency int, lane schedule.Lane, othersWait bool) {
	mode, tag := fetch.Whole, wholeJob
	switch {
	case lane == schedule.Retry:
		// It neither overtakes nor is overtaken, so that retries get no more than their half.
		tag, urgency = retryJob, p.urgency
	case lane != schedule.Generate && (othersWait || !p.mayGenerate()):
		mode, tag = fetch.ReadOnly, readJob
	}
	p.urgency = urgency
	p.startTagged(pos, mode, p.order(urgency), tag)
}

func (p *jobs[T]) startTagged(pos space.Coord, mode fetch.Mode, order int64, tag int) {
	p.Start(pos, mode, order).Tag = uint8(tag)
	p.running[tag]++
}

// inBand returns the next order from fetchOrder or pregenerateOrder.
func (p *jobs[T]) inBand(band int64) int64 {
	p.started++
	return band + p.started
}

func (p *jobs[T]) promote(pos space.Coord, urgency int) { p.Promote(p.Find(pos), p.order(urgency)) }

// end ends a job, if there is one.
func (p *jobs[T]) end(j *job[T]) {
	if j != nil {
		p.running[j.Tag]--
		p.End(j)
	}
}

func isFetch[T any](j *job[T]) bool { return j.Order() < 0 }
