package game

import (
	"math"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// A walker's measures, in voxels and seconds.
const (
	bodyWidth, bodyHeight, eyeHeight = 0.6, 1.8, 1.6

	walkSpeed, runFactor = 5, 2.5
	jumpSpeed, gravity   = 9, 28
	maxFallSpeed         = 160
	// In a liquid the walker goes at swimSpeed, and sinks at sinkSpeed. drag is how fast it comes to those speeds.
	swimSpeed, sinkSpeed, drag = 4, 1, 6
	// stepHeight is the ledge that needs no jump.
	stepHeight = 1
	// physicsStep keeps a jump's height the same at any frame rate.
	physicsStep = time.Second / 120
)

// walker is the body under the camera while the player is on foot.
type walker struct {
	rise     float64 // upward speed
	standing bool
}

func (g *Game) toggleWalking() {
	if g.walker != nil {
		g.walker = nil
		g.say("Flying; G walks")
		return
	}
	g.pilot.stop()
	g.walker = &walker{}
	g.say("Walking; Space jumps and swims, and G flies")
}

// resting is false while a walker is in the air or sinking. With a radius of 0 the ground may never come.
func (g *Game) resting() bool { return g.walker == nil || g.walker.standing || g.view.radius == 0 }

// body returns the corners of the walker's box.
func (g *Game) body() (lo, hi streaming.Vec3) {
	lo = g.Camera.Pos.Sub(streaming.Vec3{X: bodyWidth / 2, Y: eyeHeight, Z: bodyWidth / 2})
	return lo, lo.Add(streaming.Vec3{X: bodyWidth, Y: bodyHeight, Z: bodyWidth})
}

// occupies reports whether a voxel at this place would be in the player's way.
func (g *Game) occupies(at cell) bool {
	if g.walker == nil {
		return at == cellAt(g.Camera.Pos)
	}
	lo, hi := g.body()
	first, last := cellAt(lo.Add(streaming.Vec3{Y: 0.01})), cellAt(hi) // not the floor that it stands on
	for axis, v := range at {
		if v < first[axis] || v > last[axis] {
			return false
		}
	}
	return true
}

func (g *Game) walk(dt time.Duration, in Input) {
	level := camera.Camera{Yaw: g.Camera.Yaw}
	way := level.Forward().Scale(in.Forward).Add(level.Right().Scale(in.Right)).Unit()
	if in.Sprint {
		way = way.Scale(runFactor)
	}
	for ; dt > 0; dt -= physicsStep {
		g.stride(min(dt, physicsStep).Seconds(), way, in.Up)
	}
	if b := g.view.grid.Bounds; b != nil && g.view.grid.ChunkAt(g.Camera.Pos).Y < b.Min.Y {
		g.walker = nil
		g.say("There is no ground here, so you are flying again; R flies back to the start")
	}
}

// stride moves the walker for a short time. A chunk that has not come yet holds it where it is.
func (g *Game) stride(seconds float64, way streaming.Vec3, up float64) {
	w, knees := g.walker, g.Camera.Pos.Sub(streaming.Vec3{Y: eyeHeight - 0.4})
	if g.is(knees, g.solid) {
		// Walking began inside the ground, so climb out of it.
		g.Camera.Pos.Y += math.Floor(knees.Y) + 1 - (g.Camera.Pos.Y - eyeHeight)
		*w = walker{}
		return
	}
	swimming, speed := g.is(knees, g.liquid), float64(walkSpeed)
	switch {
	case swimming:
		speed = swimSpeed
		w.rise += (up*swimSpeed - (1-math.Abs(up))*sinkSpeed - w.rise) * drag * seconds
	case w.standing && up > 0:
		w.rise = jumpSpeed
	default:
		w.rise = max(w.rise-gravity*seconds, -maxFallSpeed)
	}
	g.advance(way.Scale(speed*seconds), w.standing || swimming)

	lo, hi := g.body()
	hit := voxel.Sweep(g.chunks(0), lo, hi, streaming.Vec3{Y: w.rise * seconds}, g.solid)
	g.Camera.Pos = g.Camera.Pos.Add(hit.Moved)
	if w.standing = hit.Kind == voxel.Blocked && w.rise < 0; hit.Kind == voxel.Blocked {
		w.rise = 0
	}
}

// advance makes a level move along any wall. With a foothold it steps onto a ledge, if that gets further.
func (g *Game) advance(move streaming.Vec3, foothold bool) {
	get := g.chunks(0)
	lo, hi := g.body()
	// through returns where the body ends after each of the moves in turn.
	through := func(moves ...streaming.Vec3) (total streaming.Vec3) {
		for _, m := range moves {
			moved, _ := voxel.Slide(get, lo.Add(total), hi.Add(total), m, g.solid)
			total = total.Add(moved)
		}
		return total
	}
	moved := through(move)
	if foothold && moved != move {
		// Half a voxel more lets a swimmer, whose feet hang below the surface, onto the shore.
		lift := through(streaming.Vec3{Y: stepHeight + 0.5})
		if over := through(lift, move, lift.Scale(-1)); over.Dot(move) > moved.Dot(move)+1e-9 {
			moved = over
		}
	}
	g.Camera.Pos = g.Camera.Pos.Add(moved)
}
