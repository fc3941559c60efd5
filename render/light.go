package render

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// RGB is a colour or an amount of light: red, green and blue, with 1 for full brightness.
type RGB [3]float32

// Light is the sun, the sky and the fog. The zero Light stands for [DefaultLight].
// To change a part, start from that or from [Daylight].
type Light struct {
	// Sun is the direction to the sun, or at night to the moon. Its length does not matter.
	Sun streaming.Vec3
	// SunLight falls on faces that the sun reaches. SkyLight comes from above and
	// GroundLight from below, also in shadow. With [Options.DarkCaves], CaveLight
	// takes the place of those two underground. All four are linear, so they add up.
	SunLight, SkyLight, GroundLight, CaveLight RGB
	// Zenith, Horizon and Nadir are the sRGB colours of the sky straight up, level and
	// straight down. Fog has the colour of the sky behind it, which is mostly Horizon.
	Zenith, Horizon, Nadir RGB
	// Glow is added to the sky around the sun, and Disc on the sun itself.
	Glow, Disc RGB
	// Visibility is the distance in voxels at which fog is complete, if that is
	// nearer than the edge of the view. Zero means the edge.
	Visibility float64
}

// DefaultLight returns a clear day, with the sun behind the right shoulder of a camera with yaw 0.
func DefaultLight() Light {
	return Light{
		Sun:      streaming.Vec3{X: 0.58, Y: 0.74, Z: 0.31}.Unit(),
		SunLight: RGB{0.96, 0.86, 0.68}, SkyLight: RGB{0.35, 0.41, 0.52}, GroundLight: RGB{0.17, 0.16, 0.16},
		CaveLight: RGB{0.22, 0.195, 0.17},
		Zenith:    RGB{0.27, 0.50, 0.86}, Horizon: RGB{0.78, 0.87, 0.96}, Nadir: RGB{0.58, 0.72, 0.88},
		Glow: RGB{0.34, 0.24, 0.06}, Disc: RGB{1, 0.9, 0.7},
	}
}

// colors lists the fields that are colours, in the order of colorNames.
func (l *Light) colors() [len(colorNames)]*RGB {
	return [...]*RGB{&l.SunLight, &l.SkyLight, &l.GroundLight, &l.CaveLight, &l.Zenith, &l.Horizon, &l.Nadir, &l.Glow, &l.Disc}
}

var colorNames = [...]string{"SunLight", "SkyLight", "GroundLight", "CaveLight", "Zenith", "Horizon", "Nadir", "Glow", "Disc"}

// settled returns the light as the shader takes it, or an error for one that makes no sense.
func (l Light) settled() (Light, error) {
	if l == (Light{}) {
		return DefaultLight(), nil
	}
	longest := max(math.Abs(l.Sun.X), math.Abs(l.Sun.Y), math.Abs(l.Sun.Z))
	if longest == 0 || math.IsNaN(longest) || math.IsInf(longest, 0) {
		return l, fmt.Errorf("%w: the sun's direction %v must be finite and not zero; start from render.DefaultLight", streaming.ErrInvalid, l.Sun)
	}
	l.Sun = streaming.Vec3{X: l.Sun.X / longest, Y: l.Sun.Y / longest, Z: l.Sun.Z / longest}.Unit()
	const brightest = 1000
	for i, c := range l.colors() {
		if sound := min(c[0], c[1], c[2]) >= 0 && max(c[0], c[1], c[2]) <= brightest; !sound {
			return l, fmt.Errorf("%w: the light's %s %v must be from 0 to %d", streaming.ErrInvalid, colorNames[i], *c, brightest)
		}
	}
	if l.Visibility == 0 || l.Visibility >= 1 {
		return l, nil
	}
	return l, fmt.Errorf("%w: visibility %v must be 0, or 1 voxel or more", streaming.ErrInvalid, l.Visibility)
}
