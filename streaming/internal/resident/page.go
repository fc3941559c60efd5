// Package resident records where each chunk stands: its class, its state, and
// its content. It is the only writer of those, and it decides nothing.
//
// The columns are those of the paged table "chunks" in schema/engine.yaml, so a
// chunk that only waits costs a few bits. This package adds the counts, the ages,
// and the queue of changed pages.
package resident

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// State is where a chunk is on its way into memory. Each chunk is in exactly one.
type State = soa.State

// The schema describes the states.
const (
	Untouched = soa.StateUntouched
	Reopened  = soa.StateReopened
	Unstored  = soa.StateUnstored
	Due       = soa.StateDue
	Resting   = soa.StateResting
	Blocked   = soa.StateBlocked
	Loading   = soa.StateLoading
	Resident  = soa.StateResident

	states = Resident + 1
)

// Flag is a fact about a chunk that is independent of its state.
type Flag = soa.ChunksFlag

// The schema describes the flags.
const (
	Held       = soa.ChunksHeld
	Unreported = soa.ChunksUnreported
	Stale      = soa.ChunksStale
	Overtaken  = soa.ChunksOvertaken
	Requested  = soa.ChunksRequested
)

// Classes is the number of classes that a chunk here can have.
const Classes = soa.ClassCached + 1

// Page is the record of 512 chunks. Only this package may change its masks.
type Page struct {
	chunks *Chunks
	key    space.Key
	listed bool                 // in Chunks.changed
	runs   container.List[*run] // oldest first
	soa.ChunksPage
}

// Key returns the page's position.
func (p *Page) Key() space.Key { return p.key }

// Is reports whether p, which may be nil or have been tidied away, is the page at a position.
func (p *Page) Is(key space.Key) bool { return p != nil && p.key == key && p.chunks != nil }

// Level returns the page's level of detail.
func (p *Page) Level() uint8 { return p.chunks.level }

// KeepVisible removes from m the chunks that are neither Near nor Visible.
func (p *Page) KeepVisible(m *space.Mask) { p.KeepClassUpTo(m, soa.ClassVisible) }

// KeepWanted removes from m the chunks that are trailing or cached.
func (p *Page) KeepWanted(m *space.Mask) { p.KeepClassUpTo(m, soa.ClassTrailing-1) }

// KeepActive removes from m the chunks that the tracker does not hold.
func (p *Page) KeepActive(m *space.Mask) { m.And(m, p.Active()) }

// KeepNoted removes from m the cached chunks that have no flag, and so concern nobody.
func (p *Page) KeepNoted(m *space.Mask) {
	noted := *m
	p.KeepClassUpTo(&noted, soa.ClassTrailing)
	for f := Held; f < soa.ChunksFlags && p.HasRare(); f++ {
		noted.Or(p.Flag(f))
	}
	m.And(m, &noted)
}

// KeepState removes from m the chunks in any other state.
func (p *Page) KeepState(m *space.Mask, s State) {
	if s == Resident {
		m.And(m, p.Resident())
		return
	}
	m.AndNot(m, p.Resident())
	p.ChunksPage.KeepState(m, s)
}

// KeepFresh removes from m the chunks that are neither Untouched nor Reopened.
func (p *Page) KeepFresh(m *space.Mask) {
	m.AndNot(m, p.Resident())
	p.KeepStateUpTo(m, Reopened)
}

// KeepKnown removes from m the chunks that are not wanted, active, loading or in memory.
func (p *Page) KeepKnown(m *space.Mask) {
	var unknown space.Mask
	unknown.AndNot(m, p.HasPayload())
	p.KeepClass(&unknown, soa.ClassCached)
	p.KeepStateUpTo(&unknown, Loading-1)
	m.AndNot(m, &unknown)
}

// Plain reports whether every chunk of the page is Untouched or Resident, and has no flag.
func (p *Page) Plain() bool { return !p.HasRare() }

// Chunk returns one chunk of the page.
func (p *Page) Chunk(bit int) Chunk { return Chunk{p, bit} }

// takeAlike moves the first chunk of left to alike, with all that share its state
// and its class. Chunks that change together are nearly always alike.
func (p *Page) takeAlike(left, alike *space.Mask) (State, soa.Class) {
	c := Chunk{p, left.First()}
	state, class := c.State(), c.Class()
	*alike = *left
	p.KeepState(alike, state)
	p.KeepClass(alike, class)
	left.AndNot(left, alike)
	return state, class
}
