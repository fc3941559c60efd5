package engine

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// residency moves chunks into and out of their slots, and keeps the slots, the table and the news in step.
type residency[T any] struct {
	*core[T]
	notifier      *notifier[T]
	jobs          *jobs[T]
	requests      *requests[T]
	invalidations *invalidations[T]

	evictions uint64
	dearest   float64 // the highest cost so far
	charged   int     // chunks whose cost has been asked

	// Scratch space for a policy's arguments, which would otherwise be allocated on each call.
	numbers []int32
	leaving space.Mask
}

// costOf returns what a chunk uses of the tick's budget.
func (r *residency[T]) costOf(data T) float64 {
	if r.config.Cost == nil {
		return 1
	}
	cost := r.config.Cost(data)
	if !space.Finite(cost) {
		cost = 1
	}
	cost = min(max(cost, 0), maxBudget)
	r.dearest = max(r.dearest, cost)
	r.charged++
	return cost
}

// sizeOf returns what a chunk uses of the room in the slots.
func (r *residency[T]) sizeOf(data T) int64 {
	if r.config.Size == nil {
		return 0
	}
	return max(r.config.Size(data), 0)
}

// makeRoom evicts less urgent chunks until a loaded one fits, if it can.
func (r *residency[T]) makeRoom(c resident.Chunk, size int64) slots.Answer {
	for {
		victim, answer := r.slots.Room(c, size)
		if answer != slots.Evict {
			return answer
		}
		r.evictOne(victim)
	}
}

// place makes chunks resident: any number for which slots are vacant, or one for which
// room has been made. The caller then calls notifier.arrived.
func (r *residency[T]) place(p *resident.Page, m *space.Mask, data []T, cost float64, size int64) {
	switch {
	case r.config.Sink == nil && r.slots.Vacant() == math.MaxInt: // nothing needs their numbers; see slotOf
		r.numbers = r.numbers[:0]
	case len(data) == 1:
		r.numbers = append(r.numbers[:0], r.slots.Take(p.Chunk(m.First()), size))
	default:
		r.numbers = r.slots.TakeVacant(r.numbers[:0], len(data))
	}
	r.table(p).Place(p, m, r.numbers, data)
	r.tick.Loaded += len(data)
	r.tick.Spent += cost
	on := *m
	p.KeepActive(&on)
	r.activate(p, &on)
}

// slotOf returns a resident chunk's slot. With no sink and no bound on the slots, as
// on most servers, a slot gets its number only when that is asked for.
func (r *residency[T]) slotOf(c resident.Chunk) int {
	if c.Slot() == resident.NoSlot {
		c.SetSlot(r.slots.Take(c, 0))
	}
	return int(c.Slot())
}

// restore gives a held chunk a slot again.
func (r *residency[T]) restore(c resident.Chunk) {
	data := *r.content(c) // Size may flush, which lets go of it
	size, cost := r.sizeOf(data), r.costOf(data)
	answer := r.makeRoom(c, size)
	r.tick.Handled++
	switch {
	case !c.Has(resident.Held): // a callback flushed it
	case answer == slots.Fits:
		p, m := c.Alone()
		r.place(p, &m, []T{*r.content(c)}, cost, size)
		r.notifier.arrived(p, &m)
	default:
		r.turnAway(c, answer)
		r.release(c)
	}
}

// turnAway makes a loaded chunk that got no slot wait again.
func (r *residency[T]) turnAway(c resident.Chunk, answer slots.Answer) {
	r.jobs.reopen(c)
	if answer == slots.Never && c.State() == resident.Reopened {
		c.Block()
	}
}

func (r *residency[T]) evictOne(c resident.Chunk) {
	p, m := c.Alone()
	r.evict(p, &m)
}

