package world

import (
	"image/color"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// World is a source of voxel chunks on the zero [streaming.Grid], with y up.
// All its methods are safe for concurrent use.
type World interface {
	// Load returns a new chunk. Where the world holds nothing, also outside its
	// bounds, that is an empty chunk and no error.
	streaming.Source[*voxel.Chunk]
	// Bounds returns the chunks outside which the world is empty, or false if it is endless.
	Bounds() (streaming.Box, bool)
	// Color returns the colour of a material. It is opaque for every material
	// but 0, and depends on nothing that has been loaded.
	Color(voxel.Voxel) color.RGBA
	// Focus says where to point a camera first.
	Focus() voxel.Focus
	// ID identifies the world to a save file. Moving or renaming the world's
	// files does not change it.
	ID() string
	// Close releases the world's files. Close its streamers first.
	Close() error
}
