package streaming

import (
	"context"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// loads starts the loads that the queue picks, and takes in their results.
type loads[T any] struct {
	config *Config[T]
	tick   *tick
	chunks *resident.Table[T]
	wants  *wants
	keeper *keeper[T]
	errand *errands[T]

	ctx     context.Context
	cancel  context.CancelFunc
	loader  fetch.Loader[space.Coord, T]
	jobs    *jobs[T] // nil without workers
	retries fetch.Retries[space.Coord]
	offer   schedule.Offer
	batch   []T // startPage's scratch space
	retried int // retries in this tick, counted only without workers

	generated, read, failed uint64
	lastErr                 error
}

// startAll returns the failed chunks that are due to the queue, and then takes chunks
// from the queue while there is room for them.
func (l *loads[T]) startAll() {
	for n := l.tick.upkeepLimit(); n > 0 && l.tick.meter.Left(); n-- {
		pos, due := l.retries.NextDue(l.tick.now)
		if !due {
			break
		}
		if c := l.chunks.At(pos); c.State() == resident.Resting {
			l.wants.lanes.Open(c, schedule.Retry)
		} else if c.Has(resident.Stale) {
			l.errand.reload(c)
		}
	}
	l.wants.wakeAll()
	queue := l.wants.queue
	if queue.Idle() || l.tick.paused || l.keeper.saveQueueFull() {
		return
	}
	queue.StartTick(l.tick.budget)
	l.retried = 0
	for blocked := 0; l.updateOffer(); {
		pick, ok := queue.Next(&l.offer)
		switch {
		case !ok:
			return
		case pick.All:
			queue.Drain(pick.Class, l.startPage)
			continue
		}
		c := l.chunks.At(pick.Pos)
		switch {
		case !l.keeper.slots.Admit(c):
			if blocked++; blocked == l.tick.upkeepLimit() {
				l.tick.cutShort = true
				return
			}
		case c.Has(resident.Held) && !l.tick.mayLoad():
			return
		default:
			queue.Took(pick)
			l.start(c, pick.Pos, pick.Lane)
		}
	}
}

// updateOffer works out what may start now, and reports whether anything may.
func (l *loads[T]) updateOffer() bool {
	o := &l.offer
	o.Limit = l.keeper.slots.Limit()
	if l.jobs != nil {
		l.jobs.offer(o)
		return o.Need > 0
	}
	// Retries get half of the work at most, or near chunks that always fail would starve all others.
	o.Need, o.Paused[schedule.Retry] = l.tick.budget-int(l.tick.spent), l.retried >= chunksPerBudget*l.tick.budget/2
	return l.tick.mayLoad()
}

// sure returns how many more chunks of a class this tick is certain to make resident.
// That can be known only without workers, a Cost and a TimeBudget.
func (l *loads[T]) sure(class soa.Class) int {
	left := min(l.tick.budget-int(l.tick.spent), chunksPerBudget*l.tick.budget-l.tick.handled)
	return min(left, l.keeper.slots.Sure(class))
}

// startPage loads chunks of a page that are all sure to fit. Where nothing about them is
// special, it loads them all and then gives them their slots together.
func (l *loads[T]) startPage(key space.Key, m *space.Mask) bool {
	p := l.chunks.Find(key)
	if !l.tick.mayLoad() { // a callback has paused the streamer, or lowered its budget
		return false
	}
	if !p.Plain() || !l.errand.idle() || l.config.SaveGenerated || l.config.Size != nil {
		for bit := range m.All() {
			c := p.Chunk(bit)
			l.start(c, l.chunks.Pos(c), schedule.Fresh)
		}
		return true
	}
	l.batch = l.batch[:0]
	defer func() { clear(l.batch) }()
	loaded := *m
	for bit := range m.All() {
		c := p.Chunk(bit)
		pos := l.chunks.Pos(c)
		if r := l.timedLoad(pos, fetch.Whole); r.Err == nil {
			l.batch = append(l.batch, r.Data)
			l.count(r.Outcome)
		} else {
			loaded.Clear(bit)
			l.arrive(c, pos, &r, nil)
		}
	}
	if len(l.batch) == 0 || l.keeper.placeAll(p, &loaded, l.batch) {
		return true
	}
	data := l.batch
	for bit := range loaded.All() {
		c := p.Chunk(bit)
		l.takeIn(c, l.chunks.Pos(c), data[0], nil, nil)
		data = data[1:]
	}
	return true
}

func (l *loads[T]) start(c resident.Chunk, pos space.Coord, lane schedule.Lane) {
	switch {
	case c.Has(resident.Held):
		l.takeIn(c, pos, *l.chunks.Content(c), nil, nil)
	case l.jobs == nil:
		if lane == schedule.Retry {
			l.retried++
		}
		l.now(c, pos, fetch.Whole)
	default:
		l.chunks.SetState(c, resident.Loading)
		if rival := l.keeper.slots.Claim(c); rival.Known() && !l.errand.needs(l.chunks.Pos(rival)) {
			l.stop(rival)
		}
		l.jobs.start(pos, rank.Urgency(c.Class()), lane, l.chunks.Total(resident.Unstored) > 0)
	}
}

// stop cancels a chunk's load, if a worker has it.
func (l *loads[T]) stop(c resident.Chunk) {
	if l.jobs == nil {
		return
	}
	if j := l.jobs.Find(l.chunks.Pos(c)); j != nil {
		l.jobs.end(j)
	}
	if c.State() == resident.Loading {
		l.keeper.slots.Abandon(c)
		l.wants.lanes.Reopen(c)
	}
}

// settle follows a change of class in a page's chunks that are not resident. It hurries the
// loads that are still needed, cancels the others, and forgets the failures of chunks
// that nothing wants. It returns how many chunks it looked at.
func (l *loads[T]) settle(p *resident.Page) (n int) {
	var unsettled space.Mask
	p.Unsettled(&unsettled)
	for bit := range unsettled.All() {
		n++
		c := p.Chunk(bit)
		pos, class, state := l.chunks.Pos(c), c.Class(), c.State()
		switch {
		case state == resident.Resident:
			continue
		case state == resident.Loading && (class != soa.ClassCached || l.errand.needs(pos)):
			if class < rank.Wanted {
				l.jobs.promote(pos, rank.Urgency(class))
			}
		default:
			l.stop(c)
			l.keeper.slots.Abandon(c)
			l.retries.Forget(pos)
			l.chunks.SetState(c, resident.Untouched)
		}
		l.keeper.news.forgetIfInactive(c)
	}
	return n
}

// close cancels every load, and waits until the source has returned or ctx ends.
func (l *loads[T]) close(ctx context.Context) error {
	if l.jobs == nil {
		return nil
	}
	exited := l.jobs.Stop()
	for pos := range l.jobs.Jobs() {
		l.stop(l.chunks.At(pos))
	}
	select {
	case <-exited:
		return nil
	case <-ctx.Done():
	}
	select {
	case <-exited: // both were ready, as in a second call with the same context
		return nil
	default:
		return ctx.Err()
	}
}
