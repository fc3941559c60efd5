package camera

import "github.com/chunkstream/chunkstream/streaming"

// ViewProjection returns the matrix that takes a point of the world to OpenGL's clip
// space, column by column, as glUniformMatrix4fv reads it. Meshes drawn with it line
// up with the renderer's voxels, and with their depth if the planes are the same.
//
// The aspect is the screen's width divided by its height; zero means 1. The planes must
// have 0 < near < far, and far may be infinite.
//
// A float32 loses the eighths of a voxel beyond a million from the origin. In a
// large world, call this on a copy with a zero Pos, and give positions relative to the eye.
func (c Camera) ViewProjection(aspect, near, far float64) (m [16]float32) {
	halfW, halfH := c.halfScreen(aspect)
	forward, stretch := c.Forward(), 2/(1-near/far)
	for row, axis := range [4]streaming.Vec3{c.Right().Scale(1 / halfW), c.Up().Scale(1 / halfH), forward.Scale(stretch - 1), forward} {
		shift := -axis.Dot(c.Pos)
		if row == 2 {
			shift -= stretch * near
		}
		m[row], m[4+row], m[8+row], m[12+row] = float32(axis.X), float32(axis.Y), float32(axis.Z), float32(shift)
	}
	return m
}
