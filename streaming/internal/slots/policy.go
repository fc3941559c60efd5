// Package slots holds the policies that say how many chunks may be resident, in
// which slots, and which gives way to which.
package slots

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Policy owns the slots. It chooses victims, and leaves evicting them to its caller.
type Policy interface {
	// Limit returns the first class for which no load may start.
	Limit() soa.Class
	// Sure returns how many more chunks of a class are certain to get a slot.
	Sure(class soa.Class) int
	// Admit reports whether a chunk, whose class is before the Limit, may start to load. If not, it blocks the chunk.
	Admit(c resident.Chunk) bool
	// Claim notes that a worker has a chunk. It returns a less urgent load that now cannot get a slot, if any.
	Claim(c resident.Chunk) (rival resident.Chunk)
	// Abandon notes that a chunk is no longer loading or blocked, and did not become resident.
	Abandon(c resident.Chunk)

	// Room says whether a loaded chunk can have a slot, and with Evict which chunk must go first.
	Room(c resident.Chunk, size int64) (victim resident.Chunk, a Answer)
	// Take gives a slot to a chunk that Fits.
	Take(c resident.Chunk, size int64) (slot int32)
	// Resize notes the new size of a resident chunk.
	Resize(c resident.Chunk, slot int32, size int64)
	// Vacant returns how many chunks can have a slot each with no question asked: math.MaxInt if they have no bound.
	Vacant() int
	// TakeVacant appends so many of those slots.
	TakeVacant(slots []int32, n int) []int32
	// MayEvict reports whether a cached chunk may lose its slot before the policy says so.
	MayEvict(c resident.Chunk) bool
	// Free takes back the slots of chunks that have been evicted, given in the order of their bits.
	Free(p *resident.Page, m *space.Mask, slots []int32)
	// Surplus returns up to most chunks that should be evicted although no other needs
	// their slots. The page is nil if there are none.
	Surplus(most int) (*resident.Page, space.Mask)
}

// Answer is what [Policy.Room] says.
type Answer uint8

const (
	// Fits means that a slot is free.
	Fits Answer = iota
	// Evict means that the victim must go, and the question be asked again.
	Evict
	// Full means that every slot that would do holds a chunk at least as urgent.
	Full
	// Never means that the chunk is larger than all the room that there is.
	Never
)

// World is what a policy may look at.
type World struct {
	Chunks *resident.Chunks
	Demand *demand.Demand
	Scorer *rank.Scorer
}
