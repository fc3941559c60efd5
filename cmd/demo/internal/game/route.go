package game

import (
	"context"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	legTime, turnTime = 5 * time.Second, time.Second
	// farDistance is a flight's length over a landscape. It leaves the default view well behind.
	farDistance = 32 * voxel.ChunkSize
	// clearance is a flight's height above the ground, in voxels.
	clearance = 28
	// An endless world is searched for its ground between these layers of chunks.
	endlessBottom, endlessTop = -2, 7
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

// far returns a view farDistance ahead. Where the world ends sooner it stops at the last ground and looks back.
func (p planner) far(from camera.Camera) camera.Camera {
	to, distance := p.ahead(from, farDistance)
	if distance > 0 && distance < farDistance {
		to.Turn(180, 0)
	}
	return p.hover(to)
}

// tourStop is like far, but keeps away from the world's edge, where there is little to see.
func (p planner) tourStop(from camera.Camera) camera.Camera {
	to, distance := p.ahead(from, farDistance)
	if distance < farDistance {
		to, _ = p.ahead(from, distance/2)
	}
	return p.hover(to)
}

// ahead goes straight and level to the last ground within limit. If there is
// none it returns the world's starting point and a distance of 0.
func (p planner) ahead(from camera.Camera, limit float64) (to camera.Camera, distance float64) {
	way := camera.Camera{Yaw: from.Yaw}.Forward()
	for distance = limit; distance >= voxel.ChunkSize; distance -= voxel.ChunkSize {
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
	for i := 1; i < samples; i++ {
		k := float64(i) / samples
		pos := from.Pos.Add(way.Scale(k))
		if ground, found := p.ground(pos); found && ground+clearance/2 > pos.Y {
			l.hills = append(l.hills, hill{k, ground + clearance/2 - pos.Y})
		}
	}
	return l
}

// ground returns the height of the highest voxel in the column of chunks at pos.
func (p planner) ground(pos streaming.Vec3) (height float64, found bool) {
	c := p.view.grid.ChunkAt(pos)
	bottom, top := int32(endlessBottom), int32(endlessTop)
	if b := p.view.grid.Bounds; b != nil {
		// A scene's parts can be millions of layers apart; those near the path are enough.
		const layers = 64
		c.Y = min(max(c.Y, b.Min.Y), b.Max.Y)
		if !b.Contains(c) {
			return 0, false
		}
		bottom, top = max(b.Min.Y, c.Y-layers), min(b.Max.Y, c.Y+layers)
	}
	for c.Y = top; c.Y >= bottom; c.Y-- {
		chunk, err := p.world.Load(p.ctx, c)
		if err != nil {
			break // the streamer reports it if the flight comes near
		}
		if layers := filledLayers(chunk); layers > 0 {
			return float64(c.Y)*voxel.ChunkSize + float64(layers), true
		}
	}
	return 0, false
}

// filledLayers returns the height of a chunk's highest voxel, or 0 if it is empty.
func filledLayers(c *voxel.Chunk) (layers int) {
	if v, uniform := c.Uniform(); uniform && v != 0 {
		return voxel.ChunkSize
	}
	for i, v := range c.Voxels() {
		if v != 0 {
			layers = max(layers, i/voxel.ChunkSize%voxel.ChunkSize+1)
		}
	}
	return layers
}
