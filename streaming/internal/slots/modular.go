package slots

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// modular gives each chunk one possible slot. A chunk that cannot have it is blocked,
// and filed under that slot, so it costs nothing more until that slot or it changes.
type modular struct {
	World
	x, y, z int
	// holders[slot] is the chunk that had the slot last. It still has it if it is resident.
	holders []space.Coord
	claims  map[int32]space.Coord // the chunk that is loading for a slot
	blocked map[int32]space.Coord // one of the chunks that wait for a slot
	rings   map[space.Coord]ring
}

// ring links the chunks that wait for the same slot.
type ring struct{ prev, next space.Coord }

// Modular has x·y·z slots, and gives a chunk the one at its coordinate modulo that size.
func Modular(w World, x, y, z int) Policy {
	m := &modular{
		World: w, x: x, y: y, z: z, holders: make([]space.Coord, x*y*z),
		claims: map[int32]space.Coord{}, blocked: map[int32]space.Coord{}, rings: map[space.Coord]ring{},
	}
	w.Chunks.Reclassed = m.reclassed
	return m
}

func (m *modular) slotAt(c space.Coord) int32 {
	mod := func(v int32, n int) int { return (int(v)%n + n) % n }
	return int32(mod(c.X, m.x) + m.x*(mod(c.Y, m.y)+m.y*mod(c.Z, m.z)))
}

func (m *modular) slotOf(c resident.Chunk) int32 { return m.slotAt(c.Pos()) }

func (m *modular) holder(slot int32) (no resident.Chunk) {
	pos := m.holders[slot]
	if c := m.Chunks.At(pos); c.State() == resident.Resident && m.slotAt(pos) == slot {
		return c
	}
	return no
}

func (m *modular) claimant(slot int32) (no resident.Chunk) {
	if pos, ok := m.claims[slot]; ok {
		return m.Chunks.At(pos)
	}
	return no
}

func (*modular) Limit() soa.Class                         { return rank.Wanted }
func (*modular) Sure(soa.Class) int                       { return 0 }
func (*modular) Resize(resident.Chunk, int32, int64)      {}
func (*modular) Surplus(int) (*resident.Page, space.Mask) { return nil, space.Mask{} }
func (*modular) Vacant() int                              { return 0 }
func (*modular) TakeVacant(slots []int32, _ int) []int32  { return slots }
func (*modular) MayEvict(resident.Chunk) bool             { return true }

func (m *modular) Admit(c resident.Chunk) bool {
	slot := m.slotOf(c)
	yields := func(other resident.Chunk) bool { return !other.Known() || other.Class() > c.Class() }
	if yields(m.holder(slot)) && yields(m.claimant(slot)) {
		return true
	}
	c.Block()
	pos := c.Pos()
	first, others := m.blocked[slot]
	if !others {
		m.blocked[slot], m.rings[pos] = pos, ring{pos, pos}
		return false
	}
	last := m.rings[first].prev
	m.rings[pos] = ring{last, first}
	m.link(last, pos)
	m.link(pos, first)
	return false
}

func (m *modular) link(a, b space.Coord) {
	m.rings[a] = ring{m.rings[a].prev, b}
	m.rings[b] = ring{a, m.rings[b].next}
}

func (m *modular) Claim(c resident.Chunk) resident.Chunk {
	slot := m.slotOf(c)
	rival := m.claimant(slot)
	m.claims[slot] = c.Pos()
	return rival
}

func (m *modular) Abandon(c resident.Chunk) {
	pos := c.Pos()
	slot := m.slotAt(pos)
	if claimant, ok := m.claims[slot]; ok && claimant == pos {
		delete(m.claims, slot)
		m.unblockAll(slot)
	}
	r, blocked := m.rings[pos]
	if !blocked {
		return
	}
	m.link(r.prev, r.next)
	delete(m.rings, pos)
	m.blocked[slot] = r.next
	if r.next == pos {
		delete(m.blocked, slot)
	}
}

func (m *modular) unblockAll(slot int32) {
	pos, more := m.blocked[slot]
	delete(m.blocked, slot)
	for first := pos; more; more = pos != first {
		next := m.rings[pos].next
		delete(m.rings, pos)
		m.Chunks.At(pos).Reopen()
		pos = next
	}
}

func (m *modular) reclassed(c resident.Chunk, from soa.Class) {
	switch state := c.State(); {
	case state == resident.Blocked && c.Class() < from:
		m.Abandon(c)
		c.Reopen()
	case state >= resident.Loading && c.Class() > from:
		m.unblockAll(m.slotOf(c))
	}
}

func (m *modular) Room(c resident.Chunk, _ int64) (resident.Chunk, Answer) {
	switch holder := m.holder(m.slotOf(c)); {
	case !holder.Known():
		return holder, Fits
	case holder.Class() > c.Class():
		return holder, Evict
	}
	return resident.Chunk{}, Full
}

func (m *modular) Take(c resident.Chunk, _ int64) int32 {
	pos := c.Pos()
	slot := m.slotAt(pos)
	m.holders[slot] = pos
	if len(m.claims) > 0 && m.claims[slot] == pos {
		delete(m.claims, slot)
	}
	return slot
}

// Free lets the slot's blocked chunks try again. Most often a more urgent chunk takes
// it first, but an invalidated one leaves it empty.
func (m *modular) Free(_ *resident.Page, _ *space.Mask, slots []int32) {
	for _, slot := range slots {
		m.unblockAll(slot)
	}
}
