package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/guard"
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
}

// errandHooks is what the keeper needs to know of errands.
type errandHooks interface {
	// needs reports whether an errand is waiting for a chunk's content.
	needs(space.Coord) bool
	// evicted says that a chunk that was stale, or that an errand needs, has lost its slot.
	evicted(resident.Chunk)
	// reload has a resident chunk loaded again.
	reload(resident.Chunk)
}

// charge is what a chunk takes of the budget and of the slots.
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
		k.evict(victim)
	}
}

// place makes a chunk that fits resident. The caller tells the sink, through news.arrived.
func (k *keeper[T]) place(c resident.Chunk, pos space.Coord, data T, ch charge) {
	k.chunks.Place(c, k.slots.Take(c, ch.size), data)
	k.tick.loaded++
	k.tick.spent += ch.cost
	if c.Active() {
		k.activate(c, pos)
	}
}

// turnAway makes a loaded chunk that got no slot wait again.
func (k *keeper[T]) turnAway(c resident.Chunk, answer slots.Answer) {
	k.slots.Abandon(c)
	if k.lanes.Reopen(c); answer == slots.Never && c.State() == resident.Reopened {
		k.chunks.SetState(c, resident.Blocked)
	}
}

// evict takes a chunk's slot. It keeps its content while that is unsaved, or an errand needs it.
func (k *keeper[T]) evict(c resident.Chunk) {
	pos := k.chunks.Pos(c)
	if c.Activated() {
		k.deactivate(c, pos)
	}
	k.news.drop(c, pos)

	slot, stale, unsaved, needed := k.chunks.Slot(c), c.Has(resident.Stale), k.edits.Has(pos), k.errand.needs(pos)
	if stale {
		k.chunks.SetFlag(c, resident.Stale, false)
		k.news.markEdited(c)
	}
	k.chunks.Evict(c, unsaved || needed && !stale)
	k.slots.Free(c, slot)
	k.lanes.Reopen(c)
	k.news.forgetIfInactive(c)
	k.tick.evicted++
	k.evictions++
	if unsaved {
		k.edits.Hurry(pos)
	}
	if stale || needed {
		k.errand.evicted(c)
	}
}

