package anvil

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/Tnze/go-mc/nbt"

	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	side          = 16 // of a section, in blocks
	sectionVolume = side * side * side
)

// sectionVoxels is in the game's order: x changes fastest, then z, then y.
type sectionVoxels [sectionVolume]voxel.Voxel

// blockData is a section's blocks as they are stored, which is a third of their unpacked size.
type blockData interface {
	unpack(*sectionVoxels) error
	size() int
}

type section struct {
	y      int32
	blocks blockData
}

// unpack cannot fail, because the blocks were unpacked once when their column was decoded.
func (s section) unpack(dst *sectionVoxels) { _ = s.blocks.unpack(dst) }

type sectionTags struct {
	Y int32
	// Since 1.18.
	States struct {
		Palette []paletteEntry `nbt:"palette"`
		Data    longArray      `nbt:"data"`
	} `nbt:"block_states"`
	// From 1.13 to 1.17.
	Palette     []paletteEntry
	BlockStates longArray
	// Before 1.13.
	Blocks, Add, Data []byte
	Blocks16          []byte
}

// blocks returns nil for a section without block data.
func (t *sectionTags) blocks(dataVersion int32) (blockData, error) {
	switch {
	case len(t.States.Palette)+len(t.States.Data) > 0:
		return newPaletted(t.States.Palette, t.States.Data, dataVersion)
	case len(t.Palette)+len(t.BlockStates) > 0:
		return newPaletted(t.Palette, t.BlockStates, dataVersion)
	case t.Blocks != nil:
		return newNumbered(t.Blocks, t.Add, t.Data)
	case t.Blocks16 != nil:
		return nil, errors.New("it has a mod's 16-bit block ids, which are not supported")
	}
	return nil, nil
}

// paletteEntry is the material of one block state.
type paletteEntry struct{ material voxel.Voxel }

// UnmarshalNBT reads a compound with a Name. Since 26.3 an entry may also be a
// compound with an id, a bare name, or a bare name wrapped under the empty key.
func (e *paletteEntry) UnmarshalNBT(tag byte, r nbt.DecoderReader) error {
	var state any
	if err := decodeValue(tag, r, &state); err != nil {
		return err
	}
	name, _ := state.(string)
	if compound, ok := state.(map[string]any); ok {
		for _, key := range []string{"Name", "id", ""} {
			if name == "" {
				name, _ = compound[key].(string)
			}
		}
	}
	if name == "" {
		return errors.New("a palette entry has no block name")
	}
	e.material = Material(name)
	return nil
}

// paletted is indexes into a palette, packed from the low bits of each long upwards.
type paletted struct {
	palette []paletteEntry
	longs   []uint64 // none if the palette's one entry fills the section
	width   int
	padded  bool
}

func newPaletted(palette []paletteEntry, longs []uint64, dataVersion int32) (blockData, error) {
	if len(palette) == 0 {
		return nil, errors.New("it has block data but no palette")
	}
	p := &paletted{palette: palette, longs: longs, width: max(4, bits.Len(uint(len(palette)-1)))}
	perLong := 64 / p.width
	const longsPerBit = sectionVolume / 64
	// The length tells the two packings apart, except where they are the same.
	switch n := len(longs); {
	case n == 0 && len(palette) == 1:
	case n == (sectionVolume+perLong-1)/perLong:
		p.padded = true
	case n == p.width*longsPerBit:
	case dataVersion < versionPadded && n%longsPerBit == 0 && n > p.width*longsPerBit && n <= 16*longsPerBit:
		p.width = n / longsPerBit // these versions accept wider indexes than the palette needs
	default:
		return nil, fmt.Errorf("its %d longs of block data do not fit its palette of %d", n, len(palette))
	}
	return p, nil
}

func (p *paletted) size() int { return 2*len(p.palette) + 8*len(p.longs) }

func (p *paletted) unpack(dst *sectionVoxels) error {
	if len(p.longs) == 0 {
		for i := range dst {
			dst[i] = p.palette[0].material
		}
		return nil
	}
	width, palette := uint(p.width)&63, p.palette
	mask := uint64(1)<<width - 1
	if p.padded {
		rest, perLong := dst[:], 64/p.width
		for _, long := range p.longs {
			part := rest[:min(perLong, len(rest))]
			for i := range part {
				index := long & mask
				if index >= uint64(len(palette)) {
					return p.badIndex(index)
				}
				part[i], long = palette[index].material, long>>width
			}
			rest = rest[len(part):]
		}
		return nil
	}
	for i := range dst {
		long, at := uint(i)*width/64, uint(i)*width%64
		index := p.longs[long] >> at
		if at+width > 64 {
			index |= p.longs[long+1] << (64 - at)
		}
		if index &= mask; index >= uint64(len(palette)) {
			return p.badIndex(index)
		}
		dst[i] = palette[index].material
	}
	return nil
}

func (p *paletted) badIndex(index uint64) error {
	return fmt.Errorf("block index %d is outside its palette of %d", index, len(p.palette))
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

func (n *numbered) unpack(dst *sectionVoxels) error {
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
			dst[i] = materials[id][nibble(n.variants, i)]
		}
	}
	return nil
}
