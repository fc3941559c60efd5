package voxel

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// Raycast follows a ray from origin along dir, which may have any length, and
// returns the first voxel that stops it within the distance reach. The voxel
// that holds origin counts too.
//
// The function get gives the chunks, as a streamer's Get does; where it has
// none, the ray ends with [Missing]. The function stops says which materials
// stop the ray. It is never asked about 0, and nil stands for all the others.
//
// The time taken grows with the distance that the ray covers. Arguments that
// are not numbers give Missing at once.
func Raycast(get func(streaming.Coord) (*Chunk, bool), origin, dir streaming.Vec3, reach float64, stops func(Voxel) bool) Hit {
	from, d := toVector(origin), toVector(dir)
	longest := max(math.Abs(d[0]), math.Abs(d[1]), math.Abs(d[2]))
	if !onGrid(from) || !(longest <= math.MaxFloat64) || math.IsNaN(reach) {
		return Hit{Kind: Missing}
	}
	if longest == 0 || reach < 0 {
		d, reach = vector{}, 0
	} else {
		// Dividing first keeps the squares of a huge or tiny dir in range.
		d = toVector(toVec3(vector{d[0] / longest, d[1] / longest, d[2] / longest}).Unit())
	}

	var at, step cell
	// exit returns the distance at which the ray leaves its voxel along an axis.
	// It starts from the origin each time, so that no error builds up.
	exit := func(axis int) float64 {
		if step[axis] == 0 {
			return math.Inf(1)
		}
		return math.Abs((float64(at[axis]+max(step[axis], 0)) - from[axis]) / d[axis])
	}
	var exits vector
	for axis := range at {
		at[axis], step[axis] = int64(math.Floor(from[axis])), sign(d[axis])
		exits[axis] = exit(axis)
	}

	p := probe{get: get, stops: stops}
	var distance float64
	var normal streaming.Vec3
	for {
		if kind, v := p.at(at); kind != Clear {
			return Hit{Kind: kind, Voxel: v, X: at[0], Y: at[1], Z: at[2], Normal: normal, Moved: toVec3(d).Scale(distance), Distance: distance}
		}
		axis := earliest(exits)
		if distance = exits[axis]; distance > reach {
			return Hit{Moved: toVec3(d).Scale(reach), Distance: reach}
		}
		at[axis] += step[axis]
		exits[axis], normal = exit(axis), facing(axis, step[axis])
	}
}

func sign(v float64) int64 {
	switch {
	case v > 0:
		return 1
	case v < 0:
		return -1
	}
	return 0
}

// earliest returns the axis with the lowest value. Y wins a tie, so that what
// falls exactly on an edge lands on top of it.
func earliest(times vector) int {
	switch {
	case times[1] <= times[0] && times[1] <= times[2]:
		return 1
	case times[0] <= times[2]:
		return 0
	}
	return 2
}
