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
	var start time.Time
	observe := l.tick.observer.Load
	if observe != nil {
		start = time.Now()
	}
	r := l.loader.Load(l.ctx, pos, mode)
	if observe != nil {
		observe(time.Since(start))
	}
	l.arrive(c, pos, &r, nil)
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

// arrive deals with the end of a load. The job, if any, is ended only once nothing
// can panic before the result is safe.
func (l *loads[T]) arrive(c resident.Chunk, pos space.Coord, r *fetch.Result[T], j *job[T]) {
	stale := c.Has(resident.Stale)
	hasData := r.Err == nil && r.Outcome <= fetch.Read
	if hasData && !c.InMemory() {
		l.takeIn(c, pos, r, j)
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

// takeIn gives loaded or held content a slot, if it should have one and can.
func (l *loads[T]) takeIn(c resident.Chunk, pos space.Coord, r *fetch.Result[T], j *job[T]) {
	k, wasHeld := l.keeper, c.Has(resident.Held)
	answer, ch := slots.Full, charge{}
	if c.Class() != soa.ClassCached && (j == nil && !l.errand.needs(pos) || l.tick.mayLoad()) {
		ch = k.chargeOf(r.Data)
		answer = k.makeRoom(c, ch)
	}
	l.jobs.end(j)
	l.tick.handled++
	if answer == slots.Fits {
		k.place(c, pos, r.Data, ch)
	} else if k.turnAway(c, answer); !wasHeld {
		l.chunks.Hold(c, r.Data)
	}
	if !wasHeld {
		l.succeed(pos, r.Outcome)
		l.errand.loaded(pos, r)
	}
	if answer == slots.Fits {
		k.news.arrived(c, pos)
	} else {
		k.release(pos)
	}
}

func (l *loads[T]) succeed(pos space.Coord, outcome fetch.Outcome) {
	l.retries.Forget(pos)
	if outcome == fetch.Read {
		l.read++
		return
	}
	l.generated++
	if (l.config.SaveGenerated || l.errand.pregenerates(pos)) && l.config.allowsEdit(pos) == nil {
		l.keeper.edits.MarkGenerated(pos)
	}
}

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
