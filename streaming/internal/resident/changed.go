package resident

import "github.com/chunkstream/chunkstream/streaming/internal/space"

// Classes change at once, when loaders move. What follows from that, such as
// telling the game or cancelling a load, is left to the ticks, which may spread it
// out. They work through a queue of changed pages.

func (t *Chunks) list(p *Page) {
	if !p.listed {
		p.listed = true
		t.changed.Push(p)
	}
}

// listIfEmpty sees to it that a page that holds nothing is freed.
func (t *Chunks) listIfEmpty(p *Page) {
	if !p.listed && p.Empty() {
		t.list(p)
	}
}

// Changed returns the page that has waited longest since it changed, or nil. It
// stays first until Settled.
func (t *Chunks) Changed() *Page {
	if t.changed.Len() == 0 {
		return nil
	}
	return *t.changed.Front()
}

// Settled ends the wait of the first changed page, and frees it if nothing uses it.
func (t *Chunks) Settled() {
	p := t.changed.Pop()
	p.listed = false
	if p.Empty() {
		t.last, p.chunks = nil, nil
		t.pages.Release(p.key)
	}
}

// Misreported sets m to the resident chunks that are activated and no longer
// active, or the reverse.
func (p *Page) Misreported(m *space.Mask) {
	for i := range m {
		m[i] = (p.Active()[i] ^ p.Activated()[i]) & p.Resident()[i]
	}
}

// ToggleActivated flips what the game was told of some resident chunks: activated, or not.
func (p *Page) ToggleActivated(m *space.Mask) {
	for i := range m {
		p.Activated()[i] ^= m[i]
	}
}

// Abandoned sets m to the chunks that are neither wanted nor resident, and still wait for a load or a report.
func (p *Page) Abandoned(m *space.Mask) {
	settled, wanted := space.FullMask, space.FullMask
	p.KeepStateUpTo(&settled, Untouched)
	settled.AndNot(&settled, p.Unreported())
	p.KeepWanted(&wanted)
	settled.Or(&wanted)
	settled.Or(p.Resident())
	m.AndNot(&space.FullMask, &settled)
}
