package render

import (
	"image"
	"image/color"
	"iter"
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

type (
	vec  = [3]float64
	cell = [3]int64
)

// cut is the chunks that are shown, at any levels.
type cut map[lod.Key]*voxel.Chunk

func (all chunks) asCut() cut {
	shown := cut{}
	for c, chunk := range all {
		shown[lod.Key{Pos: c}] = chunk
	}
	return shown
}

// oracle draws on the CPU, one voxel at a time, in float64 world coordinates.
// It shares no code with the renderer, and takes from it only what its user gave it.
type oracle struct {
	shown      cut
	grid       streaming.GridInfo // of the coarsest level
	top        uint8
	materialOf func(voxel.Voxel) voxel.Material
	options    Options
	light      Light

	last      lod.Key
	lastChunk *voxel.Chunk
}

func newOracle(r *Renderer, shown cut, grids ...streaming.GridInfo) *oracle {
	top := len(grids) - 1
	return &oracle{
		shown: shown, grid: grids[top], top: uint8(top),
		materialOf: r.store.materialOf, options: r.Options(), light: r.Light(),
	}
}

func keyAt(p cell, level uint8) lod.Key {
	return lod.Key{Level: level, Pos: streaming.Coord{X: int32(p[0] >> (5 + level)), Y: int32(p[1] >> (5 + level)), Z: int32(p[2] >> (5 + level))}}
}

// at returns what is shown at a voxel of level 0, and its level. It also returns
// the side of the cube around p that is known to be the same, which is larger in an empty chunk.
func (o *oracle) at(p cell) (v voxel.Voxel, level uint8, side int64) {
	if o.lastChunk == nil || keyAt(p, o.last.Level) != o.last {
		if !o.inView(keyAt(p, o.top).Pos) {
			return 0, 0, voxel.ChunkSize << o.top
		}
		for o.lastChunk = nil; o.lastChunk == nil; level++ {
			if level > o.top {
				return 0, 0, voxel.ChunkSize
			}
			o.last = keyAt(p, level)
			o.lastChunk = o.shown[o.last]
		}
	}
	level = o.last.Level
	if fill, uniform := o.lastChunk.Uniform(); uniform && fill == 0 {
		return 0, level, voxel.ChunkSize << level
	}
	return o.lastChunk.At(int(p[0]>>level&31), int(p[1]>>level&31), int(p[2]>>level&31)), level, 1 << level
}

func (o *oracle) inView(c streaming.Coord) bool {
	var square, radius int64
	for a, x := range ints(c) {
		d := x - ints(o.grid.Center)[a]
		square, radius = square+d*d, max(radius, ints(o.grid.Reach)[a])
	}
	return o.grid.Box.Contains(c) && (!o.grid.Round || square <= radius*(radius+1))
}

// visit is a voxel on a ray's way.
type visit struct {
	p     cell
	v     voxel.Voxel
	level uint8
	t     float64
	axis  int  // through which the ray entered; -1 if it began there
	asTop bool // that face is a side of a coarse liquid, and is shaded as its top
}

// walk yields the voxels along a ray from the voxel p, until it has left the view for good.
func (o *oracle) walk(from, dir vec, p cell) iter.Seq[visit] {
	return func(yield func(visit) bool) {
		lo, hi := ints(o.grid.Box.Min), ints(o.grid.Box.Max)
		for at := (visit{p: p, axis: -1}); ; {
			var side int64
			if at.v, at.level, side = o.at(at.p); !yield(at) {
				return
			}
			at.t = math.Inf(1)
			for a, x := range at.p {
				if c := x >> (5 + o.top); (c > hi[a] && dir[a] >= 0) || (c < lo[a] && dir[a] <= 0) {
					return
				}
				wall := x &^ (side - 1)
				if dir[a] > 0 {
					wall += side
				}
				if t := (float64(wall) - from[a]) / dir[a]; dir[a] != 0 && t < at.t {
					at.t, at.axis = t, a
				}
			}
			for a, x := range at.p {
				first := x &^ (side - 1)
				switch {
				case a != at.axis:
					at.p[a] = min(max(int64(math.Floor(from[a]+dir[a]*at.t)), first), first+side-1)
				case dir[a] > 0:
					at.p[a] = first + side
				default:
					at.p[a] = first - 1
				}
			}
		}
	}
}

// blocks reports whether a voxel is a whole opaque cube.
func (o *oracle) blocks(v voxel.Voxel) bool {
	if v == 0 {
		return false
	}
	m := o.materialOf(v)
	return !m.Invisible && m.Transparency == 0 && m.Shape == voxel.Shape{}
}

func (o *oracle) sun() vec { return vec{o.light.Sun.X, o.light.Sun.Y, o.light.Sun.Z} }

// sky returns the sky, with so much of the sun's disc.
func (o *oracle) sky(dir vec, disc float64) vec {
	far := o.light.Nadir
	if dir[1] > 0 {
		far = o.light.Zenith
	}
	sky := lerp(wide(o.light.Horizon), wide(far), 1.1*dir[1]*dir[1]/(dir[1]*dir[1]+0.1))
	sky = addScaled(sky, wide(o.light.Glow), math.Pow(max(dot(dir, o.sun()), 0), 8))
	return addScaled(sky, wide(o.light.Disc), disc*smoothstep(0.9990, 0.9996, dot(dir, o.sun())))
}

// fogEnd returns the distance at which fog is complete.
func (o *oracle) fogEnd(dir vec) float64 {
	var sum float64
	for a, chunks := range ints(o.grid.Reach) {
		reach := float64(chunks * voxel.ChunkSize << o.top)
		if o.grid.Round {
			reach -= float64(int(40) << o.top)
		}
		if o.light.Visibility > 0 {
			reach = min(reach, o.light.Visibility)
		}
		if !o.options.NoFog {
			sum += dir[a] * dir[a] / reach / reach
		}
	}
	return 1 / math.Sqrt(sum)
}

func (o *oracle) fogged(c, dir vec, t float64) vec {
	depth := t / o.fogEnd(dir)
	fog := math.Pow(smoothstep(0.6, 1, depth), 2)
	fog += (1 - fog) * 0.22 * depth * depth
	if o.top > 0 && !o.options.NoFog {
		fog += (1 - fog) * 0.65 * t / (t + 5000)
	}
	return lerp(c, o.sky(dir, fog*fog), fog)
}

func (o *oracle) albedo(at visit) vec {
	c := o.materialOf(at.v).Color
	albedo := vec{float64(c.R) / 255, float64(c.G) / 255, float64(c.B) / 255}
	if o.options.TintLevels && o.top > 0 {
		tints := [...]vec{{1, 1, 1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 0}, {1, 0, 1}, {0, 1, 1}, {}}
		return lerp(albedo, tints[at.level%8], 0.4)
	}
	return albedo
}

// shade returns the colour of the face through which a ray entered a voxel, and how much of the sun reaches it.
// blur may change that amount.
func (o *oracle) shade(eye, dir vec, at visit, blur func(sun float64) float64) (c vec, sun float64) {
	m, point := o.materialOf(at.v), addScaled(eye, dir, at.t)
	normal, axis, open, sun := vec{0, 1, 0}, 1, 1.0, 0.2
	if at.axis >= 0 {
		normal, axis, sun = vec{}, at.axis, 1
		normal[axis] = -math.Copysign(1, dir[axis])
		above := at.p
		if m.Shape == (voxel.Shape{}) {
			above[axis] += int64(normal[axis])
			open = o.openness(above, axis, point, at.level)
		}
		if at.asTop {
			normal, axis, open = vec{0, 1, 0}, 1, 1
		}
		if !o.options.NoShadows && dot(normal, o.sun()) > 0 {
			for on := range o.walk(point, o.sun(), above) {
				if o.blocks(on.v) {
					sun = 0
					break
				}
			}
		}
		sun = blur(sun)
	}
	skyShare := 0.5 + dot(normal, vec{0.08, 0.5, 0.06}) + vec{-0.16, 0, 0.12}[axis]
	light := addScaled(vec{}, lerp(wide(o.light.GroundLight), wide(o.light.SkyLight), skyShare), open)
	light = addScaled(light, wide(o.light.SunLight), sun*max(dot(normal, o.sun()), 0)*(1+open)/2)
	if at.axis < 0 && m.Transparency == 0 {
		light = vec{0.04, 0.04, 0.04}
	}
	c = o.albedo(at)
	for i := range c {
		c[i] *= float64(m.Emission) + (1-float64(m.Emission))*math.Sqrt(light[i])
	}
	return o.fogged(c, dir, at.t), sun
}

func (o *oracle) openness(above cell, axis int, at vec, level uint8) float64 {
	size := int64(1) << level
	u, v := (axis+1)%3, (axis+2)%3
	du, dv := at[u]/float64(size)-float64(above[u]>>level)-0.5, at[v]/float64(size)-float64(above[v]>>level)-0.5
	occupied := func(i, j int64) float64 {
		p := above
		for a := range p {
			p[a] = p[a]&^(size-1) + size/2
		}
		p[u] += i * size * int64(math.Copysign(1, du))
		p[v] += j * size * int64(math.Copysign(1, dv))
		if material, _, _ := o.at(p); o.blocks(material) {
			return 1
		}
		return 0
	}
	a, b := occupied(1, 0), occupied(0, 1)
	s, t := math.Abs(du), math.Abs(dv)
	return 1 - 0.95*(a*s*(1-t)+b*t*(1-s)+max(occupied(1, 1), a*b)*s*t)
}

// enterBox returns where a ray from outside enters a box.
func enterBox(from, dir, lo, hi vec) (t float64, axis int, ok bool) {
	t, leave := math.Inf(-1), math.Inf(1)
	for a := range 3 {
		one, other := (lo[a]-from[a])/dir[a], (hi[a]-from[a])/dir[a]
		if min(one, other) > t {
			t, axis = min(one, other), a
		}
		leave = min(leave, max(one, other))
	}
	return t, axis, t > 0 && t < leave
}

// pixel returns the colour along a ray, and the distance at which nothing more shows.
func (o *oracle) pixel(eye, dir vec) (seen vec, distance float64) {
	const air, liquid = 0, -1 // any other body is a material
	through, end := vec{1, 1, 1}, o.fogEnd(dir)
	body, since, murk := air, 0.0, math.Inf(1)
	var fill, clarity vec // the body's colour, and what a voxel of it lets through
	var sun float64       // on its surface
	var leftAtSeam bool   // the last surface was a liquid's side, where levels can meet
	cover := func(c vec, share func(i int) float64) {
		for i := range seen {
			seen[i] += through[i] * share(i) * c[i]
			through[i] *= 1 - share(i)
		}
	}
	whole := func(int) float64 { return 1 }
	crossTo := func(t float64) {
		if body != air {
			cover(fill, func(i int) float64 { return 1 - math.Pow(clarity[i], t-since) })
		}
		since = t
	}
	for at := range o.walk(eye, dir, cell{int64(math.Floor(eye[0])), int64(math.Floor(eye[1])), int64(math.Floor(eye[2]))}) {
		if at.t >= min(end, murk) {
			break
		}
		m, next := voxel.Material{Invisible: true}, air
		if at.v != 0 {
			m = o.materialOf(at.v)
		}
		opaque := o.blocks(at.v)
		switch {
		case m.Invisible:
		case m.Shape != voxel.Shape{}:
			x, y, z, half := float64(at.p[0])+0.5, float64(at.p[1]), float64(at.p[2])+0.5, float64(m.Shape.Width)/2
			if at.t, at.axis, opaque = enterBox(eye, dir, vec{x - half, y, z - half}, vec{x + half, y + float64(m.Shape.Height), z + half}); !opaque {
				continue
			}
		case m.Liquid:
			next = liquid
		default:
			next = int(at.v)
		}
		if next == body && !opaque {
			continue
		}
		sharp := 1.0
		if body == liquid {
			clearest := math.Pow(max(clarity[0], clarity[1], clarity[2]), at.t-since)
			sharp = min(max((clearest-0.2)/0.2, 0), 1)
		}
		blur := func(own float64) float64 { return sun + (own-sun)*sharp }
		crossTo(at.t)
		if opaque {
			c, _ := o.shade(eye, dir, at, blur)
			cover(c, whole)
			return seen, at.t
		}
		sideways, mirrors := at.axis == 0 || at.axis == 2, !leftAtSeam
		leftAtSeam = o.top > 0 && body == liquid && next == air && sideways && math.Abs(math.Remainder(eye[at.axis]+dir[at.axis]*at.t, 64)) < 0.01
		at.asTop = body == air && next == liquid && sideways && at.level > 0
		murk = math.Inf(1)
		if next == air {
			if body == liquid && !leftAtSeam {
				cover(fill, func(int) float64 { return 0.8 - 0.7*smoothstep(0.3, 0.7, math.Abs(dir[at.axis])) })
			}
			body = air
			continue
		}
		fill, sun = o.shade(eye, dir, at, blur)
		if body == air && at.axis >= 0 && mirrors {
			away, axis := dir, at.axis
			if at.asTop {
				axis = 1
			}
			away[axis] *= -1
			mirror := addScaled(o.sky(away, 0), wide(o.light.Disc), 3*sun*smoothstep(0.985, 1, dot(away, o.sun())))
			cover(o.fogged(mirror, dir, at.t), func(int) float64 { return 0.03 + 0.45*math.Pow(1-math.Abs(dir[axis]), 4) })
		}
		albedo, passes := o.albedo(at), float64(m.Transparency)
		if at.axis < 0 {
			passes = math.Cbrt(passes)
		}
		for i := range clarity {
			clarity[i] = math.Pow(passes, 2-(albedo[i]+0.004)/(max(albedo[0], albedo[1], albedo[2])+0.004))
		}
		body, murk = next, at.t-7/math.Log2(passes)
	}
	if crossTo(min(end, murk)); murk < end {
		cover(fill, whole)
		return seen, murk
	}
	cover(o.sky(dir, 1), whole)
	return seen, math.Inf(1)
}

// raysOf yields the direction through each pixel of a picture, whose top row is 0.
func raysOf(cam camera.Camera, size image.Point) iter.Seq2[image.Point, vec] {
	return func(yield func(image.Point, vec) bool) {
		w, h := float64(size.X), float64(size.Y)
		for i := range size.X * size.Y {
			p := image.Pt(i%size.X, i/size.X)
			if d := cam.Ray((2*float64(p.X)+1)/w-1, 1-(2*float64(p.Y)+1)/h, w/h); !yield(p, vec{d.X, d.Y, d.Z}) {
				return
			}
		}
	}
}

func eyeOf(cam camera.Camera) vec { return vec{cam.Pos.X, cam.Pos.Y, cam.Pos.Z} }

func (o *oracle) picture(cam camera.Camera, size image.Point) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: size})
	level := func(f float64) uint8 { return uint8(math.Round(255 * min(f, 1))) }
	for p, dir := range raysOf(cam, size) {
		c, _ := o.pixel(eyeOf(cam), dir)
		img.SetRGBA(p.X, p.Y, color.RGBA{level(c[0]), level(c[1]), level(c[2]), 255})
	}
	return img
}

