package world

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Leveled is a [World] that makes its own coarse chunks, as the terrain does.
type Leveled interface {
	World
	// LoadLevel returns a new chunk, each of whose voxels stands for a cube of
	// 2ⁿ fine ones a side at level n. Level 0 is what Load returns.
	lod.Source[*voxel.Chunk]
}

// Stamped is a [World] that can tell when its content has changed, as those
// read from files can. That lets a [Horizon] keep its coarse chunks on disk.
type Stamped interface {
	World
	// Areas returns boxes that together hold every chunk that is not empty.
	Areas() []streaming.Box
	// Stamp returns a text that changes whenever a chunk in the box does.
	Stamp(streaming.Box) (string, error)
}

// endlessLevels reach 16,384 voxels at a radius of 8.
const endlessLevels = 7

// Levels returns how many levels of detail a world needs for a loader with the
// given radius in chunks. An object then shows whole from its middle, and a
// landscape from any place in it. So a small scene needs 1. An endless world gets
// 7 if it is [Leveled], and otherwise 1.
func Levels(w World, radius int) int {
	bounds, bounded := w.Bounds()
	if !bounded {
		if _, ok := original(w).(Leveled); ok {
			return endlessLevels
		}
		return 1
	}
	// A chunk's index along each axis, as a number that cannot overflow.
	place := func(c streaming.Coord) streaming.Vec3 {
		return streaming.Vec3{X: float64(c.X), Y: float64(c.Y), Z: float64(c.Z)}
	}
	lo, hi := place(bounds.Min), place(bounds.Max)
	// A landscape's bounds reach far above and below its surface, so its height does not count.
	reach := max(hi.X-lo.X, hi.Z-lo.Z)
	if focus := w.Focus(); focus.Object {
		middle := place(streaming.Grid{}.ChunkAt(focus.Target))
		reach = max(hi.X-middle.X, middle.X-lo.X, hi.Z-middle.Z, middle.Z-lo.Z, math.Floor((focus.Max.Y-focus.Min.Y)/voxel.ChunkSize/2))
	}
	levels := 1
	for covered := float64(max(radius, 1)); covered < reach && levels < lod.MaxLevels; covered *= 2 {
		levels++
	}
	return levels
}
