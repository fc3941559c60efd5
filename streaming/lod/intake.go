package lod

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

// loadSome does a tick's share of loading.
func (p *Pyramid[T]) loadSome() {
	if p.paused {
		return
	}
	p.loads.wake(p.now)
	p.handled = 0
	if p.loads.pool == nil {
		p.loadHere()
		return
	}
	p.loads.pool.Collect()
	for p.mayTakeIn() {
		n, result := p.loads.finished()
		if n == nil {
			break
		}
		p.takeIn(n, result)
	}
	p.startLoads()
}

// mayTakeIn reports whether the tick has budget and time for another chunk. It always has for one.
func (p *Pyramid[T]) mayTakeIn() bool {
	return p.handled == 0 ||
		p.handled < p.config.mostPerTick() && p.last.Stats.BudgetUsed < float64(p.config.Budget) && p.meter.Left()
}

// loadHere loads without workers.
func (p *Pyramid[T]) loadHere() {
	for p.mayTakeIn() {
		n := p.nextToLoad()
		if n == nil {
			return
		}
		if !p.takeInHeld(n) {
			p.takeIn(n, p.loads.loader.Load(p.loads.ctx, n.key(), fetch.Whole))
		}
	}
}

func (p *Pyramid[T]) startLoads() {
	for room := p.config.mostInFlight() - p.loads.pool.Len(); room > 0; room-- {
		n := p.nextToLoad()
		if n == nil {
			return
		}
		if !p.takeInHeld(n) {
			p.loads.start(n)
		}
		if !p.meter.Left() {
			return
		}
	}
}

// nextToLoad returns the chunk whose load is to begin now, or nil. New chunks and
// those to be loaded again take turns, so neither kind starves the other.
func (p *Pyramid[T]) nextToLoad() (n *node) {
	if p.saveQueueFull() {
		return nil
	}
	if p.againNext = !p.againNext; p.againNext {
		n = p.loads.nextAgain()
	}
	if n == nil {
		n = p.queue.pop()
	}
	if n == nil {
		n = p.loads.nextAgain()
	}
	if n != nil {
		n.owed = 0 // the load sees every edit made so far
	}
	return n
}

// takeInHeld brings back a chunk that was evicted unsaved, whose record in the store
// is out of date. It reports whether n is one. As from a cache, that is free.
func (p *Pyramid[T]) takeInHeld(n *node) bool {
	if n.family.level > 0 {
		return false
	}
	data, held := p.ledger.held(n.pos)
	if held {
		p.handled++
		p.makeResident(n, data)
	}
	return held
}

// takeIn ends a load.
func (p *Pyramid[T]) takeIn(n *node, r fetch.Result[built[T]]) {
	p.handled++
	err := r.Err
	if err == nil {
		err = p.charge(r.Data.data)
	}
	if err == nil {
		if r.Outcome == fetch.Read {
			p.last.Totals.Read++
		} else {
			p.last.Totals.Generated++
		}
		if err = r.Data.lacking; n.resident {
			*p.contents.of(n) = r.Data.data
			p.folds.changed(n)
		} else {
			p.makeResident(n, r.Data.data)
		}
	}
	if p.loads.ended(n, err, p.now) {
		p.last.Failed = append(p.last.Failed, Failure{n.key(), err})
	}
	if n.resident {
		p.folds.list(n)
	}
}

func (p *Pyramid[T]) makeResident(n *node, data T) {
	p.census.change(n, func() { p.contents.put(n, data) })
	p.cut.residencyChanged(n)
	p.last.Stats.LoadedThisTick++
}

// charge spends a chunk's cost. A panic in the cost function fails the chunk.
func (p *Pyramid[T]) charge(data T) (err error) {
	defer guard.Catch(&err)
	cost := 1.0
	if p.config.Cost != nil {
		cost = p.config.Cost(data)
	}
	if cost > 0 { // and so not NaN
		p.last.Stats.BudgetUsed += math.Min(cost, float64(p.config.Budget))
	}
	return nil
}
