package anvil

import "github.com/chunkstream/chunkstream/world/voxel"

// A view says which numbers blocks get. The zero view gives the plain ones, which never change.
type view struct {
	detailed bool
	mods     mods
}

var plainView view

// blockID is a block before 1.13: its numeric id, and in the low four bits its variant.
type blockID uint32

func newBlockID(id, variant uint32) blockID { return blockID(id<<4 | variant&0xf) }

func (b blockID) id() uint32 { return uint32(b >> 4) }

// material returns the number of a block from before 1.13. It is 0 just for the id 0.
func (v view) material(b blockID) voxel.Voxel {
	if m, ok := v.mods.byID[b.id()]; ok {
		return m
	}
	materials := numberedMaterials()
	switch {
	case b.id() >= uint32(len(materials)):
		return unknownBlock
	case v.detailed:
		return materials[b.id()][b&0xf]
	}
	return materials[b.id()][b&0xf] & plainMask
}
