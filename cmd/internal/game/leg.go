package game

import (
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
)

// leg is one flight of a route.
type leg struct {
	to    camera.Camera
	time  time.Duration
	hills []hill
}

// hill asks for a flight to be height above the straight line at the share at of its length.
type hill struct{ at, height float64 }

// flight is a [streaming.Curve] that rises over the hills of its leg. One arc
// would have to climb into the fog to clear a mountain near either end.
type flight struct {
	*camera.Flight
	from streaming.Vec3
	leg  leg
}

func newFlight(from camera.Camera, l leg) *flight {
	return &flight{camera.NewFlight(from, l.to, l.time), from.Pos, l}
}

// At returns the position after the share t of the time.
func (f *flight) At(t float64) streaming.Vec3 { return f.lift(f.Flight.At(t)) }

// Advance lets dt pass and returns the camera.
func (f *flight) Advance(dt time.Duration) camera.Camera {
	c := f.Flight.Advance(dt)
	c.Pos = f.lift(c.Pos)
	return c
}

// lift raises a point of the straight line. Each hill gives a smooth bump that is zero at both ends.
func (f *flight) lift(p streaming.Vec3) streaming.Vec3 {
	way := f.leg.to.Pos.Sub(f.from)
	k, rise := p.Sub(f.from).Dot(way)/way.Dot(way), 0.0
	for _, h := range f.leg.hills {
		u := min(k/h.at, (1-k)/(1-h.at))
		rise = max(rise, h.height*u*(2-u))
	}
	p.Y += rise
	return p
}
