package world

import (
	"github.com/chunkstream/chunkstream/world/anvil"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Described is a [World] that says more about its materials than their colour.
type Described interface {
	World
	// Material says how a material looks and behaves. Like Color, it depends on
	// nothing that has been loaded.
	Material(voxel.Voxel) voxel.Material
}

// Describe returns w with its materials. Use the result in place of w, for
// loading too: for a Minecraft world it is [anvil.World.Detailed], whose chunks
// tell more blocks apart. The materials of a world that describes none are opaque cubes.
func Describe(w World) Described {
	if minecraft, ok := w.(*anvil.World); ok {
		return minecraft.Detailed()
	}
	if d, ok := w.(Described); ok {
		return d
	}
	return plain{w}
}

// plain describes a world that has only colours.
type plain struct{ World }

func (p plain) Material(v voxel.Voxel) voxel.Material { return voxel.Material{Color: p.Color(v)} }

// original undoes the wrapping of [Describe], which hides a world's other methods.
func original(w World) World {
	if p, ok := w.(plain); ok {
		return p.World
	}
	return w
}
