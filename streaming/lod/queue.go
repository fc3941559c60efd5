package lod

import (
	"cmp"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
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
}

// seats is a loader's place in the turns for each need.
type seats struct {
	share float64
	of    [needKept]schedule.Seat[*loader]
}

func newQueue(d *demand, w streaming.PriorityWeights) *queue {
	q := &queue{planner: planner{d, w}}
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

// pop returns the next chunk to load, or nil. It is queued until the caller starts its load.
func (q *queue) pop() *node {
	if q.nearCredit > 0 {
		if n := q.popFor(needNear); n != nil {
			q.nearCredit--
			return n
		}
	}
	// The near chunks are visible too, so they still load when there is no credit and nothing else.
	if n := q.popFor(needVisible); n != nil {
		q.nearCredit = min(q.nearCredit+1, q.mostCredit())
		return n
	}
	q.nearCredit = q.mostCredit()
	return q.popFor(needPreload)
}

func (q *queue) popFor(need need) *node {
	for turns := &q.turns[need]; turns.Len() > 0; {
		l := turns.Next()
		if n := q.next(l, need); n != nil {
			turns.Charge(&l.seats.of[need], l.seats.share)
			return n
		}
		turns.Leave(&l.seats.of[need])
	}
	return nil
}