// match fails unless the picture is the oracle's, on 99.9% of pixels.
func (o *oracle) match(t *testing.T, got *image.RGBA, cam camera.Camera) float64 {
	t.Helper()
	share := agreement(got, o.picture(cam, got.Rect.Size()))
	if share < 0.999 {
		t.Fatalf("from %+v, %.3f%% of pixels agree with the oracle; want 99.9%%", cam, 100*share)
	}
	return share
}

// matchOracle fails unless r draws the chunks as the oracle does.
func matchOracle(t *testing.T, r *Renderer, all chunks, cam camera.Camera, grid streaming.GridInfo, size image.Point) float64 {
	t.Helper()
	return newOracle(r, all.asCut(), grid).match(t, picture(t, r, cam, grid, size), cam)
}

func wide(c RGB) vec { return vec{float64(c[0]), float64(c[1]), float64(c[2])} }

func dot(a, b vec) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

func addScaled(a, b vec, k float64) vec { return vec{a[0] + k*b[0], a[1] + k*b[1], a[2] + k*b[2]} }

func lerp(a, b vec, k float64) vec { return addScaled(addScaled(a, a, -k), b, k) }

func smoothstep(lo, hi, x float64) float64 {
	x = min(max((x-lo)/(hi-lo), 0), 1)
	return x * x * (3 - 2*x)
}
