package engine

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

func (r *residency[T]) activate(p *resident.Page, m *space.Mask) {
	p.ToggleActivated(m)
	r.notifier.tell(soa.ChunkActivated, p, m)
}

func (r *residency[T]) deactivate(p *resident.Page, m *space.Mask) {
	if r.config.Deactivate == nil && r.edits.Len() == 0 {
		p.ToggleActivated(m)
		r.notifier.tell(soa.ChunkDeactivated, p, m)
		return
	}
	for bit := range m.All() {
		r.deactivateOne(p.Chunk(bit))
	}
}

func (r *residency[T]) deactivateOne(c resident.Chunk) {
	if r.config.Deactivate != nil {
		r.runDeactivate(c)
	}
	p, m := c.Alone()
	p.ToggleActivated(&m)
	r.notifier.tell(soa.ChunkDeactivated, p, &m)
	r.hurry(c)
}

func (r *residency[T]) runDeactivate(c resident.Chunk) {
	at := c.Address()
	edited := true // if the hook panics, it may have changed anything
	r.journal.Lock()
	defer r.journal.Unlock()
	defer func() {
		if !edited {
			return
		}
		err := r.mayEdit(c)
		if err == nil || r.edits.Edited(at.Pos) {
			r.edits.Mark(at.Pos)
			r.edited(c)
			return
		}
		if r.config.Logger != nil {
			r.config.Logger.Warn("a change made in Deactivate is not saved", "chunk", at, "error", err)
		}
		r.invalidations.invalidate(at) // loading it again undoes the change
	}()
	edited = r.config.Deactivate(at.Pos, r.content(c))
}

// mayEdit returns why a chunk that is in memory may not be edited, or nil.
func (r *residency[T]) mayEdit(c resident.Chunk) error {
	if err := r.config.allowsEdit(c.Pos()); err != nil {
		return err
	}
	if c.Has(resident.Stale) {
		return ErrStale
	}
	return nil
}

// edited does the rest of an edit, once the chunk has been marked as unsaved.
func (r *residency[T]) edited(c resident.Chunk) {
	if c.Has(resident.Stale) { // the callback invalidated the chunk, and the edit is newer still
		c.SetFlag(resident.Stale, false)
		r.forgetFailure(c.Address())
	}
	if c.Has(resident.Requested) {
		r.jobs.stop(c)
		r.requests.retry(c)
	}
	r.journal.Edited(c.Pos(), *r.content(c))
	r.notifier.changed(c)
	if c.Has(resident.Held) {
		r.hurry(c)
		r.jobs.unblock(c)
	}
}

// updateActivated activates a page's resident chunks that the tracker holds, and deactivates
// the others. It changes no more than most, and returns how many it changed.
func (r *residency[T]) updateActivated(p *resident.Page, most int) (n int, finished bool) {
	for {
		var wrong, off space.Mask
		p.Misreported(&wrong)
		if wrong.Empty() {
			return n, true
		}
		if n == most || n > 0 && !r.tick.Left() {
			return n, false
		}
		wrong.KeepFirst(min(most-n, r.stride()))
		n += wrong.Count()
		off.And(&wrong, p.Activated())
		wrong.AndNot(&wrong, &off)
		r.activate(p, &wrong)
		r.deactivate(p, &off)
	}
}

// deactivateAll runs the Deactivate hook for Close. It returns the first panic as an
// error and goes on, so that one bad chunk costs no other its edit.
func (r *residency[T]) deactivateAll() (first error) {
	if r.config.Deactivate == nil {
		return nil
	}
	try := func(c resident.Chunk) (err error) {
		defer guard.Catch(&err)
		r.runDeactivate(c)
		return nil
	}
	r.eachPage(func(p *resident.Page) {
		for bit := range p.Activated().All() {
			c := p.Chunk(bit)
			if err := try(c); err != nil && first == nil {
				first = fmt.Errorf("deactivate chunk %v: %w", c.Address(), err)
			}
			_, m := c.Alone()
			p.ToggleActivated(&m)
		}
	})
	return first
}
