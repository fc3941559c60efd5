package slots

import (
	"math"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
)

type unbounded struct {
	numbers
	chunks *resident.Chunks
	cache  int
}

// Unbounded has a slot for every chunk, and keeps so many cached ones.
func Unbounded(w World, cache int) Policy { return &unbounded{chunks: w.Chunks, cache: cache} }

func (*unbounded) Limit() soa.Class   { return rank.Wanted }
func (*unbounded) Sure(soa.Class) int { return math.MaxInt }

func (*unbounded) Room(resident.Chunk, int64) (no resident.Chunk, a Answer) { return no, Fits }

func (u *unbounded) Surplus() (no resident.Chunk) {
	if u.chunks.Count(resident.Resident, soa.ClassCached) <= u.cache {
		return no
	}
	return u.chunks.Oldest(soa.ClassCached)
}
