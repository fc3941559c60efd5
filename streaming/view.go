package streaming

import (
	"fmt"
	"math"
)

// View is where a loader looks. The zero View looks nowhere, so its chunks load closest first.
type View struct {
	// Forward is the direction of view, of any length.
	Forward Vec3
	// Up is the direction of the top of the screen. Zero means +Y.
	Up Vec3
	// FOV is the vertical field of view in degrees, below 180. Zero means no frustum.
	FOV float64
	// Aspect is the screen's width divided by its height. Zero means 1.
	Aspect float64
}

func (v View) check() error {
	switch {
	case !v.Forward.finite() || !v.Up.finite():
		return fmt.Errorf("%w: view directions %v and %v must be finite", ErrInvalid, v.Forward, v.Up)
	case !(v.FOV >= 0 && v.FOV < 180):
		return fmt.Errorf("%w: field of view %v must be from 0 to below 180 degrees", ErrInvalid, v.FOV)
	case !finite(v.Aspect) || v.Aspect < 0:
		return fmt.Errorf("%w: aspect %v must be finite and not negative", ErrInvalid, v.Aspect)
	}
	return nil
}

// turnedFrom reports whether v differs enough from old to renew the scores.
func (v View) turnedFrom(old View, minCos float64) bool {
	turned := func(a, b Vec3) bool { return a != b && a.Unit().Dot(b.Unit()) < minCos }
	// A zoom that eases over many frames should not rescore on each.
	resized := func(a, b float64) bool { return math.Abs(a-b) > 0.1*b }
	return turned(v.Forward, old.Forward) || turned(v.Up, old.Up) || resized(v.FOV, old.FOV) || resized(v.Aspect, old.Aspect)
}

// lens is a View made ready to judge offsets in chunks. It looks from the
// middle of the loader's chunk, so moving inside that chunk changes nothing.
type lens struct {
	scale   [3]float32 // a chunk's proportions
	forward [3]float32 // zero for no direction
	frustum bool
	sides   int
	// An offset d is outside the frustum if d·plane[:3] + plane[3] < 0 for some plane.
	planes [5][4]float32
}

func newLens(v View, size Vec3) lens {
	size = size.Scale(1 / max(size.X, size.Y, size.Z))
	forward := v.Forward.Unit()
	if forward == (Vec3{}) {
		return lens{}
	}
	undivided := Vec3{1 - math.Ceil(size.X), 1 - math.Ceil(size.Y), 1 - math.Ceil(size.Z)}
	flat := forward.Sub(Vec3{forward.X * undivided.X, forward.Y * undivided.Y, forward.Z * undivided.Z}).Unit()
	l := lens{
		scale:   [3]float32{float32(size.X), float32(size.Y), float32(size.Z)},
		forward: [3]float32{float32(flat.X), float32(flat.Y), float32(flat.Z)},
		frustum: v.FOV > 0,
	}
	if !l.frustum {
		return l
	}
	edges := v.edges(forward)
	// A plane bounds the frustum if all four edges lie on one side of it.
	try := func(n Vec3) {
		n = n.Unit()
		for _, n := range [2]Vec3{n, n.Scale(-1)} {
			least := min(n.Dot(edges[0]), n.Dot(edges[1]), n.Dot(edges[2]), n.Dot(edges[3]))
			if least > -1e-9 && n != (Vec3{}) {
				x, y, z := n.X*size.X, n.Y*size.Y, n.Z*size.Z
				slack := (math.Abs(x) + math.Abs(y) + math.Abs(z)) / 2
				l.planes[l.sides] = [4]float32{float32(x), float32(y), float32(z), float32(slack)}
				l.sides++
				return
			}
		}
	}
	switch undivided.Dot(undivided) {
	case 0:
		try(forward)
		for i, e := range edges {
			try(e.Cross(edges[(i+1)%4]))
		}
	case 1: // chunks are endless along that axis, so only planes that contain it can exclude one
		try(flat)
		for _, e := range edges {
			try(e.Cross(undivided))
		}
	default:
		try(flat)
	}
	return l
}

// edges returns the four edges of the frustum, in order around it.
func (v View) edges(forward Vec3) [4]Vec3 {
	var right Vec3
	for _, up := range [3]Vec3{v.Up.Unit(), {Y: 1}, {Z: 1}} {
		if right = forward.Cross(up); right.Len() > 1e-6 {
			break
		}
	}
	aspect := v.Aspect
	if aspect == 0 {
		aspect = 1
	}
	half := math.Tan(v.FOV * math.Pi / 360)
	up := right.Unit().Cross(forward).Scale(half)
	right = right.Unit().Scale(half * aspect)
	top, bottom := forward.Add(up), forward.Sub(up)
	return [4]Vec3{top.Add(right).Unit(), top.Sub(right).Unit(), bottom.Sub(right).Unit(), bottom.Add(right).Unit()}
}

func (l *lens) directed() bool { return l.forward[0] != 0 || l.forward[1] != 0 || l.forward[2] != 0 }

// judge returns how far ahead an offset lies, from -1 to 1, and whether its chunk touches the frustum.
func (l *lens) judge(x, y, z float32) (dot float32, inFrustum bool) {
	wx, wy, wz := x*l.scale[0], y*l.scale[1], z*l.scale[2]
	if n := wx*wx + wy*wy + wz*wz; n > 0 {
		dot = (wx*l.forward[0] + wy*l.forward[1] + wz*l.forward[2]) / float32(math.Sqrt(float64(n)))
	}
	for i := range l.planes[:l.sides] {
		if p := &l.planes[i]; x*p[0]+y*p[1]+z*p[2]+p[3] < 0 {
			return dot, false
		}
	}
	return dot, l.frustum
}

// judgeBest returns no less than judge does for any offset from lo to hi.
func (l *lens) judgeBest(lo, hi Coord) (dot float32, inFrustum bool) {
	const rounding = 1e-2
	low, high := [3]float32{float32(lo.X), float32(lo.Y), float32(lo.Z)}, [3]float32{float32(hi.X), float32(hi.Y), float32(hi.Z)}
	if l.directed() {
		var along, nearest, farthest float32
		for i, scale := range l.scale {
			a, b := low[i]*scale, high[i]*scale
			near, far := max(0, a, -b), max(-a, b)
			along, nearest, farthest = along+max(a*l.forward[i], b*l.forward[i]), nearest+near*near, farthest+far*far
		}
		switch {
		case nearest == 0:
			dot = 1
		case along > 0:
			dot = along/float32(math.Sqrt(float64(nearest))) + rounding
		default:
			dot = along/float32(math.Sqrt(float64(farthest))) + rounding
		}
	}
	for _, p := range l.planes[:l.sides] {
		if max(low[0]*p[0], high[0]*p[0])+max(low[1]*p[1], high[1]*p[1])+max(low[2]*p[2], high[2]*p[2])+p[3] < -rounding {
			return dot, false
		}
	}
	return dot, l.frustum
}
