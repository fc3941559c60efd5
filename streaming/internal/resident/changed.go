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
	if p.listed = false; p.unused() {
		t.last = nil
		t.pages.Release(p.key)
	}
}

// Misreported sets m to the resident chunks that are activated and no longer
// active, or the reverse.
func (p *Page) Misreported(m *space.Mask) {
	for i := range m {
		m[i] = (p.active[i] ^ p.activated[i]) & p.resident[i]
	}
}

// Toggle flips what the game was told of some resident chunks: activated, or not.
func (t *Chunks) Toggle(p *Page, m *space.Mask) {
	for i := range m {
		p.activated[i] ^= m[i]
	}
}

// KeepActive removes from m the chunks that the tracker does not hold.
func (p *Page) KeepActive(m *space.Mask) { m.And(m, &p.active) }

// Unsettled sets m to the chunks that need a look after a change of class: every one that
// is loading, and the unwanted ones that still wait for a load or are Unreported.
func (p *Page) Unsettled(m *space.Mask) {
	if *m = (space.Mask{}); p.rare == nil {
		return
	}
	wanted := space.FullMask
	p.KeepWanted(&wanted)
	for i := range p.rare.state {
		m.Or(&p.rare.state[i])
	}
	m.Or(&p.rare.flag[Unreported])
	m.AndNot(m, &wanted)
	m.Or(&p.rare.state[Loading-1])
}
