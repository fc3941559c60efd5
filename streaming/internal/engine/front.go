package engine

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Front is the half that differs between a streamer and a pyramid. It gives the
// chunks their classes, orders their loads, and turns the news into its own results.
type Front interface {
	Order
	Listener

	// Idle reports whether a tick would have nothing to do for it, and nothing new to say.
	Idle() bool
	// BeginTick begins a tick. If the last one panicked, its news is still to be handed out.
	BeginTick(afterPanic bool)
	// CarryEdits takes edits to the coarser levels, as far as a tick may.
	CarryEdits()
	// EndWaits notices the loaders that have become ready.
	EndWaits()
	// EndTick ends a tick. It returns the number of the trackers' events, and whether
	// there is work left although no chunk may be pending.
	EndTick() (events int, busy bool)
	// Trim gives back the storage that a burst of work left behind.
	Trim()
	// Closing says that every chunk is about to be evicted.
	Closing()
}

// Order says which chunks load next.
type Order interface {
	// BeginLoads readies a round of picks, and reports whether there can be any.
	BeginLoads() bool
	// Next returns the first pick. It stays first until it no longer waits.
	Next(*schedule.Offer) (Pick, bool)
	// Took says that the last pick has had its turn.
	Took()
	// Drain hands out all the chunks of the last pick, a page at a time, while take returns true.
	Drain(take func(*resident.Page, *space.Mask) bool)
}

// Pick is one chunk, or with no chunk several that are sure to load
// together, so that their order does not matter.
type Pick struct {
	Chunk resident.Chunk
	Lane  schedule.Lane
}

// Listener hears what happens to chunks.
type Listener interface {
	// Moved says that some chunks of a page have got their slots, or lost them.
	Moved(*resident.Page)
	// Changed says that some chunks were activated, deactivated or edited.
	Changed(soa.ChangeKind, *resident.Page, *space.Mask)
	// Failed says that a load failed, with the cause alone and as it is reported.
	Failed(at space.Address, cause, reported error)
}

// Journal follows the edits of level 0, for a front whose workers read them.
type Journal[T any] interface {
	// Lock and Unlock enclose each change to content by the user. The calls may nest.
	Lock()
	Unlock()
	// Edited gives a chunk's new content, under the lock.
	Edited(space.Coord, T)
	// Forget says that a chunk has no unsaved edit any more.
	Forget(space.Coord)
	// Outdated says that the store has newer content for a chunk.
	Outdated(space.Coord)
}

type noJournal[T any] struct{}

func (noJournal[T]) Lock()                 {}
func (noJournal[T]) Unlock()               {}
func (noJournal[T]) Edited(space.Coord, T) {}
func (noJournal[T]) Forget(space.Coord)    {}
func (noJournal[T]) Outdated(space.Coord)  {}
