package world

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/internal/recent"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// uneditedPerLevel is enough for the places where players are at work.
const uneditedPerLevel = 128

// unedited gives a fold the world's own chunks to compare with. It remembers the
// last of each level, since a player's edits come in runs. It is safe for concurrent use.
type unedited struct {
	load    lod.SourceFunc[*voxel.Chunk]
	life    context.Context
	close   context.CancelFunc
	levels  [lod.MaxLevels]recent.Map[streaming.Coord, *voxel.Chunk]
	failure atomic.Pointer[error] // the first
}

func newUnedited(load lod.SourceFunc[*voxel.Chunk]) *unedited {
	u := &unedited{load: load}
	u.life, u.close = context.WithCancel(context.Background())
	for i := range u.levels {
		u.levels[i].Size = uneditedPerLevel
	}
	return u
}

// get returns a chunk that must not be changed, or nil if it cannot be loaded.
func (u *unedited) get(k lod.Key) *voxel.Chunk {
	if k.Level >= lod.MaxLevels {
		return nil
	}
	if chunk, ok := u.levels[k.Level].Get(k.Pos); ok {
		return chunk
	}
	chunk, err := u.load(u.life, k)
	if err != nil {
		if u.life.Err() == nil {
			u.failure.CompareAndSwap(nil, new(fmt.Errorf("an edit is shown roughly from afar, since %v failed to load: %w", k, err)))
		}
		return nil
	}
	chunk = cmp.Or(chunk, voxel.Uniform(0))
	u.levels[k.Level].Put(k.Pos, chunk)
	return chunk
}

// remember keeps a copy of a chunk that was just loaded. An empty one is quick to load again.
func (u *unedited) remember(k lod.Key, chunk *voxel.Chunk) {
	if !coarse.IsEmpty(chunk) {
		u.levels[k.Level].Put(k.Pos, chunk.Clone())
	}
}

// forget is for a chunk that is loaded anew, since the world may have changed. At level 1 its
// children go too, since an edited one comes from a store and is never loaded anew itself.
func (u *unedited) forget(k lod.Key) {
	if k.Level >= lod.MaxLevels {
		return
	}
	u.levels[k.Level].Delete(k.Pos)
	if k.Level == 1 {
		var children [8]streaming.Coord
		for i := range int32(len(children)) {
			children[i] = streaming.Coord{X: 2*k.Pos.X + i&1, Y: 2*k.Pos.Y + i>>1&1, Z: 2*k.Pos.Z + i>>2}
		}
		u.levels[0].Delete(children[:]...)
	}
}

func (u *unedited) err() error {
	if failure := u.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
