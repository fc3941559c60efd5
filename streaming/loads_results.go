package streaming

import (
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// now loads a chunk on the tick's own goroutine.
func (l *loads[T]) now(c resident.Chunk, pos space.Coord, mode fetch.Mode) {
	r := l.timedLoad(pos, mode)
	l.arrive(c, pos, &r, nil)
}

func (l *loads[T]) timedLoad(pos space.Coord, mode fetch.Mode) fetch.Result[T] {
	observe := l.tick.observer.Load
	if observe == nil {
		return l.loader.Load(l.ctx, pos, mode)
	}
	start := time.Now()
	r := l.loader.Load(l.ctx, pos, mode)
	observe(time.Since(start))
	return r
}

// finishAll takes in the workers' results, the most urgent first.
func (l *loads[T]) finishAll() {
	if l.jobs == nil {
		return
	}
	for j := l.jobs.Next(); j != nil && (l.tick.mayLoad() || isFetch(j) && l.tick.mayHandle()); j = l.jobs.Next() {
		if observe := l.tick.observer.Load; observe != nil && (j.Err != nil || j.Outcome != fetch.NotStored) {
			observe(j.Took)
		}
		if l.arrive(l.chunks.At(j.Key), j.Key, &j.Result, j); !l.tick.meter.Left() {
			return
		}
	}
}

// arrive deals with the end of a load. The job, if any, is ended only after Cost, Size and
// the evictions have run, so that if one of those panics the next tick still finds the result.
func (l *loads[T]) arrive(c resident.Chunk, pos space.Coord, r *fetch.Result[T], j *job[T]) {
	stale := c.Has(resident.Stale)
	hasData := r.Err == nil && (r.Outcome == fetch.Generated || r.Outcome == fetch.Read)
	if hasData && !c.InMemory() {
		l.takeIn(c, pos, r.Data, r, j)
		return
	}
	l.jobs.end(j)
	isResident := c.State() == resident.Resident
	if !isResident {
		l.keeper.slots.Abandon(c)
	}
	switch {
	case r.Err != nil:
		r.Err = l.fail(c, pos, r.Err)
	case r.Outcome == fetch.NotStored:
		l.wants.lanes.Open(c, schedule.Generate)
	case !isResident:
		l.wants.lanes.Reopen(c)
	case stale && hasData:
		*l.chunks.Content(c) = r.Data
		l.chunks.SetFlag(c, resident.Stale, false)
		l.keeper.news.markEdited(c)
	}
	if r.Err != nil || r.Outcome != fetch.NotStored {
		l.tick.handled++
	}
	if hasData {
		l.succeed(pos, r.Outcome)
	}
	l.errand.loaded(pos, r)
}

// takeIn gives content a slot, if its chunk is wanted and can have one. r is the load that
// brought the content, or nil if that load has been counted already, as for a held chunk.
func (l *loads[T]) takeIn(c resident.Chunk, pos space.Coord, data T, r *fetch.Result[T], j *job[T]) {
	k := l.keeper
	answer, ch := slots.Full, charge{}
	if c.Class() != soa.ClassCached && (r == nil || l.tick.mayLoad()) {
		ch = k.chargeOf(data)
		answer = k.makeRoom(c, ch)
	}
	l.jobs.end(j)
	l.tick.handled++
	if answer == slots.Fits {
		k.place(c, pos, data, ch)
	} else if k.turnAway(c, answer); r != nil {
		l.chunks.Hold(c, data)
	}
	if r != nil {
		l.succeed(pos, r.Outcome)
		l.errand.loaded(pos, r)
	}
	if answer == slots.Fits {
		k.news.arrived(c, pos)
	} else {
		k.release(pos)
	}
}

func (l *loads[T]) count(outcome fetch.Outcome) {
	if outcome == fetch.Read {
		l.read++
	} else {
		l.generated++
	}
}

func (l *loads[T]) succeed(pos space.Coord, outcome fetch.Outcome) {
	l.retries.Forget(pos)
	l.count(outcome)
	if outcome == fetch.Generated && (l.config.SaveGenerated || l.errand.pregenerates(pos)) && l.config.allowsEdit(pos) == nil {
		l.keeper.edits.MarkGenerated(pos)
	}
}

func (l *loads[T]) forgetFailure(c resident.Chunk) { l.retries.Forget(l.chunks.Pos(c)) }

// fail returns the error as it is reported. The chunk is tried again if it is wanted, or stale.
func (l *loads[T]) fail(c resident.Chunk, pos space.Coord, err error) error {
	err = fmt.Errorf("load chunk %v: %w", pos, err)
	l.keeper.news.add(Change{Kind: ChunkLoadFailed, Pos: Coord(pos), Err: err})
	l.failed++
	l.lastErr = err
	switch {
	case c.Has(resident.Stale):
		l.retries.Fail(pos, err, l.tick.now)
	case c.State() == resident.Resident:
	case c.Class() < rank.Wanted && !c.Has(resident.Held):
		l.retries.Fail(pos, err, l.tick.now)
		l.chunks.SetState(c, resident.Resting)
	default:
		l.retries.Forget(pos)
		l.wants.lanes.Reopen(c)
	}
	return err
}
