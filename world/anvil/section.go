package anvil

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/Tnze/go-mc/nbt"

	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	side          = 16 // of a section, in blocks
	sectionVolume = side * side * side
)

// sectionVoxels is in the game's order: x changes fastest, then z, then y.
type sectionVoxels [sectionVolume]voxel.Voxel

func (s *sectionVoxels) fill(v voxel.Voxel) {
	s[0] = v
	for n := 1; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}

// blockData is a section's blocks as they are stored, which is a third of their unpacked size.
type blockData interface {
	// check must pass before unpack is used. It tells whether all is air.
	check() (empty bool, err error)
	// unpack gives the blocks' detailed materials, less the bits that mask lacks.
	unpack(dst *sectionVoxels, mask voxel.Voxel)
	size() int
}

type section struct {
	y int32
	blockData
}

// readSection returns no blocks for a section without block data.
func readSection(compound tag) (y int32, blocks blockData, err error) {
	var height, states, palette, indexes, ids, high, variants, wideIDs tag
	compound.pick(
		wish{"Y", &height},
		wish{"block_states", &states},                            // since 1.18
		wish{"Palette", &palette}, wish{"BlockStates", &indexes}, // from 1.13 to 1.17
		wish{"Blocks", &ids}, wish{"Add", &high}, wish{"Data", &variants}, wish{"Blocks16", &wideIDs})
	states.pick(wish{"palette", &palette}, wish{"data", &indexes})
	var r tagReader
	r.want(tag{kind: compound.kind, name: []byte("sections")}, compound.kind == nbt.TagCompound, "a list of compounds")
	r.want(states, states.kind == nbt.TagCompound, "a compound")
	r.want(palette, palette.kind == nbt.TagList, "a list")
	y = r.number(height)
	switch longs := r.longs(indexes); {
	case palette.length()+len(longs) > 0:
		blocks, err = newPaletted(palette, longs)
	case ids.present():
		blocks, err = newNumbered(r.bytes(ids), r.bytes(high), r.bytes(variants))
	case wideIDs.present():
		err = errors.New("it has a mod's 16-bit block ids, which are not supported")
	}
	return y, blocks, cmp.Or(r.err, err)
}

// numbered is the layout before 1.13: a byte of each block's id, and optional
// nibbles for the id's high bits and for its variant.
type numbered struct{ ids, high, variants []byte }

func newNumbered(ids, high, variants []byte) (blockData, error) {
	nibbles := func(b []byte) bool { return len(b) == 0 || len(b) == sectionVolume/2 }
	if len(ids) != sectionVolume || !nibbles(high) || !nibbles(variants) {
		return nil, fmt.Errorf("its Blocks, Add and Data have %d, %d and %d bytes, not 4096, 2048 and 2048", len(ids), len(high), len(variants))
	}
	return &numbered{ids, high, variants}, nil
}

func (n *numbered) size() int { return len(n.ids) + len(n.high) + len(n.variants) }

func (n *numbered) check() (bool, error) {
	set := func(b byte) bool { return b != 0 }
	return !slices.ContainsFunc(n.ids, set) && !slices.ContainsFunc(n.high, set), nil
}

func (n *numbered) unpack(dst *sectionVoxels, mask voxel.Voxel) {
	nibble := func(b []byte, i int) byte {
		if len(b) == 0 {
			return 0
		}
		return b[i/2] >> (i % 2 * 4) & 0xf
	}
	materials := numberedMaterials()
	for i, id := range n.ids {
		if nibble(n.high, i) != 0 {
			dst[i] = unknownBlock // ids past 255 belong to mods
		} else {
			dst[i] = materials[id][nibble(n.variants, i)] & mask
		}
	}
}
