package voxel

import "image/color"

// Material says how the voxels of one number look and behave. A Material with
// only a Color is a plain opaque cube.
type Material struct {
	// Color is the colour of the surface. Its alpha is ignored.
	Color color.RGBA
	// Transparency is the share of light that passes through the thickness of
	// one voxel, from 0 for an opaque material to below 1.
	Transparency float32
	// Emission is the share of Color that shines without being lit, from 0 to 1.
	Emission float32
	// Invisible voxels are not drawn and cast no shadow.
	Invisible bool
	// Liquid voxels can be swum through.
	Liquid bool
	// Shape is the part of its cube that the voxel fills.
	Shape Shape
}

// Solid reports whether the material stops someone who walks: it is a whole
// cube, and not a liquid. Voxel 0 is empty whatever its Material says.
func (m Material) Solid() bool { return !m.Liquid && m.Shape == Shape{} }

// Shape is a box that stands on the middle of a voxel's floor, for small things
// such as grass, flowers and torches. The zero Shape is the whole cube.
type Shape struct {
	// Width, which is also the depth, and Height are fractions of a voxel's edge.
	Width, Height float32
}
