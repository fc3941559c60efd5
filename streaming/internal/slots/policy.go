// Package slots holds the policies that say how many chunks may be resident, in
// which slots, and which gives way to which.
package slots

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
)

// Policy owns the slots. It chooses victims, and leaves evicting them to its caller.
type Policy interface {
	// Limit returns the first class for which no load may start.
	Limit() soa.Class
	// Sure returns how many more chunks of a class are certain to get a slot.
	Sure(class soa.Class) int
	// Admit reports whether the load of a chunk before the limit may start. If not, it blocks the chunk.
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
	// Free takes back the slot of a chunk that has been evicted.
	Free(c resident.Chunk, slot int32)
	// Surplus returns a chunk to evict though no other needs its slot, if there is one.
	Surplus() resident.Chunk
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
	// Reopen makes a blocked chunk wait for its turn again.
	Reopen func(resident.Chunk)
}

// numbers hands out slots from 0, and reuses free ones before it takes a higher one.
// It has the methods that are the same for every policy in which any slot suits any chunk.
type numbers struct {
	next int32
	free []int32
}

func (*numbers) Admit(resident.Chunk) bool                { return true }
func (*numbers) Claim(resident.Chunk) (no resident.Chunk) { return no }
func (*numbers) Abandon(resident.Chunk)                   {}
func (*numbers) Resize(resident.Chunk, int32, int64)      {}

func (n *numbers) Take(resident.Chunk, int64) int32 {
	if last := len(n.free) - 1; last >= 0 {
		slot := n.free[last]
		n.free = n.free[:last]
		return slot
	}
	n.next++
	return n.next - 1
}

func (n *numbers) Free(_ resident.Chunk, slot int32) { n.free = append(n.free, slot) }
