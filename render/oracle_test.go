package render

import (
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

type (
	vec  = [3]float64
	cell = [3]int64
)

// oracle draws on the CPU, one voxel at a time, in float64 world coordinates.
// It uses nothing of the renderer but the sun's direction.
type oracle struct {
	chunks  chunks
	grid    streaming.GridInfo
	colorOf func(voxel.Voxel) color.RGBA
	options Options

	last      streaming.Coord
	lastChunk *voxel.Chunk
}

// at also reports whether the voxel is in view.
func (o *oracle) at(p cell) (voxel.Voxel, bool) {
	c, x, y, z := voxel.Locate(p[0], p[1], p[2])
	if !o.grid.Box.Contains(c) {
		return 0, false
	}
	if o.lastChunk == nil || c != o.last {
		if o.last, o.lastChunk = c, o.chunks[c]; o.lastChunk == nil {
			o.lastChunk = new(voxel.Chunk)
		}
	}
	return o.lastChunk.At(x, y, z), true
}

// cast walks from the voxel p. It returns the voxel hit, its distance, and the
// axis through which the ray entered it, which is -1 if it began there.
func (o *oracle) cast(from, dir vec, p cell) (hit cell, t float64, axis int, ok bool) {
	lo, hi := ints(o.grid.Box.Min), ints(o.grid.Box.Max)
	var step cell
	var next vec
	wall := func(a int) float64 { return (float64(p[a]+max(step[a], 0)) - from[a]) / dir[a] }
	for a := range 3 {
		step[a] = int64(math.Copysign(1, dir[a]))
		if next[a] = wall(a); dir[a] == 0 {
			next[a] = math.Inf(1)
		}
	}
	for axis = -1; ; {
		v, inView := o.at(p)
		if v != 0 {
			return p, t, axis, true
		}
		for a := 0; a < 3 && !inView; a++ {
			if (p[a]>>5 > hi[a] && dir[a] >= 0) || (p[a]>>5 < lo[a] && dir[a] <= 0) {
				return p, t, axis, false
			}
		}
		axis = 0
		for a := 1; a < 3; a++ {
			if next[a] < next[axis] {
				axis = a
			}
		}
		t = next[axis]
		p[axis] += step[axis]
		next[axis] = wall(axis)
	}
}

func (o *oracle) pixel(eye, dir vec) vec {
	toSun := vec{sun.X, sun.Y, sun.Z}
	far := vec{0.58, 0.72, 0.88}
	if dir[1] > 0 {
		far = vec{0.27, 0.50, 0.86}
	}
	backdrop := lerp(vec{0.78, 0.87, 0.96}, far, 1.1*dir[1]*dir[1]/(dir[1]*dir[1]+0.1))
	backdrop = addScaled(backdrop, vec{0.34, 0.24, 0.06}, math.Pow(max(dot(dir, toSun), 0), 8))
	sky := addScaled(backdrop, vec{1, 0.9, 0.7}, smoothstep(0.9990, 0.9996, dot(dir, toSun)))

	p, t, axis, ok := o.cast(eye, dir, cell{int64(math.Floor(eye[0])), int64(math.Floor(eye[1])), int64(math.Floor(eye[2]))})
	if !ok {
		return sky
	}
	light := vec{0.04, 0.04, 0.04}
	if axis >= 0 {
		var normal vec
		normal[axis] = -math.Copysign(1, dir[axis])
		above, at := p, addScaled(eye, dir, t)
		above[axis] += int64(normal[axis])
		open, sunlit := o.openness(above, axis, at), max(dot(normal, toSun), 0)
		if !o.options.NoShadows && sunlit > 0 {
			if _, _, _, blocked := o.cast(at, toSun, above); blocked {
				sunlit = 0
			}
		}
		skyShare := 0.5 + dot(normal, vec{0.08, 0.5, 0.06}) + vec{-0.16, 0, 0.12}[axis]
		light = addScaled(vec{}, lerp(vec{0.17, 0.16, 0.16}, vec{0.35, 0.41, 0.52}, skyShare), open)
		light = addScaled(light, vec{0.96, 0.86, 0.68}, sunlit*(1+open)/2)
	}
	v, _ := o.at(p)
	c := o.colorOf(v)
	surface := vec{float64(c.R), float64(c.G), float64(c.B)}
	for i := range surface {
		surface[i] *= math.Sqrt(light[i]) / 255
	}
	if o.options.NoFog {
		return surface
	}
	reach := ints(o.grid.Reach)
	var depth2 float64
	for a := range 3 {
		d := t * dir[a] / float64(reach[a]*voxel.ChunkSize)
		depth2 += d * d
	}
	fog := math.Pow(smoothstep(0.6, 1, math.Sqrt(depth2)), 2)
	fog += (1 - fog) * 0.22 * depth2
	return lerp(surface, lerp(backdrop, sky, fog*fog), fog)
}

func (o *oracle) openness(above cell, axis int, at vec) float64 {
	u, v := (axis+1)%3, (axis+2)%3
	du, dv := at[u]-float64(above[u])-0.5, at[v]-float64(above[v])-0.5
	occupied := func(i, j int64) float64 {
		p := above
		p[u] += i * int64(math.Copysign(1, du))
		p[v] += j * int64(math.Copysign(1, dv))
		material, _ := o.at(p)
		return float64(min(material, 1))
	}
	a, b := occupied(1, 0), occupied(0, 1)
	s, t := math.Abs(du), math.Abs(dv)
	return 1 - 0.95*(a*s*(1-t)+b*t*(1-s)+max(occupied(1, 1), a*b)*s*t)
}

func (o *oracle) picture(cam camera.Camera, size image.Point) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: size})
	w, h := float64(size.X), float64(size.Y)
	level := func(f float64) uint8 { return uint8(math.Round(255 * min(f, 1))) }
	for y := range size.Y {
		for x := range size.X {
			d := cam.Ray((2*float64(x)+1)/w-1, 1-(2*float64(y)+1)/h, w/h)
			c := o.pixel(vec{cam.Pos.X, cam.Pos.Y, cam.Pos.Z}, vec{d.X, d.Y, d.Z})
			img.SetRGBA(x, y, color.RGBA{level(c[0]), level(c[1]), level(c[2]), 255})
		}
	}
	return img
}

// matchOracle fails unless r draws the chunks as the oracle does, on 99.9% of pixels.
func matchOracle(t *testing.T, r *Renderer, all chunks, cam camera.Camera, grid streaming.GridInfo, size image.Point) float64 {
	t.Helper()
	o := oracle{chunks: all, grid: grid, colorOf: r.textures.palette.colorOf, options: r.Options()}
	share := agreement(picture(t, r, cam, grid, size), o.picture(cam, size))
	if share < 0.999 {
		t.Fatalf("from %+v, %.3f%% of pixels agree with the oracle; want 99.9%%", cam, 100*share)
	}
	return share
}

func dot(a, b vec) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

func addScaled(a, b vec, k float64) vec { return vec{a[0] + k*b[0], a[1] + k*b[1], a[2] + k*b[2]} }

func lerp(a, b vec, k float64) vec { return addScaled(addScaled(a, a, -k), b, k) }

func smoothstep(lo, hi, x float64) float64 {
	x = min(max((x-lo)/(hi-lo), 0), 1)
	return x * x * (3 - 2*x)
}
