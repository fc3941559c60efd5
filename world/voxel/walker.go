package voxel

import (
	"math"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// EyeHeight is how far a [Walker]'s eye is above its feet.
const EyeHeight = 1.6

// A walker's other measures, in voxels and seconds.
const (
	bodyWidth, bodyHeight, kneeHeight = 0.6, 1.8, 0.4

	walkSpeed, jumpSpeed  = 5, 9
	gravity, maxFallSpeed = 28, 160
	// In a liquid the walker goes at swimSpeed, and sinks at sinkSpeed. drag is how fast it comes to those speeds.
	swimSpeed, sinkSpeed, drag = 4, 1, 6
	// stepHeight is the ledge that needs no jump.
	stepHeight = 1
	// strideTime keeps a jump's height the same at any frame rate.
	strideTime = time.Second / 120
)

// Walker moves a person on foot: it walks, falls, jumps, steps onto ledges one voxel
// high, and swims. The zero Walker is at rest. The caller keeps its place, which is that
// of the eye. For a body with other measures, build on [Slide].
type Walker struct {
	// Standing and Swimming say whether the last step ended on the ground, and in a liquid.
	Standing, Swimming bool

	rise float64 // upward speed
}

// Body returns the corners of the walker's box, which is 0.6 wide and 1.8 high.
func (Walker) Body(eye streaming.Vec3) (lo, hi streaming.Vec3) {
	lo = eye.Sub(streaming.Vec3{X: bodyWidth / 2, Y: EyeHeight, Z: bodyWidth / 2})
	return lo, lo.Add(streaming.Vec3{X: bodyWidth, Y: bodyHeight, Z: bodyWidth})
}

// Occupies reports whether a voxel at (x, y, z) would be in the walker's body. One that
// only touches it, as the floor does, is not.
func (w Walker) Occupies(eye streaming.Vec3, x, y, z int64) bool {
	const touch = 0.01
	overlaps := func(lo, hi float64, v int64) bool { return lo+touch < float64(v)+1 && hi-touch > float64(v) }
	lo, hi := w.Body(eye)
	return overlaps(lo.X, hi.X, x) && overlaps(lo.Y, hi.Y, y) && overlaps(lo.Z, hi.Z, z)
}

// Step lets dt pass, and returns the eye's new place. Its work grows with dt, so cut a long pause short.
//
// The level vector way says where to go: a length of 1 is 5 voxels a second on land,
// and 4 in a liquid. An up of 1 jumps or swims up, and -1 dives.
//
// The function get gives the chunks, as a streamer's Get does. A missing chunk stops the
// walker like a wall, so it never falls through ground that has yet to come. A walker whose
// knees are in something solid climbs out on top.
func (w *Walker) Step(get func(streaming.Coord) (*Chunk, bool), material func(Voxel) Material, eye, way streaming.Vec3, up float64, dt time.Duration) streaming.Vec3 {
	around := surroundings{
		get:    get,
		solid:  func(v Voxel) bool { return material(v).Solid() },
		liquid: func(v Voxel) bool { return material(v).Liquid },
	}
	way.Y = 0
	if math.IsNaN(up) {
		up = 0
	}
	for ; dt > 0; dt -= strideTime {
		eye = w.stride(around, eye, way, min(max(up, -1), 1), min(dt, strideTime).Seconds())
	}
	return eye
}

// surroundings is the world as a walker meets it.
type surroundings struct {
	get           func(streaming.Coord) (*Chunk, bool)
	solid, liquid func(Voxel) bool
}

// is reports whether the voxel at a point is there and passes a test.
func (s surroundings) is(p streaming.Vec3, test func(Voxel) bool) bool {
	return Raycast(s.get, p, streaming.Vec3{}, 0, test).Kind == Blocked
}

// stride moves the walker for a short time.
func (w *Walker) stride(around surroundings, eye, way streaming.Vec3, up, seconds float64) streaming.Vec3 {
	knees := eye.Sub(streaming.Vec3{Y: EyeHeight - kneeHeight})
	if around.is(knees, around.solid) {
		*w = Walker{}
		eye.Y = math.Floor(knees.Y) + 1 + EyeHeight
		return eye
	}
	w.Swimming = around.is(knees, around.liquid)
	speed := float64(walkSpeed)
	switch {
	case w.Swimming:
		speed = swimSpeed
		w.rise += (up*swimSpeed - (1-math.Abs(up))*sinkSpeed - w.rise) * drag * seconds
	case w.Standing && up > 0:
		w.rise = jumpSpeed
	default:
		w.rise = max(w.rise-gravity*seconds, -maxFallSpeed)
	}
	eye = eye.Add(w.advance(around, eye, way.Scale(speed*seconds)))

	lo, hi := w.Body(eye)
	hit := Sweep(around.get, lo, hi, streaming.Vec3{Y: w.rise * seconds}, around.solid)
	w.Standing = hit.Kind == Blocked && w.rise < 0
	if hit.Kind == Blocked {
		w.rise = 0
	}
	return eye.Add(hit.Moved)
}

// advance returns how far a level move gets along any wall. With a foothold it steps onto a ledge, if that gets further.
func (w *Walker) advance(around surroundings, eye, move streaming.Vec3) streaming.Vec3 {
	lo, hi := w.Body(eye)
	// through returns where the body ends after each of the moves in turn.
	through := func(moves ...streaming.Vec3) (total streaming.Vec3) {
		for _, m := range moves {
			moved, _ := Slide(around.get, lo.Add(total), hi.Add(total), m, around.solid)
			total = total.Add(moved)
		}
		return total
	}
	moved := through(move)
	if (w.Standing || w.Swimming) && moved != move {
		// Half a voxel more lets a swimmer, whose feet hang below the surface, onto the shore.
		lift := through(streaming.Vec3{Y: stepHeight + 0.5})
		if over := through(lift, move, lift.Scale(-1)); over.Dot(move) > moved.Dot(move)+1e-9 {
			return over
		}
	}
	return moved
}
