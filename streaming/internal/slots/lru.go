package slots

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

type lru struct {
	numbers
	victims victims
	n       int
}

// LRU has n slots, any of which suits any chunk.
func LRU(w World, n int) Policy { return &lru{victims: newVictims(w), n: n} }

func (l *lru) Limit() soa.Class {
	chunks, taken := l.victims.Chunks, 0
	for class := range rank.Wanted {
		if taken += chunks.Count(resident.Resident, class) + chunks.Count(resident.Loading, class); taken >= l.n {
			return class
		}
	}
	return rank.Wanted
}

func (l *lru) Sure(class soa.Class) int {
	return l.n - l.victims.Chunks.UpTo(resident.Resident, class) - l.victims.Chunks.UpTo(resident.Loading, class)
}

func (l *lru) Room(c resident.Chunk, _ int64) (victim resident.Chunk, a Answer) {
	if l.victims.Chunks.Total(resident.Resident) < l.n {
		return victim, Fits
	}
	if victim = l.victims.from(c.Class() + 1); victim.Known() {
		return victim, Evict
	}
	return victim, Full
}

func (l *lru) Vacant() int { return l.n - l.victims.Chunks.Total(resident.Resident) }

func (*lru) Surplus(int) (*resident.Page, space.Mask) { return nil, space.Mask{} }
