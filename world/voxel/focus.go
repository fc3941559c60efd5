package voxel

import "github.com/chunkstream/chunkstream/streaming"

// Focus says where a first look at a world should go. Its units are voxels, and
// voxel (x, y, z) spans from that point to (x+1, y+1, z+1).
type Focus struct {
	// Min and Max are the corners of a box around what is worth seeing. In a
	// landscape that is the surface near Target, from its lowest point to its highest.
	Min, Max streaming.Vec3
	// Target is the point to look at: the middle of an object, or a landscape's
	// starting point on the surface.
	Target streaming.Vec3
	// Facing is the level unit direction in which the view of Target is best.
	Facing streaming.Vec3
	// Object is true if the box holds something that stands alone, to be framed from
	// outside, and false for a landscape that goes on, to be seen from above Max.Y.
	Object bool
	// Inside is true for a landscape under a roof, such as the Nether. Target is
	// then on a floor, and the box is the room for someone who stands there.
	// Start in the box, not high above it.
	Inside bool
}