// evict takes the slots of some chunks of a page. Each keeps its content while that
// is unsaved, or a request needs it.
func (r *residency[T]) evict(p *resident.Page, m *space.Mask) {
	var some, hold space.Mask
	some.And(m, p.Activated())
	if !some.Empty() {
		r.deactivate(p, &some)
	}
	r.notifier.drop(p, m)

	// From here on, some is the chunks that must be looked at one by one. It is usually
	// empty, since most evictions are of chunks that nothing wants, edits or waits for.
	some = *m
	if p.Level() > 0 || r.edits.Len() == 0 {
		p.KeepNoted(&some)
	}
	for bit := range some.All() {
		c := p.Chunk(bit)
		if !r.notifier.closed { // or every outbox would note the version of each chunk that it has sent
			r.notifier.post.Evicting(c)
		}
		if r.unsaved(c.Address()) || c.Has(resident.Requested) || c.Has(resident.Stale) {
			hold.Set(bit)
		}
	}
	r.leaving = *m
	r.numbers = r.table(p).Evict(p, m, &hold, r.numbers[:0])
	r.slots.Free(p, &r.leaving, r.numbers)
	r.tick.Evicted += r.leaving.Count()
	r.evictions += uint64(r.leaving.Count())
	r.notifier.listener.Moved(p)
	for bit := range some.All() {
		c := p.Chunk(bit)
		c.Reopen()
		r.notifier.forgetIfInactive(c)
		if hold.Has(bit) {
			r.hurry(c)
			r.forgetFailure(c.Address())
			r.jobs.stop(c)
			r.requests.retry(c)
			r.release(c)
		}
	}
}

// hurry has a chunk saved soon, if it is unsaved.
func (r *residency[T]) hurry(c resident.Chunk) {
	if at := c.Address(); at.Level == 0 {
		r.edits.Hurry(at.Pos)
	}
}

// evictSurplus evicts what the slots have too much of, such as a cache that is over its size.
func (r *residency[T]) evictSurplus() {
	for left := r.tick.UpkeepLimit(); left > 0; {
		p, m := r.slots.Surplus(min(left, r.stride()))
		if p == nil {
			return
		}
		left -= m.Count()
		r.evict(p, &m)
		if !r.tick.Left() {
			return
		}
	}
}

// release drops the content of a held chunk, unless something still needs it.
func (r *residency[T]) release(c resident.Chunk) {
	if !c.Has(resident.Held) || r.unsaved(c.Address()) {
		return
	}
	stale := c.Has(resident.Stale)
	if req := r.requests.find(c); req != nil && (!stale || req.firstFetch() != nil) {
		return
	}
	if stale {
		r.notifier.changed(c)
	}
	r.table(c.Page()).Release(c)
}

// settle follows a change of class in a page. It changes the activation of no more than most
// chunks, and returns how many chunks it looked at.
func (r *residency[T]) settle(p *resident.Page, most int) (n int, finished bool) {
	n, finished = r.updateActivated(p, most)
	if !finished || p.Plain() {
		return n, finished
	}
	n += r.jobs.settle(p)
	var abandoned space.Mask
	p.Abandoned(&abandoned)
	for bit := range abandoned.All() {
		n++
		c := p.Chunk(bit)
		if c.State() != resident.Loading {
			r.jobs.reopen(c)
		}
		r.notifier.forgetIfInactive(c)
	}
	return n, true
}

// heal repairs the sink after it has panicked. The chunks that it was being told of are still
// resident, and putting them again is right whether or not the sink has them.
func (r *residency[T]) heal() {
	p, m := r.notifier.inSink.page, r.notifier.inSink.chunks
	if p == nil {
		return
	}
	if on := m; !r.notifier.closed {
		on.Cut(&on, p.Active(), p.Activated())
		r.activate(p, &on)
	}
	r.notifier.put(p, &m)
}

// eachPage calls f for every page. f may call the user's code.
func (r *residency[T]) eachPage(f func(*resident.Page)) {
	var pages []*resident.Page
	for _, t := range r.tables {
		for _, p := range t.Pages() {
			pages = append(pages, p)
		}
	}
	for _, p := range pages {
		f(p)
	}
}

func (r *residency[T]) evictAll() {
	r.eachPage(func(p *resident.Page) {
		m := *p.Resident()
		r.evict(p, &m)
	})
}
