package game

import (
	"context"
	"math"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	legTime, turnTime = 5 * time.Second, time.Second
	// farDistance is the shortest flight over a landscape. It leaves the default view of one level well behind.
	farDistance = 32 * voxel.ChunkSize
	// clearance is a flight's height above the ground, in voxels.
	clearance = 28
	// climb is the height that a flight gains for each voxel of its length beyond farDistance, so that it sees where it goes.
	climb = 1.0 / 10
)

// planner lays out routes. It reads the world to find the ground, so it runs off the frame's goroutine.
type planner struct {
	ctx    context.Context
	world  world.World
	view   view
	aspect float64
}

func (p planner) plan(a Action, from camera.Camera) []leg {
	switch {
	case p.view.focus.Inside:
		return cavern{readOnce(p.ctx, p.world, p.view.grid.Bounds), p.view.start}.plan(a, from)
	case a == FlyHome:
		return []leg{p.leg(from, p.view.start)}
	case a == FlyTour:
		return p.tour(from)
	case p.view.focus.Object:
		// The far side of an object, seen from there.
		toward := from
		toward.LookAt(p.view.focus.Target)
		return []leg{p.leg(from, p.around(toward.Yaw+180))}
	}
	return []leg{p.leg(from, p.far(from))}
}

// tour goes round an object, or round a square of a landscape, and ends where it began.
func (p planner) tour(start camera.Camera) (legs []leg) {
	at := start
	add := func(l leg) { legs, at = append(legs, l), l.to }
	if p.view.focus.Object {
		const stops = 6
		for i := 1; i < stops; i++ {
			add(leg{to: p.around(start.Yaw + float64(i)*360/stops), time: legTime / 2})
		}
		return append(legs, leg{to: start, time: legTime / 2})
	}
	for range 3 {
		add(p.leg(at, p.tourStop(at)))
		turned := at
		turned.Turn(90, 0)
		add(leg{to: turned, time: turnTime})
	}
	return append(legs, p.leg(at, start))
}

func (p planner) around(yaw float64) camera.Camera {
	return p.view.inRange(p.view.framed(yaw, p.aspect))
}

// distance is the length of a flight over a landscape: halfway to the horizon, if that is far.
func (p planner) distance() float64 {
	if p.view.levels == 1 {
		return farDistance
	}
	return max(farDistance, float64(p.view.horizon()/2))
}

// far returns a view one flight ahead. Where the world ends sooner it stops at the last ground and looks back.
func (p planner) far(from camera.Camera) camera.Camera {
	to, distance := p.ahead(from, p.distance())
	if distance > 0 && distance < p.distance() {
		to.Turn(180, 0)
	}
	return p.hover(to)
}

// tourStop is like far, but keeps away from the world's edge, where there is little to see.
func (p planner) tourStop(from camera.Camera) camera.Camera {
	to, distance := p.ahead(from, p.distance())
	if distance < p.distance() {
		to, _ = p.ahead(from, distance/2)
	}
	return p.hover(to)
}

// ahead goes straight and level to the last ground within limit. If there is
// none it returns the world's starting point and a distance of 0.
func (p planner) ahead(from camera.Camera, limit float64) (to camera.Camera, distance float64) {
	way := camera.Camera{Yaw: from.Yaw}.Forward()
	for distance = limit; distance >= voxel.ChunkSize; distance -= max(voxel.ChunkSize, limit/128) {
		to = camera.Camera{Pos: from.Pos.Add(way.Scale(distance)), Yaw: from.Yaw}
		if _, found := p.ground(to.Pos); found {
			return to, distance
		}
	}
	return p.view.overlook(), 0
}

// hover puts a camera above the ground, high enough not to face a wall.
func (p planner) hover(c camera.Camera) camera.Camera {
	way := camera.Camera{Yaw: c.Yaw}.Forward()
	height, found := p.ground(c.Pos)
	if !found {
		return c
	}
	for _, further := range []float64{32, 64} {
		if ground, found := p.ground(c.Pos.Add(way.Scale(further))); found {
			height = max(height, ground-further/4)
		}
	}
	c.Pos.Y, c.Pitch = height+clearance, -18
	return c
}

// leg notes where the ground comes near the straight line.
func (p planner) leg(from, to camera.Camera) leg {
	const samples = 64
	l, way := leg{to: to, time: legTime}, to.Pos.Sub(from.Pos)
	if way.Len() < voxel.ChunkSize {
		return leg{to: to, time: turnTime}
	}
	// The further apart the samples are, the higher a peak can rise between them.
	margin := float64(clearance / 2)
	if beyond := way.Len() - farDistance; beyond > 0 && p.view.levels > 1 {
		margin = max(margin, way.Len()/samples)
		l.time = time.Duration(float64(legTime) * math.Cbrt(way.Len()/farDistance))
		l.hills = append(l.hills, hill{0.5, beyond * climb})
	}
	for i := 1; i < samples; i++ {
		k := float64(i) / samples
		pos := from.Pos.Add(way.Scale(k))
		if ground, found := p.ground(pos); found && ground+margin > pos.Y {
			l.hills = append(l.hills, hill{k, ground + margin - pos.Y})
		}
	}
	return l
}
