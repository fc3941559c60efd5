package game

import (
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// hopLimit is the longest flight under a roof, and hopMargin how far short of a wall it stops.
	hopLimit, hopMargin = 8 * voxel.ChunkSize, 6
	// hopSpeed is in voxels a second.
	hopSpeed = 32
)

// cavern lays out routes under a roof, where rising over the ground would leave the world.
type cavern struct {
	chunks func(streaming.Coord) (*voxel.Chunk, bool)
	home   camera.Camera
}

func (c cavern) plan(a Action, from camera.Camera) []leg {
	switch a {
	case FlyHome:
		return []leg{straight(from, c.home)}
	case FlyTour:
		return c.tour(from)
	}
	return []leg{straight(from, c.hop(from))}
}

// tour makes three hops and comes back the same way, which is known to be open.
func (c cavern) tour(start camera.Camera) (legs []leg) {
	stops := []camera.Camera{start}
	for range 3 {
		stops = append(stops, c.hop(stops[len(stops)-1]))
	}
	for i := len(stops) - 2; i > 0; i-- {
		back := stops[i]
		back.Yaw = stops[i+1].Yaw
		back.Turn(180, 0)
		stops = append(stops, back)
	}
	stops = append(stops, start)
	for i, to := range stops[1:] {
		legs = append(legs, straight(stops[i], to))
	}
	return legs
}

// hop returns the end of the longest open way that does not turn back. With no room, it stays where it is.
func (c cavern) hop(from camera.Camera) camera.Camera {
	half := streaming.Vec3{X: 0.5, Y: 0.5, Z: 0.5}
	best, longest := from, 0.0
	for _, pitch := range []float64{0, 10, -10, 25} {
		for _, turn := range []float64{0, 30, -30, 60, -60, 90, -90} {
			to := camera.Camera{Yaw: from.Yaw}
			to.Turn(turn, pitch)
			way := to.Forward()
			hit := voxel.Sweep(c.chunks, from.Pos.Sub(half), from.Pos.Add(half), way.Scale(hopLimit), nil)
			if length := hit.Distance - hopMargin; length > longest {
				to.Pos, to.Pitch = from.Pos.Add(way.Scale(length)), 0
				best, longest = to, length
			}
		}
	}
	return best
}

func straight(from, to camera.Camera) leg {
	seconds := to.Pos.Sub(from.Pos).Len() / hopSpeed
	return leg{to: to, time: time.Duration(min(max(seconds, turnTime.Seconds()), legTime.Seconds()) * float64(time.Second))}
}
