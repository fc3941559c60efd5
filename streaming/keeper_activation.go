package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

func (k *keeper[T]) activate(p *resident.Page, m *space.Mask) {
	k.chunks.Toggle(p, m)
	k.news.addAll(ChunkActivated, p, m)
}

func (k *keeper[T]) deactivate(p *resident.Page, m *space.Mask) {
	if k.config.Deactivate == nil && k.edits.Len() == 0 {
		k.chunks.Toggle(p, m)
		k.news.addAll(ChunkDeactivated, p, m)
		return
	}
	for bit := range m.All() {
		k.deactivateOne(p.Chunk(bit))
	}
}

func (k *keeper[T]) deactivateOne(c resident.Chunk) {
	pos := k.chunks.Pos(c)
	if k.config.Deactivate != nil {
		k.runDeactivate(c, pos)
	}
	k.chunks.SetActivated(c, false)
	k.news.add(Change{Kind: ChunkDeactivated, Pos: Coord(pos)})
	k.edits.Hurry(pos)
}

func (k *keeper[T]) runDeactivate(c resident.Chunk, pos space.Coord) {
	edited := true // if the hook panics, it may have changed anything
	defer func() {
		if !edited {
			return
		}
		if err := k.mayEdit(c, pos); err != nil && !k.edits.Edited(pos) {
			k.config.warn("a change made in Deactivate is not saved", "chunk", Coord(pos), "error", err)
			k.errand.undo(c)
			return
		}
		k.markEdited(c, pos)
	}()
	edited = k.config.Deactivate(Coord(pos), k.chunks.Content(c))
}

// updateActivated activates a page's resident chunks that the tracker holds, and deactivates
// the others. It changes no more than most, and returns how many it changed.
func (k *keeper[T]) updateActivated(p *resident.Page, most int) (n int, finished bool) {
	for {
		var wrong, off space.Mask
		if p.Misreported(&wrong); wrong.Empty() {
			return n, true
		}
		if n == most || n > 0 && !k.tick.meter.Left() {
			return n, false
		}
		wrong.KeepFirst(min(most-n, k.stride()))
		n += wrong.Count()
		off.And(&wrong, p.Activated())
		wrong.AndNot(&wrong, &off)
		k.activate(p, &wrong)
		k.deactivate(p, &off)
	}
}

// deactivateAll runs the Deactivate hook for Close. It returns the first panic as an
// error and goes on, so that one bad chunk costs no other its edit.
func (k *keeper[T]) deactivateAll() (first error) {
	if k.config.Deactivate == nil {
		return nil
	}
	try := func(c resident.Chunk) (err error) {
		defer k.chunks.SetActivated(c, false)
		defer guard.Catch(&err)
		k.deactivateOne(c)
		return nil
	}
	k.eachPage(func(p *resident.Page) {
		for bit := range p.Activated().All() {
			if err := try(p.Chunk(bit)); err != nil && first == nil {
				first = fmt.Errorf("deactivate chunk %v: %w", k.chunks.Pos(p.Chunk(bit)), err)
			}
		}
	})
	return first
}
