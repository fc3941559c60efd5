package render

import (
	_ "embed" // for the shader
	"math"
	"strings"

	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// AtmosphereGLSL is the GLSL with which the renderer lights and fogs its voxels, for
// the shaders of meshes. Put it after the #version line, and call [Atmosphere.SetUniforms]
// for each frame. It gives two functions, and its other names all begin with "air":
//
//	vec3 applyLight(vec3 albedo, vec3 normal)
//	vec3 applyFog(vec3 color, vec3 fromEye) // fromEye is the position less the eye's
var AtmosphereGLSL = "uniform vec3 " + strings.Join(airVectors, ", ") + ";\n" + atmosphereSource

//go:embed shaders/atmosphere.glsl
var atmosphereSource string

// levelsHaze is the Haze of a view with several levels.
const levelsHaze = 0.65

// Atmosphere is the light and the fog of one picture, as data.
type Atmosphere struct {
	// Light has a Sun of length 1.
	Light Light
	// FogAhead and FogBehind hold, towards + and - on each axis, one over the
	// distance at which fog is complete, or 0 for no fog on that side.
	FogAhead, FogBehind [3]float32
	// Haze is the share of a colour that haze hides at an endless distance. At 5,000
	// voxels it hides half of that. A view with one level has none.
	Haze float32
	// Cover is how far underground the eye is, from 0 to 1. It is 0 without [Options.DarkCaves].
	Cover float32
}

func (a *Atmosphere) set(p gpu.Program) {
	sun := floats(a.Light.Sun)
	for axis, v := range sun {
		if math.Abs(float64(v)) < 1e-9 {
			sun[axis] = 1e-9 // rays divide by it
		}
	}
	p.Set("airSun", gpu.Vec3(sun))
	for i, c := range a.Light.colors() {
		p.Set(airVectors[i], gpu.Vec3(*c))
	}
	p.Set("airFogAhead", gpu.Vec3(a.FogAhead))
	p.Set("airFogBehind", gpu.Vec3(a.FogBehind))
	p.Set("airHaze", gpu.Float(a.Haze))
	p.Set("airCover", gpu.Float(a.Cover))
}

// airVectors names the vec3 uniforms of atmosphere.glsl, the colours first.
var airVectors = func() (names []string) {
	for _, name := range colorNames {
		names = append(names, "air"+name)
	}
	return append(names, "airSun", "airFogAhead", "airFogBehind")
}()

// addFog closes the view with fog. The fog is complete at the least distance from the viewer
// to the edge of its box, so the edge never shows as the box steps along. A side
// with nothing beyond it gets no fog.
func (a *Atmosphere) addFog(v view, bounds *streaming.Box) {
	center, reach := ints(v.grid.Center), ints(v.grid.Reach)
	lo, hi := ints(v.grid.Box.Min), ints(v.grid.Box.Max)
	for axis := range 3 {
		if reach[axis] > 0 {
			rate := 1 / float32(reach[axis]*voxel.ChunkSize<<v.top)
			if hi[axis] >= center[axis]+reach[axis] && (bounds == nil || hi[axis] < ints(bounds.Max)[axis]>>v.top) {
				a.FogAhead[axis] = rate
			}
			if lo[axis] <= center[axis]-reach[axis] && (bounds == nil || lo[axis] > ints(bounds.Min)[axis]>>v.top) {
				a.FogBehind[axis] = rate
			}
		}
	}
	a.closeFogAt(v.roundSight())
	a.closeFogAt(a.Light.Visibility)
	if v.top > 0 {
		a.Haze = levelsHaze
	}
}

// closeFogAt has the fog complete on all sides by a distance, unless that is 0.
func (a *Atmosphere) closeFogAt(distance float64) {
	if distance <= 0 {
		return
	}
	rate := float32(1 / distance)
	for axis := range 3 {
		a.FogAhead[axis], a.FogBehind[axis] = max(a.FogAhead[axis], rate), max(a.FogBehind[axis], rate)
	}
}

// roundSight returns how far an eye anywhere in the viewer's chunk can see before a
// round view ends. It returns 0 if the view is a box, or its rounding cuts nothing off.
func (v view) roundSight() float64 {
	ball := v.ball()
	if ball.Radius < 2 || v.ballHoldsBox() {
		return 0
	}
	// Chunks are in view up to about half a chunk past the radius, from middle to middle.
	// Two points in them can be nearer than that by a chunk's diagonal, which is 1.73.
	const margin = 1.25
	return math.Ldexp((float64(ball.Radius)-margin)*voxel.ChunkSize, int(v.top))
}

// ballHoldsBox reports whether the view has all the corners of its box, as it may once bounds or a cap have cut that.
func (v view) ballHoldsBox() bool {
	farthest := func(lo, hi, center int32) int32 {
		if int64(center)-int64(lo) > int64(hi)-int64(center) {
			return lo
		}
		return hi
	}
	b, c := v.grid.Box, v.grid.Center
	return v.ball().Contains(streaming.Coord{X: farthest(b.Min.X, b.Max.X, c.X), Y: farthest(b.Min.Y, b.Max.Y, c.Y), Z: farthest(b.Min.Z, b.Max.Z, c.Z)})
}
