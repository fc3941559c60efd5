package camera

import (
	"math"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// Flight moves a camera from one place to another, starting and stopping gently.
// It is a curve that a streamer's Predict can load ahead of. The zero Flight is
// one that is over. A Flight belongs to one goroutine: its streamer's, if it has one.
type Flight struct {
	from, to          Camera
	elapsed, duration time.Duration
	animating         bool
	completed         bool
}

// NewFlight starts a flight. With a duration of zero or less it arrives at the first [Flight.Advance].
func NewFlight(from, to Camera, duration time.Duration) *Flight {
	return &Flight{from: from, to: to, duration: max(duration, 1), animating: true}
}

// Advance lets dt pass and returns the camera. The last step gives exactly the
// destination; after that, or after [Flight.Cancel], the camera stays where it is.
func (f *Flight) Advance(dt time.Duration) Camera {
	if f.animating {
		left := f.duration - f.elapsed
		if f.duration == 1 || dt >= left {
			f.elapsed, f.animating, f.completed = f.duration, false, true
		} else {
			f.elapsed += max(dt, 0)
		}
	}
	if f.elapsed == f.duration {
		return f.to
	}
	t := float64(f.elapsed) / float64(f.duration)
	k := ease(t)
	c := Camera{
		Pos:   f.At(t),
		Yaw:   math.Remainder(f.from.Yaw+k*math.Remainder(f.to.Yaw-f.from.Yaw, 360), 360), // the shorter way round
		Pitch: f.from.Pitch + k*(f.to.Pitch-f.from.Pitch),
		FOV:   f.from.FOV,
	}
	if f.from.FOV != f.to.FOV {
		c.FOV = f.from.fov() + k*(f.to.fov()-f.from.fov())
	}
	return c
}

// At returns the position after the share t of the duration, from 0 to 1.
func (f *Flight) At(t float64) streaming.Vec3 {
	if t >= 1 {
		return f.to.Pos
	}
	return f.from.Pos.Add(f.to.Pos.Sub(f.from.Pos).Scale(ease(max(t, 0))))
}

// Progress returns the share of the duration that has passed. It is 1 once
// the flight is over, cancelled or not, since nothing then lies ahead.
func (f *Flight) Progress() float64 {
	if !f.animating {
		return 1
	}
	return float64(f.elapsed) / float64(f.duration)
}

// IsAnimating reports whether the flight is under way.
func (f *Flight) IsAnimating() bool { return f.animating }

// TakeCompleted returns true once, at its first call after the flight has arrived.
func (f *Flight) TakeCompleted() bool {
	completed := f.completed
	f.completed = false
	return completed
}

// Cancel stops the flight where it is, so that it never arrives.
func (f *Flight) Cancel() { f.animating = false }

func ease(t float64) float64 { return t * t * (3 - 2*t) }
