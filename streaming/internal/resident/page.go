// Package resident records where each chunk stands: its class, its state, and
// its content. It is the only writer of those, and it decides nothing.
//
// Classes and states are bit masks over pages of 512 chunks, so a chunk that only
// waits costs a few bits. Content lies in strips: rows of a generated table, each
// with the 64 chunks of one word of a mask side by side.
package resident

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// State is where a chunk is on its way into memory. Each chunk is in exactly one.
type State uint8

// The first four states are the open ones: the chunk loads when its turn comes.
const (
	// Untouched means that nothing has been done for the chunk.
	Untouched State = iota
	// Reopened is Untouched, except that its loaders may have passed it over while it was not.
	Reopened
	// Unstored means that the store lacks it, and it waits for its turn to be generated.
	Unstored
	// Due means that its load failed, and it may be tried again.
	Due
	// Resting means that its load failed, and it is not yet due.
	Resting
	// Blocked means that no slot can be had for it.
	Blocked
	// Loading means that a worker has it.
	Loading
	// Resident means that it has content and a slot.
	Resident

	states
)

// Flag is a fact about a chunk that is independent of its state.
type Flag uint8

const (
	// Held means that it has content and no slot.
	Held Flag = iota
	// Unreported means that it has changed, and the game has yet to hear of that.
	Unreported
	// Stale means that it is resident, and the store has newer content.
	Stale

	flags
)

// Classes is the number of classes that a chunk here can have.
const Classes = soa.ClassCached + 1

// Page is the record of 512 chunks.
type Page struct {
	key      space.Key
	origin   space.Coord
	rare     *rare
	strips   [len(space.Mask{})]stripID
	runs     container.List[*run] // oldest first
	listed   bool                 // in Chunks.changed
	resident space.Mask
	// class[i] holds bit i of each chunk's class, inverted so that a new page is all cached.
	class             [3]space.Mask
	active, activated space.Mask
}

// rare holds the masks that most pages never need.
type rare struct {
	state [Resident - 1]space.Mask // from Reopened to Loading
	flag  [flags]space.Mask
	count int // of set bits
}

// Key returns the page's position.
func (p *Page) Key() space.Key { return p.key }

// Resident returns the page's resident chunks. The caller must not change the mask.
func (p *Page) Resident() *space.Mask { return &p.resident }

// classWord returns the chunks of one word of the masks that have a class.
func classWord(planes *[3]space.Mask, word int, class soa.Class) uint64 {
	same := func(i int) uint64 { return planes[i][word&7] ^ -uint64(class>>i&1) }
	return same(0) & same(1) & same(2)
}

func classAt(planes *[3]space.Mask, bit int) soa.Class {
	word, shift := bit>>6&7, bit&63
	return soa.ClassCached ^ soa.Class(planes[0][word]>>shift&1|planes[1][word]>>shift&1<<1|planes[2][word]>>shift&1<<2)
}

// KeepClass removes from m the chunks of any other class.
func (p *Page) KeepClass(m *space.Mask, class soa.Class) {
	for word := range m {
		m[word] &= classWord(&p.class, word, class)
	}
}

// KeepVisible removes from m the chunks that are neither Near nor Visible.
func (p *Page) KeepVisible(m *space.Mask) {
	// Those are classes 0 and 1, the ones in which bits 1 and 2 are clear.
	m.And(m, &p.class[1])
	m.And(m, &p.class[2])
}

// KeepWanted removes from m the chunks that are trailing or cached.
func (p *Page) KeepWanted(m *space.Mask) {
	// Those are classes 6 and 7, the ones in which bits 1 and 2 are set.
	wanted := p.class[1]
	wanted.Or(&p.class[2])
	m.And(m, &wanted)
}

// KeepState removes from m the chunks in any other state.
func (p *Page) KeepState(m *space.Mask, s State) {
	switch {
	case s == Resident:
		m.And(m, &p.resident)
	case s == Untouched:
		p.KeepFresh(m)
		if p.rare != nil {
			m.AndNot(m, &p.rare.state[Reopened-1])
		}
	case p.rare == nil:
		*m = space.Mask{}
	default:
		m.And(m, &p.rare.state[s-1])
	}
}

// KeepFresh removes from m the chunks that are neither Untouched nor Reopened.
func (p *Page) KeepFresh(m *space.Mask) {
	if m.AndNot(m, &p.resident); p.rare != nil {
		for s := Reopened + 1; s < Resident; s++ {
			m.AndNot(m, &p.rare.state[s-1])
		}
	}
}

// KeepKnown removes from m the chunks that are not wanted, active, loading or in memory.
func (p *Page) KeepKnown(m *space.Mask) {
	known := p.resident
	for i := range p.class {
		known.Or(&p.class[i])
	}
	if p.rare != nil {
		known.Or(&p.rare.state[Loading-1])
		known.Or(&p.rare.flag[Held])
	}
	m.And(m, &known)
}

// Plain reports whether every chunk of the page is Untouched or Resident, and has no flag.
func (p *Page) Plain() bool { return p.rare == nil }

// Activated returns the chunks that the game was last told are activated. The caller must not change the mask.
func (p *Page) Activated() *space.Mask { return &p.activated }

// Chunk returns one chunk of the page.
func (p *Page) Chunk(bit int) Chunk { return Chunk{p, bit} }

func (p *Page) unused() bool {
	return p.rare == nil && p.resident.Empty() && p.class[0].Empty() && p.class[1].Empty() && p.class[2].Empty()
}

// Chunk names a chunk by its page. It is valid until that page is tidied away,
// which only [Chunks.Settled] does. The zero Chunk is none.
type Chunk struct {
	page *Page
	bit  int
}

// Known reports whether the chunk has a page. If not, only Known, State and Has may be called.
func (c Chunk) Known() bool { return c.page != nil }

// Page returns the chunk's page.
func (c Chunk) Page() *Page { return c.page }

// Alone returns the chunk as a set of its page's chunks.
func (c Chunk) Alone() (p *Page, m space.Mask) {
	m.Set(c.bit)
	return c.page, m
}

// Class returns how much the chunk is wanted. One that is not wanted at all counts as cached.
func (c Chunk) Class() soa.Class { return classAt(&c.page.class, c.bit) }

// Active reports whether the tracker holds the chunk.
func (c Chunk) Active() bool { return c.page.active.Has(c.bit) }

// Activated reports whether the game was last told that the chunk is activated.
func (c Chunk) Activated() bool { return c.page.activated.Has(c.bit) }

// State returns the chunk's state.
func (c Chunk) State() State {
	switch p := c.page; {
	case p == nil:
	case p.resident.Has(c.bit):
		return Resident
	case p.rare != nil:
		return p.rare.stateAt(c.bit)
	}
	return Untouched
}

func (r *rare) stateAt(bit int) State {
	for i := range r.state {
		if r.state[i].Has(bit) {
			return State(i + 1)
		}
	}
	return Untouched
}

// Has reports whether the chunk has a flag.
func (c Chunk) Has(f Flag) bool {
	return c.page != nil && c.page.rare != nil && c.page.rare.flag[f].Has(c.bit)
}

// InMemory reports whether the chunk has content.
func (c Chunk) InMemory() bool { return c.page != nil && (c.page.resident.Has(c.bit) || c.Has(Held)) }
