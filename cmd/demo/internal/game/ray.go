package game

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// cell is a voxel's position in the world.
type cell [3]int64

func cellAt(p streaming.Vec3) cell {
	return cell{int64(math.Floor(p.X)), int64(math.Floor(p.Y)), int64(math.Floor(p.Z))}
}

// hit is the first voxel on a ray, and the cell before it. Its material is 0 for a miss.
type hit struct {
	at, before cell
	material   voxel.Voxel
}

// cast follows a unit direction for up to reach voxels. chunkAt returns nil for a chunk to pass through.
func cast(from, dir streaming.Vec3, reach float64, chunkAt func(streaming.Coord) *voxel.Chunk) hit {
	// next is the distance along the ray to the next face on each axis, and gap that between faces.
	var step cell
	var next, gap [3]float64
	for i, axis := range [3][2]float64{{from.X, dir.X}, {from.Y, dir.Y}, {from.Z, dir.Z}} {
		within, d := axis[0]-math.Floor(axis[0]), axis[1]
		switch gap[i] = 1 / math.Abs(d); {
		case d > 0:
			step[i], next[i] = 1, (1-within)*gap[i]
		case d < 0:
			step[i], next[i] = -1, within*gap[i]
		default:
			next[i] = math.Inf(1)
		}
	}
	at := cellAt(from)
	before := at
	inside, _, _, _ := voxel.Locate(at[0], at[1], at[2])
	chunk := chunkAt(inside)
	for distance := 0.0; distance <= reach; {
		c, x, y, z := voxel.Locate(at[0], at[1], at[2])
		if c != inside {
			inside, chunk = c, chunkAt(c)
		}
		if chunk != nil && chunk.At(x, y, z) != 0 {
			return hit{at, before, chunk.At(x, y, z)}
		}
		axis := 0
		for i := range next {
			if next[i] < next[axis] {
				axis = i
			}
		}
		before, distance = at, next[axis]
		at[axis] += step[axis]
		next[axis] += gap[axis]
	}
	return hit{}
}
