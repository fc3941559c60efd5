package slots

import (
	"math"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

type unbounded struct {
	numbers
	chunks *resident.Chunks
	cache  int
}

// Unbounded has a slot for every chunk, and keeps so many cached ones.
func Unbounded(w World, cache int) Policy {
	w.Chunks.KeepAges(soa.ClassCached)
	return &unbounded{chunks: w.Chunks, cache: cache}
}

func (*unbounded) Limit() soa.Class   { return rank.Wanted }
func (*unbounded) Vacant() int        { return math.MaxInt }
func (*unbounded) Sure(soa.Class) int { return math.MaxInt }

func (*unbounded) Room(resident.Chunk, int64) (no resident.Chunk, a Answer) { return no, Fits }

func (u *unbounded) Surplus(most int) (*resident.Page, space.Mask) {
	over := u.chunks.Count(resident.Resident, soa.ClassCached) - u.cache
	if over <= 0 {
		return nil, space.Mask{}
	}
	return u.chunks.Oldest(soa.ClassCached, min(over, most))
}

// Endless has a slot for every chunk, and evicts none. It is for a front that embeds it, and says what to evict.
func Endless() Policy { return &unbounded{} }
