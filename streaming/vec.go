package streaming

import "github.com/chunkstream/chunkstream/streaming/internal/space"

// Vec3 is a position or a direction in world units. Y is up.
type Vec3 struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

// Add returns v + w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3(space.Vec(v).Add(space.Vec(w))) }

// Sub returns v - w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3(space.Vec(v).Sub(space.Vec(w))) }

// Scale returns v multiplied by k.
func (v Vec3) Scale(k float64) Vec3 { return Vec3(space.Vec(v).Scale(k)) }

// Dot returns the dot product of v and w.
func (v Vec3) Dot(w Vec3) float64 { return space.Vec(v).Dot(space.Vec(w)) }

// Cross returns the cross product of v and w.
func (v Vec3) Cross(w Vec3) Vec3 { return Vec3(space.Vec(v).Cross(space.Vec(w))) }

// Len returns the length of v.
func (v Vec3) Len() float64 { return space.Vec(v).Len() }

// Unit returns v scaled to length 1, or the zero vector if v is zero.
func (v Vec3) Unit() Vec3 { return Vec3(space.Vec(v).Unit()) }

func (v Vec3) finite() bool { return space.Vec(v).Finite() }
