package engine

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// costSample is how many chunks must have been charged before the dearest of them is taken as the limit.
const costSample = 256

// loads starts the loads that the front picks.
type loads[T any] struct {
	*core[T]
	order     Order
	jobs      *jobs[T]
	requests  *requests[T]
	residency *residency[T]
	intake    *intake[T]

	offer   schedule.Offer
	take    func(*resident.Page, *space.Mask) bool // takePage, made once
	lane    schedule.Lane                          // of the chunks that it is given
	retried int                                    // retries in this round
	stopped bool                                   // takePage has ended the round
}

// wakeDue ends the waits of the chunks that are due to be tried again.
func (l *loads[T]) wakeDue() {
	for _, waits := range [2]*fetch.Retries{&l.failures, &l.notReady} {
		for n := l.tick.UpkeepLimit(); n > 0 && waits.Len() > 0 && l.tick.Left(); n-- {
			at, due := waits.NextDue(l.tick.Now)
			if !due {
				break
			}
			switch c := l.at(at); {
			case c.Has(resident.Stale):
				l.requests.renew(c)
			case c.State() == resident.Resting:
				c.Retry()
			}
			l.requests.retry(l.at(at))
		}
	}
}

// start takes chunks from the front, of the classes before a limit, while there is room for them.
func (l *loads[T]) start(limit soa.Class) {
	if !l.order.BeginLoads() || l.tick.Paused {
		return
	}
	l.tick.CutShort = true // whatever stops the search may be gone when the tick ends, and is then no stall
	if l.saveQueueFull() {
		return
	}
	defer l.jobs.pool.HandOver()
	l.retried, l.stopped = 0, false
	for blocked := 0; !l.stopped && l.updateOffer(limit); {
		pick, ok := l.order.Next(&l.offer)
		c := pick.Chunk
		switch {
		case !ok:
			l.tick.CutShort = false
			return
		case !c.Known():
			l.lane = pick.Lane
			l.order.Drain(l.take)
		case !l.slots.Admit(c):
			blocked++
			if blocked == l.tick.UpkeepLimit() {
				return
			}
		case c.Has(resident.Held) && !l.tick.MayLoad():
			return
		default:
			l.order.Took()
			l.startOne(c, pick.Lane)
		}
	}
}

// updateOffer works out what may start now, and reports whether anything may.
func (l *loads[T]) updateOffer(limit soa.Class) bool {
	o, jobs := &l.offer, l.jobs
	o.Limit = min(limit, l.slots.Limit())
	// Retries get half of the work at most, or near chunks that always fail would starve all others.
	if l.config.Workers == 0 {
		o.Need, o.Paused[schedule.Retry] = l.tick.Budget-int(l.tick.Spent), l.retried >= schedule.ChunksPerBudget*l.tick.Budget/2
		return l.tick.MayLoad() && jobs.out() == 0
	}
	most, toGenerate := jobs.limit(), jobs.roomToGenerate()
	o.Need = most - jobs.out()
	o.Paused[schedule.Retry], o.Paused[schedule.Generate] = jobs.running[retryJob] >= max(most/2, 1), toGenerate <= 0
	if jobs.pool.KeptUp() || l.unranked() >= most { // no saved chunk can wait long behind so quick a source
		o.Need = min(o.Need, toGenerate)
	}
	return o.Need > 0
}

// unranked returns how many loads are so quickly done that their order does not matter.
func (l *loads[T]) unranked() int {
	if l.config.Workers > 0 {
		return min(l.jobs.within(unrankedTime), maxTicks/l.config.Workers) * l.config.Workers
	}
	// The engine's own part of a load is not in the pool's figure.
	const ownWork = 250 // nanoseconds
	if remaining := l.tick.Remaining(); l.config.TimeBudget > 0 {
		return min(l.jobs.within(remaining/2), int(min(remaining/ownWork, maxTicks)))
	}
	return maxTicks
}

// sure returns how many more chunks of a lane and class will be made resident, or looked up, within one tick.
func (l *loads[T]) sure(lane schedule.Lane, class soa.Class) int {
	room, dearest := l.offer.Need, 1.0
	if l.config.Cost != nil {
		if l.residency.charged < costSample {
			return 0
		}
		dearest = max(l.residency.dearest, 1.0/schedule.ChunksPerBudget)
	}
	if l.config.Workers > 0 {
		room = min(room, int(float64(l.tick.Budget)/dearest))
		if !l.jobs.onlyLooksUp(lane) {
			room = min(room, l.jobs.roomToGenerate())
		}
	} else {
		room = min(l.tick.HandleRoom(), int((float64(l.tick.Budget)-l.tick.Spent)/dearest))
	}
	return min(room, l.unranked(), l.slots.Sure(class))
}

// takePage starts the loads of chunks that were all sure to fit. It reports whether the
// rest still are: a callback may pause the engine, and a cost be higher than any before.
func (l *loads[T]) takePage(p *resident.Page, m *space.Mask) bool {
	var held, rest space.Mask
	held.And(m, p.Held())
	rest.AndNot(m, &held)
	if !rest.Empty() {
		l.jobs.startPicked(p, &rest, l.lane)
		l.runHere()
	}
	for bit := range held.All() {
		if c := p.Chunk(bit); c.Has(resident.Held) && l.tick.MayLoad() {
			l.residency.restore(c)
		}
	}
	l.stopped = !l.tick.Left() || (l.config.Workers == 0 || !held.Empty()) && !l.tick.MayLoad()
	return !l.stopped
}

func (l *loads[T]) startOne(c resident.Chunk, lane schedule.Lane) {
	if c.Has(resident.Held) {
		l.residency.restore(c)
		return
	}
	if lane == schedule.Retry {
		l.retried++
	}
	p, m := c.Alone()
	l.jobs.startPicked(p, &m, lane)
	if rival := l.slots.Claim(c); rival.Known() && !rival.Has(resident.Requested) {
		l.jobs.stop(rival)
	}
	l.runHere()
}

// runHere does the loads that were just started, if there are no workers to do them.
func (l *loads[T]) runHere() {
	if l.config.Workers == 0 {
		l.intake.run()
	}
}
