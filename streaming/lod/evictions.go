package lod

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// evictionsPerLoad keeps evictions ahead of any rate of loading, and yet spreads a teleport's over ticks.
const evictionsPerLoad = 8

// evictions is a pyramid's policy for slots. It keeps what is within an UnloadRadius, and what
// is shown. A chunk that is neither stays until the next tick, so that a parent can still take
// its children's place, and so that Get has what the result calls hidden.
type evictions struct {
	slots.Policy
	tree    *tree
	tick    *schedule.Tick
	leaving container.FIFO[departure]
}

// departure is chunks that could go when the cut was last settled.
type departure struct {
	space.Run
	level uint8
}

// spare removes from m the chunks of a page that must stay, and returns the engine's page if any is left.
func (e *evictions) spare(p *page, m *space.Mask) *resident.Page {
	r := e.tree.record(p)
	if r == nil {
		return nil
	}
	m.Cut(m, r.Resident(), &p.shown)
	r.KeepClass(m, soa.ClassCached)
	if m.Empty() {
		return nil
	}
	return r
}

// list lines up the chunks of a page that can go.
func (e *evictions) list(p *page) {
	if m := space.FullMask; e.spare(p, &m) != nil {
		e.leaving.Push(departure{space.Run{Mask: m, Page: p.key}, p.level})
	}
}

func (e *evictions) MayEvict(c resident.Chunk) bool { return !e.tree.isShown(keyOf(c.Address())) }

func (e *evictions) Surplus(most int) (*resident.Page, space.Mask) {
	most = min(most, evictionsPerLoad*schedule.ChunksPerBudget*e.tick.Budget-e.tick.Evicted)
	for ; most > 0 && e.leaving.Len() > 0; e.leaving.Pop() {
		d := e.leaving.Front()
		if p := e.tree.levels[d.level].pages.Find(d.Page); p != nil {
			if r := e.spare(p, &d.Mask); r != nil {
				m := d.Mask
				m.KeepFirst(most)
				return r, m
			}
		}
	}
	return nil, space.Mask{}
}
