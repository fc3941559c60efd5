package vox

// The limits are listed in docs/worlds.md.
const (
	maxFileSize  = 1 << 31 // the format's sizes are int32
	maxModelSize = 2048
	maxInstances = 1 << 20
	maxDepth     = 1024
	// maxVisits bounds the scene graph once its shared nodes are counted for each use.
	maxVisits = 8 * maxInstances
	// maxZoneWork bounds the voxels that loading one chunk can have to draw.
	maxZoneWork = 1 << 28
	maxDistance = 1 << 34
)

// instanceLimit grows with the file, so that a few groups that share one another
// cannot take much memory. An instance with a node of its own is over 32 bytes.
func instanceLimit(fileSize int64) int { return int(min(1<<16+fileSize/32, maxInstances)) }
