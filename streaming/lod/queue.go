package lod

import (
	"cmp"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// nearPerLevel is the most near chunks that one loader has at a level: 2×2×2 families.
const nearPerLevel = 64

// queue picks the next chunk to load. The needs keep their order, the loaders
// that wait take turns within each, and each follows its own plan.
type queue struct {
	planner
	turns [needKept]schedule.Turns[*loader]
	// nearCredit is how many near chunks may still go ahead of the rest. Each other
	// chunk earns one, so a flight too fast for the budget still gets its horizon.
	nearCredit int

	// again is the chunks that plans may have passed over: those that were woken, and then
	// those that are due after a failure, each with the near ones first.
	again     [4]container.FIFO[Key]
	againNext bool      // whose turn it is: a new chunk's, or one of those
	draining  soa.Class // of the last pick, if that was of a whole class
	tick      *schedule.Tick
}

// seats is a loader's place in the turns for each need.
type seats struct {
	share float64
	of    [needKept]schedule.Seat[*loader]
}

func newQueue(d *demand, w streaming.PriorityWeights, tick *schedule.Tick) *queue {
	q := &queue{planner: planner{d, w}, tick: tick}
	for level := range d.tree.levels {
		d.tree.levels[level].chunks.Waiting = q.waitsAgain
	}
	q.nearCredit = q.mostCredit()
	return q
}

func (q *queue) mostCredit() int { return 2 * nearPerLevel * len(q.demand.grids) }

// loaderChanged lets a loader that came, moved or turned wait for turns, and one that is gone no longer.
func (q *queue) loaderChanged(l *loader) {
	if l.removed {
		for n := range q.turns {
			q.turns[n].Leave(&l.seats.of[n])
		}
		return
	}
	now, _ := q.demand.trackers[0].Loader(l.id)
	q.follow(l, now)
	l.seats.share = cmp.Or(now.Share, 1)
	for n := range q.turns {
		l.seats.of[n].Owner = l
		q.turns[n].Join(&l.seats.of[n], l.seats.share)
	}
}

func (q *queue) setWeights(w streaming.PriorityWeights) {
	q.weights = w
	for _, l := range q.demand.loaders {
		l.plan.forgetRanks()
	}
}

func (q *queue) waitsAgain(c resident.Chunk) {
	i := min(int(c.Class()), 1)
	if c.State() == resident.Due {
		i += 2
	}
	q.again[i].Push(keyOf(c.Address()))
}

// count returns the chunks of all levels in a state whose class is the given one or a more urgent one.
func (q *queue) count(s resident.State, class soa.Class) (n int) {
	for level := range q.demand.tree.levels {
		n += q.demand.tree.levels[level].chunks.UpTo(s, class)
	}
	return n
}

func (q *queue) BeginLoads() bool { return true }
func (q *queue) Took()            {}

// Next lets new chunks and those that wait again take turns, so neither kind starves the other.
func (q *queue) Next(o *schedule.Offer) (pick engine.Pick, ok bool) {
	if !q.tick.Left() {
		return pick, false
	}
	q.againNext = !q.againNext
	c, planned := q.firstAgain(o), true
	if len(q.demand.loaders) > 1 { // one loader's chunks are always ranked
		i := slices.IndexFunc(classOf[:], func(class soa.Class) bool { return q.count(resident.Untouched, class) > 0 })
		planned = i >= 0 && classOf[i] < o.Limit
		if planned && q.count(resident.Untouched, classOf[i]) <= o.Sure(schedule.Generate, classOf[i]) && (!c.Known() || !q.againNext) {
			q.draining = classOf[i]
			return engine.Pick{Lane: schedule.Generate}, true
		}
	}
	if planned && (!c.Known() || !q.againNext) {
		c = cmp.Or(q.pop(o.Limit), c)
	}
	// No chunk is only looked up in the store first, since it would lose its place in the plans.
	pick = engine.Pick{Chunk: c, Lane: schedule.Generate}
	if c.State() == resident.Due {
		pick.Lane = schedule.Retry
	}
	return pick, c.Known()
}

func (q *queue) Drain(take func(*resident.Page, *space.Mask) bool) {
	q.demand.classes.drain(q.draining, take)
}

func (q *queue) firstAgain(o *schedule.Offer) (none resident.Chunk) {
	for i := range q.again {
		for line := &q.again[i]; line.Len() > 0; line.Pop() {
			c := q.demand.tree.chunk(*line.Front())
			if c.State() == resident.Untouched || !queued(c) {
				continue
			}
			if c.Class() >= soa.ClassTrailing {
				c.Reopen() // which forgets it, so that it counts as new if it is asked for again
				continue
			}
			if c.Class() < o.Limit && (c.State() != resident.Due || !o.Paused[schedule.Retry]) {
				return c
			}
			break
		}
	}
	return none
}

// pop returns the next chunk that the plans have, of the classes before a limit.
func (q *queue) pop(limit soa.Class) resident.Chunk {
	if limit == soa.ClassVisible {
		return q.popFor(needNear)
	}
	if q.nearCredit > 0 {
		if c := q.popFor(needNear); c.Known() {
			q.nearCredit--
			return c
		}
	}
	// The near chunks are visible too, so they still load when there is no credit and nothing else.
	if c := q.popFor(needVisible); c.Known() {
		q.nearCredit = min(q.nearCredit+1, q.mostCredit())
		return c
	}
	q.nearCredit = q.mostCredit()
	return q.popFor(needPreload)
}

func (q *queue) popFor(need need) (c resident.Chunk) {
	for turns := &q.turns[need]; turns.Len() > 0; {
		l := turns.Next()
		if c = q.next(l, need); c.Known() {
			turns.Charge(&l.seats.of[need], l.seats.share, 1)
			break
		}
		turns.Leave(&l.seats.of[need])
	}
	return c
}

func (q *queue) trim() {
	for i := range q.again {
		q.again[i].Trim()
	}
}
