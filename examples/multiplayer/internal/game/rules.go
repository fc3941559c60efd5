// Package game is what the server and its clients agree on, and the client itself.
// It needs no window, and builds for a browser too.
package game

//go:generate go run ../../../../cmd/statsgen schema.yaml

import (
	"image/color"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// Brick is what players build with.
	Brick = terrain.FirstFree
	// Reach is how far a player digs and builds, in voxels.
	Reach = 6
)

// The first byte of a message from the server says what follows.
const (
	UpdateTag = 'u' // an update of the Creatures
	NoticeTag = 'n' // a Notice, in JSON
)

// Wish is a message from a client, in JSON: where its eye is, and what it wants to change.
type Wish struct {
	Eye  streaming.Vec3
	Edit *Edit `json:",omitempty"`
}

// Edit digs a voxel, or builds one.
type Edit struct {
	X, Y, Z int64
	Build   bool
}

// Notice tells a player which creature it is, and maybe what was refused.
type Notice struct {
	You  uint64
	Say  string
	Back *streaming.Vec3 `json:",omitempty"` // where its eye must return to
}

// Land is the world before any edit. Only the server makes chunks from it.
var Land = terrain.New(1)

// Material describes the land's voxels, and the game's own.
func Material(v voxel.Voxel) voxel.Material {
	if v == Brick {
		return voxel.Material{Color: color.RGBA{R: 210, G: 50, B: 40}}
	}
	return Land.Material(v)
}

// Loader is a player's, and is the same at both ends.
func Loader(eye streaming.Vec3) streaming.Loader {
	return streaming.Loader{Pos: eye, Radius: 4, UnloadRadius: 5}
}

// Above returns a place just above the land.
func Above(x, z int64) streaming.Vec3 {
	return streaming.Vec3{X: float64(x) + 0.5, Y: float64(Land.Height(x, z) + 2), Z: float64(z) + 0.5}
}

// Vec converts a position from the table.
func Vec(p [3]float64) streaming.Vec3 { return streaming.Vec3{X: p[0], Y: p[1], Z: p[2]} }

// Array converts a position for the table.
func Array(v streaming.Vec3) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }
