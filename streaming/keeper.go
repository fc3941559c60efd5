package streaming

import (
	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/streaming/internal/lanes"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// keeper moves chunks into and out of their slots, and keeps the slots, the table
// and the news in step. It calls the user's code only between whole steps, so a
// panic there leaves every chunk in a proper state.
type keeper[T any] struct {
	config *Config[T]
	tick   *tick
	chunks *resident.Table[T]
	lanes  *lanes.Lanes
	edits  *persist.Edits[space.Coord]
	news   *news[T]
	errand errandHooks

	slots     slots.Policy
	evictions uint64

	// Scratch space for a policy's arguments, which would otherwise be allocated on each call.
	freed   []int32
	leaving space.Mask
}

// errandHooks is what the keeper needs to know of errands.
type errandHooks interface {
	// idle reports whether there is no errand.
	idle() bool
	// needs reports whether an errand is waiting for a chunk's content.
	needs(space.Coord) bool
	// evicted says that a chunk that an errand may need, or that was stale, has lost its slot.
	evicted(resident.Chunk)
	// undo drops a change to a resident chunk, by loading the chunk again.
	undo(resident.Chunk)
}

// charge is what a chunk uses of the tick's budget, and of the room in [Bytes] slots.
type charge struct {
	cost float64
	size int64
}

func (k *keeper[T]) chargeOf(data T) charge {
	ch := charge{cost: 1, size: k.sizeOf(data)}
	if k.config.Cost != nil {
		if cost := k.config.Cost(data); space.Finite(cost) {
			ch.cost = min(max(cost, 0), maxBudget)
		}
	}
	return ch
}

func (k *keeper[T]) sizeOf(data T) int64 {
	if k.config.Size == nil {
		return 0
	}
	return max(k.config.Size(data), 0)
}

// makeRoom evicts less urgent chunks until a loaded one fits, if it can.
func (k *keeper[T]) makeRoom(c resident.Chunk, ch charge) slots.Answer {
	for {
		victim, answer := k.slots.Room(c, ch.size)
		if answer != slots.Evict {
			return answer
		}
		k.evictOne(victim)
	}
}

// place makes a chunk that fits resident. The caller tells the sink, through news.arrived.
func (k *keeper[T]) place(c resident.Chunk, pos space.Coord, data T, ch charge) {
	k.chunks.Place(c, k.slots.Take(c, ch.size), data)
	k.tick.loaded++
	k.tick.spent += ch.cost
	if c.Active() {
		k.chunks.SetActivated(c, true)
		k.news.add(Change{Kind: ChunkActivated, Pos: Coord(pos)})
	}
}

// placeAll makes many chunks of one page resident together, and tells the sink. Each must
// cost 1. It does nothing, and returns false, unless the page is Plain and all of the
// chunks are wanted and have free slots.
func (k *keeper[T]) placeAll(p *resident.Page, m *space.Mask, data []T) bool {
	on := *m
	if p.KeepWanted(&on); on != *m || !p.Plain() {
		return false
	}
	if k.freed = k.slots.TakeFree(k.freed[:0], len(data)); len(k.freed) == 0 {
		return false
	}
	k.chunks.PlaceAll(p, m, k.freed, data)
	k.tick.loaded += len(data)
	k.tick.handled += len(data)
	k.tick.spent += float64(len(data))
	p.KeepActive(&on)
	k.activate(p, &on)
	k.news.alert(p)
	k.news.put(p, m)
	return true
}

// turnAway makes a loaded chunk that got no slot wait again.
func (k *keeper[T]) turnAway(c resident.Chunk, answer slots.Answer) {
	k.slots.Abandon(c)
	if k.lanes.Reopen(c); answer == slots.Never && c.State() == resident.Reopened {
		k.chunks.SetState(c, resident.Blocked)
	}
}

// unblock lets a chunk that could get no slot ask again, since its size may have changed.
func (k *keeper[T]) unblock(c resident.Chunk) {
	if c.State() == resident.Blocked {
		k.slots.Abandon(c)
		k.lanes.Reopen(c)
	}
}

func (k *keeper[T]) evictOne(c resident.Chunk) {
	p, m := c.Alone()
	k.evict(p, &m)
}

// evict takes the slots of some chunks of a page. Each keeps its content while that
// is unsaved, or an errand needs it.
func (k *keeper[T]) evict(p *resident.Page, m *space.Mask) {
	var some space.Mask
	if some.And(m, p.Activated()); !some.Empty() {
		k.deactivate(p, &some)
	}
	k.news.drop(p, m)

	// From here on, some is the chunks that must be looked at one by one. It is usually
	// empty, since most evictions are of chunks that nothing wants, edits or waits for.
	var hold, stale space.Mask
	some = *m
	if p.Plain() && k.edits.Len() == 0 && k.errand.idle() {
		p.KeepWanted(&some)
	}
	for bit := range some.All() {
		c := p.Chunk(bit)
		pos := k.chunks.Pos(c)
		if c.Has(resident.Stale) {
			stale.Set(bit)
			k.chunks.SetFlag(c, resident.Stale, false)
			k.news.markEdited(c)
		}
		if k.edits.Has(pos) || k.errand.needs(pos) && !stale.Has(bit) {
			hold.Set(bit)
		}
	}
	k.leaving = *m
	k.freed = k.chunks.Evict(p, m, &hold, k.freed[:0])
	k.slots.Free(p, &k.leaving, k.freed)
	k.tick.evicted += len(k.freed)
	k.evictions += uint64(len(k.freed))
	for bit := range some.All() {
		c := p.Chunk(bit)
		k.lanes.Reopen(c)
		k.news.forgetIfInactive(c)
		if pos := k.chunks.Pos(c); hold.Has(bit) || stale.Has(bit) {
			k.edits.Hurry(pos)
			k.errand.evicted(c)
		}
	}
}

// evictSurplus evicts what the slots have too much of, such as a cache that is over its size.
func (k *keeper[T]) evictSurplus() {
	for left := k.tick.upkeepLimit(); left > 0; {
		p, m := k.slots.Surplus(min(left, k.stride()))
		if p == nil {
			return
		}
		left -= m.Count()
		if k.evict(p, &m); !k.tick.meter.Left() {
			return
		}
	}
}

// stride is how many chunks may be worked on between two looks at the time. The user's code may be slow.
func (k *keeper[T]) stride() int {
	if k.config.TimeBudget > 0 && (k.config.Sink != nil || k.config.Deactivate != nil) {
		return 1
	}
	return bitpage.Size
}

// release drops the content of a held chunk, unless something still needs it.
func (k *keeper[T]) release(pos space.Coord) {
	if k.chunks.Flagged(resident.Held) == 0 {
		return
	}
	if c := k.chunks.At(pos); c.Has(resident.Held) && !k.edits.Has(pos) && !k.errand.needs(pos) {
		k.chunks.Release(c)
	}
}

// heal repairs the sink after it has panicked. The chunks that it was being told of are still
// resident, and putting them again is right whether or not the sink has them.
func (k *keeper[T]) heal() {
	p, m := k.news.inSink.page, k.news.inSink.chunks
	if p == nil {
		return
	}
	if on := m; !k.news.closed {
		p.KeepActive(&on)
		on.AndNot(&on, p.Activated())
		k.activate(p, &on)
	}
	k.news.put(p, &m)
}

// eachPage calls f for every page. f may call the user's code.
func (k *keeper[T]) eachPage(f func(*resident.Page)) {
	var pages []*resident.Page
	for _, p := range k.chunks.Pages() {
		pages = append(pages, p)
	}
	for _, p := range pages {
		f(p)
	}
}

func (k *keeper[T]) evictAll() {
	k.eachPage(func(p *resident.Page) {
		m := *p.Resident()
		k.evict(p, &m)
	})
}
