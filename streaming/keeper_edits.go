package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// mayEdit returns why a chunk that is in memory may not be edited, or nil.
func (k *keeper[T]) mayEdit(c resident.Chunk, pos space.Coord) error {
	if err := k.config.allowsEdit(pos); err != nil {
		return err
	}
	if c.Has(resident.Stale) {
		return ErrStale
	}
	return nil
}

func (k *keeper[T]) markEdited(c resident.Chunk, pos space.Coord) {
	k.edits.Mark(pos)
	k.edited(c, pos)
}

// edited does the rest of an edit, once the chunk has been marked as unsaved.
func (k *keeper[T]) edited(c resident.Chunk, pos space.Coord) {
	// The callback may have invalidated the chunk. The edit is newer still.
	k.chunks.SetFlag(c, resident.Stale, false)
	if k.news.markEdited(c); c.Has(resident.Held) {
		k.edits.Hurry(pos)
		k.unblock(c)
	}
}

// reportEdits hands the chunks edited before this tick to the sink, and lists them as changes.
func (k *keeper[T]) reportEdits() {
	edited := &k.news.edited
	for n := edited.Len(); n > 0; n-- { // the sink may edit too, for the next tick
		pos := *edited.Front()
		c := k.chunks.At(pos)
		if c.State() != resident.Resident || !c.Has(resident.Unreported) {
			edited.Pop()
			continue
		}
		k.slots.Resize(c, k.chunks.Slot(c), k.sizeOf(*k.chunks.Content(c)))
		edited.Pop()
		k.news.report(c, pos)
		if k.news.putOne(c); !k.tick.meter.Left() {
			return
		}
	}
}

// saveQueueFull reports whether loads must wait for the store. Edited chunks that
// are resident take no extra memory, so they count only while the store is down.
func (k *keeper[T]) saveQueueFull() bool {
	e, limit := k.edits, k.config.MaxUnsaved
	return k.config.Store != nil && e.Len() >= limit && (e.Down() || max(e.Backlog(), k.chunks.Flagged(resident.Held)) >= limit)
}