// evictSurplus evicts what the slots have too much of, such as a cache that is over its size.
func (k *keeper[T]) evictSurplus() {
	for n := k.tick.upkeepLimit(); n > 0; n-- {
		c := k.slots.Surplus()
		if !c.Known() {
			return
		}
		if k.evict(c); !k.tick.meter.Left() {
			return
		}
	}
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

func (k *keeper[T]) activate(c resident.Chunk, pos space.Coord) {
	k.chunks.SetActivated(c, true)
	k.news.add(Change{Kind: ChunkActivated, Pos: Coord(pos)})
}

func (k *keeper[T]) deactivate(c resident.Chunk, pos space.Coord) {
	if k.config.Deactivate != nil {
		k.runDeactivate(c, pos)
	}
	k.chunks.SetActivated(c, false)
	k.news.add(Change{Kind: ChunkDeactivated, Pos: Coord(pos)})
	k.edits.Hurry(pos)
}

func (k *keeper[T]) runDeactivate(c resident.Chunk, pos space.Coord) {
	edited := true // if the hook panics, it may have changed anything
	defer func() {
		if !edited {
			return
		}
		// A change that may not be saved is undone, by loading the chunk again.
		if err := k.mayEdit(c, pos); err != nil && !k.edits.Edited(pos) {
			k.config.warn("a change made in Deactivate is not saved", "chunk", Coord(pos), "error", err)
			k.errand.reload(c)
			return
		}
		k.markEdited(c, pos)
	}()
	edited = k.config.Deactivate(Coord(pos), k.chunks.Content(c))
}

// updateActivated activates and deactivates the chunks of a page, so many at most, and returns how many it did.
func (k *keeper[T]) updateActivated(p *resident.Page, most int) (n int, finished bool) {
	var wrong space.Mask
	p.Misreported(&wrong)
	for bit := range wrong.All() {
		if n == most || n > 0 && !k.tick.meter.Left() {
			return n, false
		}
		n++
		if c := p.Chunk(bit); c.Activated() {
			k.deactivate(c, k.chunks.Pos(c))
		} else {
			k.activate(c, k.chunks.Pos(c))
		}
	}
	return n, true
}

// mayEdit returns why a chunk that is in memory may not be edited, or nil.
func (k *keeper[T]) mayEdit(c resident.Chunk, pos space.Coord) error {
	if err := k.config.allowsEdit(pos); err != nil {
		return err
	}
	if c.Has(resident.Stale) {
		return ErrStale
	}
	return nil
}

func (k *keeper[T]) markEdited(c resident.Chunk, pos space.Coord) {
	k.edits.Mark(pos)
	k.edited(c, pos)
}

// edited follows an edit that has been marked as unsaved.
func (k *keeper[T]) edited(c resident.Chunk, pos space.Coord) {
	// The callback may have invalidated the chunk. The edit is newer still.
	k.chunks.SetFlag(c, resident.Stale, false)
	if k.news.markEdited(c); c.Has(resident.Held) {
		k.edits.Hurry(pos)
	}
}

// reportEdits hands the chunks edited before this tick to the sink, and lists them as changes.
func (k *keeper[T]) reportEdits() {
	edited := &k.news.edited
	for n := edited.Len(); n > 0; n-- { // the sink may edit too, for the next tick
		pos := *edited.Front()
		c := k.chunks.At(pos)
		if c.State() != resident.Resident || !c.Has(resident.Unreported) {
			edited.Pop()
			continue
		}
		k.slots.Resize(c, k.chunks.Slot(c), k.sizeOf(*k.chunks.Content(c)))
		edited.Pop()
		k.news.report(c, pos)
		if k.news.put(c, pos); !k.tick.meter.Left() {
			return
		}
	}
}

// heal follows a panic in the sink. The chunk of that call is still resident, and
// putting it again is right whether or not the sink has it.
func (k *keeper[T]) heal() {
	if c := k.news.inSink; c.Known() {
		pos := k.chunks.Pos(c)
		if c.Active() && !c.Activated() && !k.news.closed {
			k.activate(c, pos)
		}
		k.news.put(c, pos)
	}
}

// saveQueueFull reports whether loads must wait for the store. Edited chunks that
// are resident take no extra memory, so they count only while the store is down.
func (k *keeper[T]) saveQueueFull() bool {
	e, limit := k.edits, k.config.MaxUnsaved
	return k.config.Store != nil && e.Len() >= limit && (e.Down() || max(e.Backlog(), k.chunks.Flagged(resident.Held)) >= limit)
}

// eachResident calls f for every resident chunk. f may call the user's code.
func (k *keeper[T]) eachResident(f func(resident.Chunk)) {
	var pages []*resident.Page
	for _, p := range k.chunks.Pages() {
		pages = append(pages, p)
	}
	for _, p := range pages {
		chunks := *p.Resident()
		for bit := range chunks.All() {
			f(p.Chunk(bit))
		}
	}
}

// deactivateAll runs the Deactivate hook for Close. It returns the first panic as an
// error and goes on, so that one bad chunk costs no other its edit.
func (k *keeper[T]) deactivateAll() (first error) {
	if k.config.Deactivate == nil {
		return nil
	}
	try := func(c resident.Chunk) (err error) {
		defer k.chunks.SetActivated(c, false)
		defer guard.Catch(&err)
		k.deactivate(c, k.chunks.Pos(c))
		return nil
	}
	k.eachResident(func(c resident.Chunk) {
		if !c.Activated() {
			return
		}
		if err := try(c); err != nil && first == nil {
			first = fmt.Errorf("deactivate chunk %v: %w", k.chunks.Pos(c), err)
		}
	})
	return first
}
