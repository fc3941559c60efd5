package resident

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Table is [Chunks] with content of type T.
type Table[T any] struct {
	Chunks
	strips strips[T]
}

// NewTable returns an empty table.
func NewTable[T any](shape *space.Shape) *Table[T] { return &Table[T]{Chunks: Chunks{shape: shape}} }

// Content returns the content of a chunk that is in memory. The pointer is valid for so long.
func (t *Table[T]) Content(c Chunk) *T {
	slab, row := t.strips.locate(c.page.strips[c.bit>>6&7])
	return &slab.Payload()[row][c.bit&63]
}

// Slot returns the slot of a resident chunk.
func (t *Table[T]) Slot(c Chunk) int32 {
	slab, row := t.strips.locate(c.page.strips[c.bit>>6&7])
	return slab.Slot()[row][c.bit&63]
}

func (t *Table[T]) store(c Chunk, slot int32, data T) {
	id := &c.page.strips[c.bit>>6&7]
	if *id == 0 {
		*id = t.strips.add()
	}
	slab, row := t.strips.locate(*id)
	slab.Slot()[row][c.bit&63], slab.Payload()[row][c.bit&63] = slot, data
}

// Place makes a chunk resident, from any other state.
func (t *Table[T]) Place(c Chunk, slot int32, data T) {
	t.store(c, slot, data)
	if c.page.rare != nil {
		t.SetState(c, Untouched)
		t.SetFlag(c, Held, false)
	}
	class := c.Class()
	t.counts[Untouched][class]--
	t.counts[Resident][class]++
	if c.page.resident.Set(c.bit); class >= soa.ClassTrailing {
		t.ages.youngest(c.page, class).mask.Set(c.bit)
	}
}

// Evict makes a resident chunk that is not activated Untouched. With hold it keeps its content.
func (t *Table[T]) Evict(c Chunk, hold bool) {
	class := c.Class()
	t.counts[Resident][class]--
	t.counts[Untouched][class]++
	if c.page.resident.Clear(c.bit); class >= soa.ClassTrailing {
		t.ages.remove(c)
	}
	if hold {
		t.SetFlag(c, Held, true)
	} else {
		t.erase(c)
	}
}

// Hold gives content to a chunk that is not resident.
func (t *Table[T]) Hold(c Chunk, data T) {
	t.store(c, 0, data)
	t.SetFlag(c, Held, true)
}

// Release drops the content of a held chunk.
func (t *Table[T]) Release(c Chunk) {
	t.SetFlag(c, Held, false)
	t.erase(c)
}

func (t *Table[T]) erase(c Chunk) {
	p, word := c.page, c.bit>>6&7
	if p.resident[word] != 0 || p.rare != nil && p.rare.flag[Held][word] != 0 {
		var zero T
		*t.Content(c) = zero
		return
	}
	t.strips.remove(p.strips[word])
	if p.strips[word] = 0; p.unused() {
		t.list(p)
	}
}
