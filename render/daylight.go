package render

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// moonrise is the height of the sun at which the moon takes over. Neither gives any light then.
const moonrise = -0.2

// skies has the light at some heights of the sun, from low to high.
var skies = [...]struct {
	height float64
	light  Light
}{
	{-0.4, Light{
		SunLight: RGB{0.05, 0.065, 0.11}, SkyLight: RGB{0.022, 0.03, 0.065}, GroundLight: RGB{0.01, 0.012, 0.022},
		CaveLight: RGB{0.06, 0.053, 0.046},
		Zenith:    RGB{0.015, 0.025, 0.08}, Horizon: RGB{0.07, 0.10, 0.19}, Nadir: RGB{0.04, 0.06, 0.12},
		Glow: RGB{0.04, 0.05, 0.07}, Disc: RGB{0.75, 0.77, 0.75},
	}},
	{moonrise, Light{
		SkyLight: RGB{0.04, 0.048, 0.10}, GroundLight: RGB{0.016, 0.017, 0.03},
		CaveLight: RGB{0.06, 0.053, 0.046},
		Zenith:    RGB{0.04, 0.06, 0.18}, Horizon: RGB{0.19, 0.18, 0.31}, Nadir: RGB{0.08, 0.09, 0.17},
	}},
	{-0.02, Light{
		SkyLight: RGB{0.15, 0.14, 0.22}, GroundLight: RGB{0.07, 0.05, 0.06},
		CaveLight: RGB{0.13, 0.115, 0.10},
		Zenith:    RGB{0.15, 0.20, 0.44}, Horizon: RGB{0.70, 0.47, 0.44}, Nadir: RGB{0.27, 0.24, 0.35},
		Glow: RGB{0.45, 0.17, 0}, Disc: RGB{0.6, 0.25, 0.05},
	}},
	{0.1, Light{
		SunLight: RGB{1.05, 0.48, 0.17}, SkyLight: RGB{0.22, 0.22, 0.32}, GroundLight: RGB{0.12, 0.09, 0.08},
		CaveLight: RGB{0.18, 0.16, 0.14},
		Zenith:    RGB{0.22, 0.33, 0.62}, Horizon: RGB{0.90, 0.69, 0.56}, Nadir: RGB{0.44, 0.42, 0.52},
		Glow: RGB{0.45, 0.22, 0}, Disc: RGB{1, 0.6, 0.25},
	}},
	{0.45, DefaultLight()},
}

// Daylight returns the light at an hour of the day, from 0 to 24; other hours wrap
// round. The sun rises towards +X at 6, stands high on the side of +Z at 12, and
// sets at 18. The moon is opposite it. The light changes smoothly with the hour.
func Daylight(hour float64) Light {
	sin, cos := math.Sincos((math.Mod(hour, 24) - 6) * math.Pi / 12)
	sun := streaming.Vec3{X: cos, Y: 0.88 * sin, Z: 0.47 * sin}.Unit()

	i := 1
	for i < len(skies)-1 && sun.Y > skies[i].height {
		i++
	}
	low, high := skies[i-1], skies[i]
	share := float32(min(max((sun.Y-low.height)/(high.height-low.height), 0), 1))
	light, to := low.light, high.light.colors()
	for n, c := range light.colors() {
		for channel := range c {
			c[channel] = c[channel]*(1-share) + to[n][channel]*share
		}
	}
	if light.Sun = sun; sun.Y < moonrise {
		light.Sun = sun.Scale(-1)
	}
	return light
}
