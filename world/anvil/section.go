package anvil

import (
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
	unpack(dst *sectionVoxels, v view)
	size() int
}

type section struct {
	y int32
	blockData
}

// readSection returns no blocks for a section without block data.
func readSection(compound tag) (y int32, blocks blockData, err error) {
	var height, states, palette, indexes tag
	var old numberedTags
	compound.pick(
		wish{"Y", &height},
		wish{"block_states", &states},                            // since 1.18
		wish{"Palette", &palette}, wish{"BlockStates", &indexes}, // from 1.13 to 1.17
		wish{"Blocks", &old.blocks}, wish{"Add", &old.add}, wish{"Data", &old.data},
		wish{"Blocks16", &old.blocks16}, wish{"Data16", &old.data16},
		wish{"Add2", &old.add2}, wish{"BlocksB2Hi", &old.add2}, wish{"BlocksB3", &old.add3})
	states.pick(wish{"palette", &palette}, wish{"data", &indexes})
	if palette.holdsInts() && old.blocks.present() {
		old.palette, palette = palette, tag{}
	}
	var r tagReader
	r.want(tag{kind: compound.kind, name: []byte("sections")}, compound.kind == nbt.TagCompound, "a list of compounds")
	r.want(states, states.kind == nbt.TagCompound, "a compound")
	r.want(palette, palette.kind == nbt.TagList, "a list")
	y = r.number(height)
	switch longs := r.longs(indexes); {
	case palette.length()+len(longs) > 0:
		blocks, err = newPaletted(palette, longs)
	case old.blocks.present() || old.blocks16.present():
		blocks, err = readNumbered(old, &r)
	default:
		err = unreadBlocks(compound)
	}
	if r.err != nil {
		return y, nil, unknownLayout("%v", r.err)
	}
	return y, blocks, err
}

// numbered is the layout before 1.13: a byte of each block's id, and optional
// nibbles for the id's high bits and for its variant.
type numbered struct{ ids, high, variants []byte }

func newNumbered(ids, high, variants []byte) (*numbered, error) {
	if len(ids) == sectionVolume && absentOr(sectionVolume/2, high) && absentOr(sectionVolume/2, variants) {
		return &numbered{ids, high, variants}, nil
	}
	sizes := fmt.Errorf("its Blocks, Add and Data have %d, %d and %d bytes, not 4096, 2048 and 2048", len(ids), len(high), len(variants))
	// A whole number of nibbles for each block is no accident.
	if len(ids) > 0 && (len(ids)|len(high)|len(variants))%(sectionVolume/2) == 0 {
		return nil, unknownLayout("%v", sizes)
	}
	return nil, sizes
}

func absentOr(size int, b []byte) bool { return len(b) == 0 || len(b) == size }

// nibble returns block i's half of a byte, and 0 from an array that is absent.
func nibble(b []byte, i int) uint32 {
	if len(b) == 0 {
		return 0
	}
	return uint32(b[i/2] >> (i % 2 * 4) & 0xf)
}

func (n *numbered) at(i int) blockID {
	return newBlockID(nibble(n.high, i)<<8|uint32(n.ids[i]), nibble(n.variants, i))
}

func (n *numbered) size() int { return len(n.ids) + len(n.high) + len(n.variants) }

func (n *numbered) check() (bool, error) {
	set := func(b byte) bool { return b != 0 }
	return !slices.ContainsFunc(n.ids, set) && !slices.ContainsFunc(n.high, set), nil
}

func (n *numbered) unpack(dst *sectionVoxels, v view) {
	var last blockID // air, at first
	var material voxel.Voxel
	for i := range dst {
		if b := n.at(i); b != last {
			last, material = b, v.material(b)
		}
		dst[i] = material
	}
}
