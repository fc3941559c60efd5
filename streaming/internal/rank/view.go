package rank

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// View is where a loader looks; see streaming.View.
type View struct {
	Forward, Up space.Vec
	FOV, Aspect float64
}

// TurnedFrom reports whether v differs enough from old to renew the scores.
func (v View) TurnedFrom(old View, minCos float64) bool {
	turned := func(a, b space.Vec) bool { return a != b && a.Unit().Dot(b.Unit()) < minCos }
	// A zoom that eases over many frames should not rescore on each.
	resized := func(a, b float64) bool { return math.Abs(a-b) > 0.1*b }
	return turned(v.Forward, old.Forward) || turned(v.Up, old.Up) || resized(v.FOV, old.FOV) || resized(v.Aspect, old.Aspect)
}

// Lens is a View in the form that scoring needs: a direction and the planes of
// the frustum, measured in chunks. It looks from the
// middle of the loader's chunk, so moving inside that chunk changes nothing.
type Lens struct {
	scale   [3]float32 // a chunk's proportions
	forward [3]float32 // zero for no direction
	frustum bool
	sides   int
	// An offset d is outside the frustum if d·plane[:3] + plane[3] < 0 for some plane.
	planes [5][4]float32
}

// NewLens prepares a view for chunks of a size.
func NewLens(v View, size space.Vec) Lens {
	size = size.Scale(1 / max(size.X, size.Y, size.Z))
	forward := v.Forward.Unit()
	if forward == (space.Vec{}) {
		return Lens{}
	}
	undivided := space.Vec{X: 1 - math.Ceil(size.X), Y: 1 - math.Ceil(size.Y), Z: 1 - math.Ceil(size.Z)}
	flat := forward.Sub(space.Vec{X: forward.X * undivided.X, Y: forward.Y * undivided.Y, Z: forward.Z * undivided.Z}).Unit()
	l := Lens{
		scale:   [3]float32{float32(size.X), float32(size.Y), float32(size.Z)},
		forward: [3]float32{float32(flat.X), float32(flat.Y), float32(flat.Z)},
		frustum: v.FOV > 0,
	}
	if !l.frustum {
		return l
	}
	edges := v.edges(forward)
	// A plane bounds the frustum if all four edges lie on one side of it.
	try := func(n space.Vec) {
		n = n.Unit()
		for _, n := range [2]space.Vec{n, n.Scale(-1)} {
			least := min(n.Dot(edges[0]), n.Dot(edges[1]), n.Dot(edges[2]), n.Dot(edges[3]))
			if least > -1e-9 && n != (space.Vec{}) {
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
func (v View) edges(forward space.Vec) [4]space.Vec {
	var right space.Vec
	for _, up := range [3]space.Vec{v.Up.Unit(), {Y: 1}, {Z: 1}} {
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
	return [4]space.Vec{top.Add(right).Unit(), top.Sub(right).Unit(), bottom.Sub(right).Unit(), bottom.Add(right).Unit()}
}

func (l *Lens) directed() bool { return l.forward[0] != 0 || l.forward[1] != 0 || l.forward[2] != 0 }

// judge returns how far ahead an offset lies, from -1 to 1, and whether its chunk touches the frustum.
func (l *Lens) judge(x, y, z float32) (dot float32, inFrustum bool) {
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
func (l *Lens) judgeBest(lo, hi space.Coord) (dot float32, inFrustum bool) {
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
