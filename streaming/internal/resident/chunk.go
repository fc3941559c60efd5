package resident

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Chunk names a chunk by its page. It is valid until that page is tidied away,
// which only [Chunks.Settled] does. The zero Chunk is none.
type Chunk struct {
	page *Page
	bit  int
}

// Known reports whether the chunk has a page. If not, only Known, State, Has, InMemory and Version may be called.
func (c Chunk) Known() bool { return c.page != nil }

// Page returns the chunk's page.
func (c Chunk) Page() *Page { return c.page }

// Bit returns the chunk's place in its page.
func (c Chunk) Bit() int { return c.bit }

// Pos returns the chunk's coordinate.
func (c Chunk) Pos() space.Coord { return c.page.chunks.shape.Coord(c.page.key, c.bit) }

// Address returns the chunk's level and coordinate.
func (c Chunk) Address() space.Address { return space.Address{Level: c.page.Level(), Pos: c.Pos()} }

// Alone returns the chunk as a set of its page's chunks.
func (c Chunk) Alone() (p *Page, m space.Mask) {
	m.Set(c.bit)
	return c.page, m
}

// Class returns how much the chunk is wanted. One that is not wanted at all counts as cached.
func (c Chunk) Class() soa.Class { return c.page.ClassAt(c.bit) }

// Active reports whether the tracker holds the chunk.
func (c Chunk) Active() bool { return c.page.Active().Has(c.bit) }

// State returns the chunk's state.
func (c Chunk) State() State {
	switch {
	case c.page == nil:
		return Untouched
	case c.page.Resident().Has(c.bit):
		return Resident
	}
	return c.page.StateAt(c.bit)
}

// Has reports whether the chunk has a flag.
func (c Chunk) Has(f Flag) bool { return c.page != nil && c.page.Flag(f).Has(c.bit) }

// SetFlag sets or clears a flag other than Held, which belongs to the [Table].
func (c Chunk) SetFlag(f Flag, on bool) {
	if c.Has(f) != on {
		p, m := c.Alone()
		p.chunks.setFlags(p, &m, f, on)
	}
}

// InMemory reports whether the chunk has content.
func (c Chunk) InMemory() bool { return c.page != nil && c.page.HasPayload().Has(c.bit) }

// NoSlot is the slot of a chunk that was placed with none.
const NoSlot = -1

// Slot returns the slot of a resident chunk.
func (c Chunk) Slot() int32 { return c.page.chunks.columns.SlotAt(&c.page.ChunksPage, c.bit) }

// SetSlot gives a slot to a resident chunk that has none.
func (c Chunk) SetSlot(slot int32) { c.page.chunks.columns.SetSlotAt(&c.page.ChunksPage, c.bit, slot) }

// Version returns the version of the chunk's content, or 0 if it has none. A version gets its
// number when it is first asked for, so a program that never asks stores none.
func (c Chunk) Version() uint64 {
	if !c.InMemory() {
		return 0
	}
	t, p := c.page.chunks, &c.page.ChunksPage
	if t.columns.VersionAt(p, c.bit) == 0 {
		t.versions++
		t.columns.SetVersionAt(p, c.bit, t.versions)
	}
	return t.columns.VersionAt(p, c.bit)
}

// NewVersion says that the chunk's content has changed.
func (c Chunk) NewVersion() { c.page.chunks.columns.SetVersionAt(&c.page.ChunksPage, c.bit, 0) }
