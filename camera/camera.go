package camera

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// DefaultFOV is the vertical field of view of a Camera whose FOV is zero.
const DefaultFOV = 60

const degree = math.Pi / 180

// Camera is a perspective viewer. The zero Camera stands at the origin and looks along -Z.
// It is a plain value: copy it to use it on another goroutine.
type Camera struct {
	// Pos is the position of the eye in world units.
	Pos streaming.Vec3
	// Yaw turns to the right: 0 looks along -Z and 90 along +X.
	Yaw float64
	// Pitch tilts upwards: -90 looks straight down.
	Pitch float64
	// FOV is the vertical field of view, below 180. Zero means [DefaultFOV].
	FOV float64
}

// Validate reports a field that no picture can be drawn from. The error wraps [streaming.ErrInvalid].
func (c Camera) Validate() error {
	for _, f := range [...]float64{c.Pos.X, c.Pos.Y, c.Pos.Z, c.Yaw, c.Pitch} {
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return fmt.Errorf("%w: camera position %v, yaw %v and pitch %v must all be finite", streaming.ErrInvalid, c.Pos, c.Yaw, c.Pitch)
		}
	}
	if c.FOV >= 0 && c.FOV < 180 {
		return nil
	}
	return fmt.Errorf("%w: camera field of view %v must be between 0 and 180 degrees", streaming.ErrInvalid, c.FOV)
}

// Forward returns the unit vector into the screen.
func (c Camera) Forward() streaming.Vec3 {
	sinYaw, cosYaw := math.Sincos(c.Yaw * degree)
	sinPitch, cosPitch := math.Sincos(c.Pitch * degree)
	return streaming.Vec3{X: sinYaw * cosPitch, Y: sinPitch, Z: -cosYaw * cosPitch}
}

// Right returns the unit vector to the right of the screen. It is always level.
func (c Camera) Right() streaming.Vec3 {
	sinYaw, cosYaw := math.Sincos(c.Yaw * degree)
	return streaming.Vec3{X: cosYaw, Z: sinYaw}
}

// Up returns the unit vector to the top of the screen.
func (c Camera) Up() streaming.Vec3 { return c.Right().Cross(c.Forward()) }

// View returns the direction and frustum for a loader, given the screen's width divided by its height.
func (c Camera) View(aspect float64) streaming.View {
	return streaming.View{Forward: c.Forward(), Up: c.Up(), FOV: c.fov(), Aspect: aspect}
}

// Ray returns the unit direction through a point of the screen. Both x and y run
// from -1 to 1, rightwards and upwards. An aspect of zero means 1.
func (c Camera) Ray(x, y, aspect float64) streaming.Vec3 {
	halfW, halfH := c.halfScreen(aspect)
	return c.Forward().Add(c.Right().Scale(x * halfW)).Add(c.Up().Scale(y * halfH)).Unit()
}

// Turn adds to the angles, as a mouse does. Yaw wraps into -180 to 180, and pitch stops at the vertical.
func (c *Camera) Turn(yaw, pitch float64) {
	c.Yaw = math.Remainder(c.Yaw+yaw, 360)
	c.Pitch = min(max(c.Pitch+pitch, -90), 90)
}

// LookAt turns the camera to face target. An angle that the target leaves open stays as it is.
func (c *Camera) LookAt(target streaming.Vec3) {
	d := target.Sub(c.Pos)
	level := math.Hypot(d.X, d.Z)
	if level > 0 {
		c.Yaw = math.Atan2(d.X, -d.Z) / degree
	}
	if level > 0 || d.Y != 0 {
		c.Pitch = math.Atan2(d.Y, level) / degree
	}
}

// Fit keeps the camera's angles and moves it to the nearest place from which all
// of the box from lo to hi is on screen. An aspect of zero means 1.
func (c *Camera) Fit(lo, hi streaming.Vec3, aspect float64) {
	halfW, halfH := c.halfScreen(aspect)
	forward, half := c.Forward(), hi.Sub(lo).Scale(0.5)
	// reach is how far the box extends from its middle along v.
	reach := func(v streaming.Vec3) float64 {
		return math.Abs(v.X*half.X) + math.Abs(v.Y*half.Y) + math.Abs(v.Z*half.Z)
	}
	// touch makes two opposite edges of the screen touch the box. It steps aside
	// from the box's middle, or perspective would waste room on one side.
	touch := func(axis streaming.Vec3, slope float64) (shift streaming.Vec3, distance float64) {
		plus, minus := reach(axis.Scale(1/slope).Sub(forward)), reach(axis.Scale(-1/slope).Sub(forward))
		return axis.Scale(slope * (plus - minus) / 2), (plus + minus) / 2
	}
	right, forWidth := touch(c.Right(), halfW)
	up, forHeight := touch(c.Up(), halfH)
	c.Pos = lo.Add(half).Add(right).Add(up).Sub(forward.Scale(max(forWidth, forHeight)))
}

func (c Camera) fov() float64 {
	if c.FOV == 0 {
		return DefaultFOV
	}
	return c.FOV
}

// halfScreen returns half the size of the screen at distance 1.
func (c Camera) halfScreen(aspect float64) (w, h float64) {
	if aspect == 0 {
		aspect = 1
	}
	h = math.Tan(c.fov() * degree / 2)
	return h * aspect, h
}
