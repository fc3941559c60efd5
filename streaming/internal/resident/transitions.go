package resident

import (
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// This file has every change of a chunk's state. The diagram in docs/architecture.md
// shows the same steps, and a test holds the two together.

// steps lists, for each state, those that may follow it.
var steps = [states][]State{
	Untouched: {Reopened, Blocked, Loading, Resident},
	Reopened:  {Untouched, Blocked, Loading, Resident},
	Unstored:  {Untouched, Reopened, Blocked, Loading},
	Due:       {Untouched, Reopened, Blocked, Loading},
	Resting:   {Untouched, Reopened, Due, Loading},
	Blocked:   {Untouched, Reopened},
	Loading:   {Untouched, Reopened, Unstored, Resting, Resident},
	Resident:  {Untouched},
}

var allowed = func() (sets [states]uint8) {
	for from, next := range steps {
		for _, to := range next {
			sets[from] |= 1 << to
		}
	}
	return sets
}()

// StartLoading says that chunks have been given to a job. Resident ones stay so meanwhile.
func (p *Page) StartLoading(m *space.Mask) {
	var waiting space.Mask
	waiting.AndNot(m, p.Resident())
	p.chunks.recount(p, &waiting, Loading)
	p.chunks.columns.FillState(&p.ChunksPage, &waiting, Loading)
}

// Reopen makes a chunk that is not resident wait for its turn again, if anything wants it.
func (c Chunk) Reopen() { c.wait(Reopened) }

// AwaitSource is Reopen for a chunk that the store was found to lack.
func (c Chunk) AwaitSource() { c.wait(Unstored) }

// Retry is Reopen for a chunk that has rested long enough.
func (c Chunk) Retry() { c.wait(Due) }

// Rest keeps a chunk whose load failed from being picked.
func (c Chunk) Rest() { c.become(Resting) }

// Block keeps a chunk that can get no slot from being picked.
func (c Chunk) Block() { c.become(Blocked) }

func (c Chunk) wait(s State) {
	t := c.page.chunks
	if c.Class() >= soa.ClassTrailing {
		c.become(Untouched)
		t.Forgotten(c)
	} else {
		c.become(s)
		t.Waiting(c)
	}
}

func (c Chunk) become(to State) {
	if from, t := c.State(), c.page.chunks; from != to {
		t.move(from, to, c.Class(), 1)
		t.columns.SetStateAt(&c.page.ChunksPage, c.bit, to)
		t.listIfEmpty(c.page)
	}
}

// Place makes chunks resident. They have one content each, in the order of their bits, and one slot each or none.
func (t *Table[T]) Place(p *Page, m *space.Mask, slots []int32, data []T) {
	if len(slots) > 0 {
		t.columns.ScatterSlot(&p.ChunksPage, m, slots)
	}
	t.content.ScatterPayload(&p.ChunksPage, m, data)
	t.recount(p, m, Resident)
	p.Resident().Or(m)
	t.columns.FillState(&p.ChunksPage, m, Untouched)
	if p.Held().Meets(m) {
		t.setFlags(p, m, Held, false)
	}
}

// Evict makes resident chunks that are not activated Untouched, and appends their slots
// in the order of their bits. Those in hold, a part of m, keep their content and version.
func (t *Table[T]) Evict(p *Page, m, hold *space.Mask, slots []int32) []int32 {
	slots = slices.DeleteFunc(t.columns.GatherSlot(slots, &p.ChunksPage, m), func(slot int32) bool { return slot == NoSlot })
	t.columns.FillSlot(&p.ChunksPage, m, NoSlot)
	t.recount(p, m, Untouched)
	t.ages.remove(p, m)
	var gone space.Mask
	gone.AndNot(m, hold)
	p.Resident().AndNot(p.Resident(), m)
	if !hold.Empty() {
		t.setFlags(p, hold, Held, true)
	}
	t.forget(p, &gone)
	return slots
}

// recount moves chunks from the counts of their states to another's, and starts the
// age of those that become resident.
func (t *Chunks) recount(p *Page, m *space.Mask, to State) {
	var alike space.Mask
	for left := *m; !left.Empty(); {
		from, class := p.takeAlike(&left, &alike)
		t.move(from, to, class, alike.Count())
		if to == Resident {
			t.ages.add(p, &alike, class)
		}
	}
}

// move counts a step. One that the diagram lacks is kept for Check to report.
func (t *Chunks) move(from, to State, class soa.Class, n int) {
	t.counts[from][class] -= n
	t.counts[to][class] += n
	if allowed[from]>>to&1 == 0 && t.misstep == nil {
		t.misstep = fmt.Errorf("a chunk went from %v to %v", from, to)
	}
}
