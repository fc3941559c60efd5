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

// NewTable returns an empty table for one level.
func NewTable[T any](shape *space.Shape, level uint8) *Table[T] {
	return &Table[T]{Chunks: Chunks{shape: shape, level: level, ages: ages{first: Classes}}}
}

// Content returns the content of a chunk that is in memory. The pointer is valid for so long.
func (t *Table[T]) Content(c Chunk) *T { return t.content.PayloadAt(&c.page.ChunksPage, c.bit) }

// Hold gives content to a chunk that is not resident.
func (t *Table[T]) Hold(c Chunk, data T) {
	t.content.SetPayloadAt(&c.page.ChunksPage, c.bit, data)
	c.SetFlag(Held, true)
}

// Release drops the content of a held chunk.
func (t *Table[T]) Release(c Chunk) {
	c.SetFlag(Held, false)
	c.SetFlag(Stale, false)
	p, m := c.Alone()
	t.forget(p, &m)
}

// forget drops what chunks have only while they are in memory.
func (t *Table[T]) forget(p *Page, m *space.Mask) {
	t.content.ClearPayload(&p.ChunksPage, m)
	t.columns.FillVersion(&p.ChunksPage, m, 0)
	t.listIfEmpty(p)
}
