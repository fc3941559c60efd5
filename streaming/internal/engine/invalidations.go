package engine

import (
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// invalidations deals with chunks whose stored content has changed behind the engine's back.
type invalidations[T any] struct {
	*core[T]
	notifier *notifier[T]
	jobs     *jobs[T]
	requests *requests[T]

	// onceSaved is the chunks that were invalidated while they had an unsaved edit.
	onceSaved map[space.Coord]bool
}

// invalidate takes effect at once, and runs none of the user's code. So any callback may call it.
func (v *invalidations[T]) invalidate(at space.Address) {
	if at.Level == 0 {
		if v.edits.Edited(at.Pos) { // the store may have taken that edit before the newer content
			v.onceSaved[at.Pos] = true
			return
		}
		v.edits.Discard(at.Pos) // it was only generated, and must not be saved over the newer content
		v.journal.Outdated(at.Pos)
	}
	c := v.at(at)
	if !c.Known() {
		return
	}
	v.jobs.invalidated++
	v.overtake(c)
	if req := v.requests.find(c); req != nil {
		req.seen = 0
	}
	if !c.InMemory() {
		v.notifier.changed(c)
	}
	v.loadAgain(c)
}

// overtake starts a chunk's load again. One that has been started again already is
// let finish, or a chunk that keeps changing would never arrive.
func (v *invalidations[T]) overtake(c resident.Chunk) {
	switch job, i := v.jobs.pool.Find(c.Address()); {
	case job == nil:
	case c.Has(resident.Overtaken):
		job.Loads[i].Outdated = true
	default:
		c.SetFlag(resident.Overtaken, true)
		v.jobs.stop(c)
	}
}

// loadAgain ends every wait of a chunk whose content, or failure, is out of date.
func (v *invalidations[T]) loadAgain(c resident.Chunk) {
	v.forgetFailure(c.Address())
	v.requests.retry(c)
	if c.InMemory() {
		v.requests.renew(c)
	}
	if state := c.State(); state > resident.Reopened && state < resident.Loading {
		v.jobs.reopen(c)
	}
}

// saved is called once the store has a chunk's last edit.
func (v *invalidations[T]) saved(pos space.Coord) {
	if v.onceSaved[pos] {
		delete(v.onceSaved, pos)
		v.invalidate(space.Address{Pos: pos})
	}
}
