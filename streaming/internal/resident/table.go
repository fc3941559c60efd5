package resident

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Table is [Chunks] with content of type T.
type Table[T any] struct {
	Chunks
	content soa.ChunksPayloads[T]
}

// NewTable returns an empty table.
func NewTable[T any](shape *space.Shape) *Table[T] {
	return &Table[T]{Chunks: Chunks{shape: shape, ages: ages{first: Classes}}}
}

// Content returns the content of a chunk that is in memory. The pointer is valid for so long.
func (t *Table[T]) Content(c Chunk) *T { return t.content.PayloadAt(&c.page.ChunksPage, c.bit) }

// Place makes a chunk resident, from any other state.
func (t *Table[T]) Place(c Chunk, slot int32, data T) {
	p, class := c.page, c.Class()
	t.columns.SetSlotAt(&p.ChunksPage, c.bit, slot)
	t.content.SetPayloadAt(&p.ChunksPage, c.bit, data)
	if !p.Plain() {
		t.SetState(c, Untouched)
		t.SetFlag(c, Held, false)
	}
	t.counts[Untouched][class]--
	t.counts[Resident][class]++
	p.Resident().Set(c.bit)
	if class >= t.ages.first {
		t.ages.youngest(p, class).mask.Set(c.bit)
	}
}

// PlaceAll makes chunks resident, from any other states. They have one slot and one
// content each, in the order of their bits.
func (t *Table[T]) PlaceAll(p *Page, m *space.Mask, slots []int32, data []T) {
	t.columns.ScatterSlot(&p.ChunksPage, m, slots)
	t.content.ScatterPayload(&p.ChunksPage, m, data)
	t.recount(p, m, Resident)
	p.Resident().Or(m)
	if !p.Plain() {
		t.columns.FillState(&p.ChunksPage, m, Untouched)
		t.SetFlags(p, m, Held, false)
	}
}

// Evict makes resident chunks that are not activated Untouched, and appends their slots
// in the order of their bits. Those in hold, a part of m, keep their content and version.
func (t *Table[T]) Evict(p *Page, m, hold *space.Mask, slots []int32) []int32 {
	slots = t.columns.GatherSlot(slots, &p.ChunksPage, m)
	t.columns.FillSlot(&p.ChunksPage, m, 0)
	t.recount(p, m, Untouched)
	t.ages.remove(p, m)
	var gone space.Mask
	gone.AndNot(m, hold)
	p.Resident().AndNot(p.Resident(), m)
	if !hold.Empty() {
		t.SetFlags(p, hold, Held, true)
	}
	t.forget(p, &gone)
	return slots
}

// Hold gives content to a chunk that is not resident.
func (t *Table[T]) Hold(c Chunk, data T) {
	t.content.SetPayloadAt(&c.page.ChunksPage, c.bit, data)
	t.SetFlag(c, Held, true)
}

// Release drops the content of a held chunk.
func (t *Table[T]) Release(c Chunk) {
	t.SetFlag(c, Held, false)
	p, m := c.Alone()
	t.forget(p, &m)
}

// forget drops what chunks have only while they are in memory.
func (t *Table[T]) forget(p *Page, m *space.Mask) {
	t.content.ClearPayload(&p.ChunksPage, m)
	t.columns.FillVersion(&p.ChunksPage, m, 0)
	t.listIfEmpty(p)
}
