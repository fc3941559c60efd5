package anvil

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Tnze/go-mc/nbt"
)

// This file reads the layouts by which mods have more than 4,096 block ids before 1.13.

// errUnsupported marks a column that may well be sound, but is stored in a way that is not known here.
var errUnsupported = errors.New("this program cannot read that")

func unknownLayout(format string, args ...any) error {
	return fmt.Errorf("it has an unknown layout, perhaps a mod's or a later version's (%s); %w", fmt.Sprintf(format, args...), errUnsupported)
}

// numberedTags are the tags of a section from before 1.13.
type numberedTags struct {
	blocks, add, data tag
	palette           tag // JustEnoughIDs
	blocks16, data16  tag // NotEnoughIDs
	add2, add3        tag // bits 12 to 15 of an id, and bits 16 to 23
}

// wide is a section in a mod's layout, as indexes into a palette.
type wide struct {
	palette []blockID
	indexes [sectionVolume]uint16
}

// newWide gathers the blocks that at gives.
func newWide(at func(i int) blockID) *wide {
	w, known := new(wide), map[blockID]uint16{}
	var index uint16
	for i := range w.indexes {
		if b := at(i); i == 0 || b != w.palette[index] {
			var ok bool
			if index, ok = known[b]; !ok {
				index = uint16(len(w.palette))
				known[b] = index
				w.palette = append(w.palette, b)
			}
		}
		w.indexes[i] = index
	}
	return w
}

func (w *wide) size() int { return 4*len(w.palette) + 2*len(w.indexes) }

func (w *wide) check() (bool, error) {
	return !slices.ContainsFunc(w.palette, func(b blockID) bool { return b.id() != 0 }), nil
}

func (w *wide) unpack(dst *sectionVoxels, v view) {
	var materials sectionVoxels
	for i, b := range w.palette {
		materials[i] = v.material(b)
	}
	for i, index := range w.indexes {
		dst[i] = materials[index]
	}
}

// readNumbered reads a section that has Blocks or Blocks16.
func readNumbered(t numberedTags, r *tagReader) (blockData, error) {
	data := r.array(t.data, nbt.TagByteArray, nbt.TagByte)
	if t.blocks16.present() {
		// The mod may write the game's tags too, but without the ids that they cannot hold.
		return readSixteen(r.bytes(t.blocks16), r.bytes(t.data16), data)
	}
	n, err := newNumbered(r.bytes(t.blocks), r.bytes(t.add), slices.Clone(data))
	switch {
	case err != nil:
		return nil, err
	case t.palette.holdsInts():
		return n.throughPalette(r.array(t.palette, nbt.TagIntArray, nbt.TagInt))
	case t.add2.present() || t.add3.present():
		return n.widened(r.bytes(t.add2), r.bytes(t.add3))
	}
	return n, nil
}

// readSixteen reads big-endian ids, with variants of the same width or else in nibbles.
func readSixteen(ids, variants, nibbles []byte) (blockData, error) {
	if len(ids) != 2*sectionVolume || !absentOr(2*sectionVolume, variants) || !absentOr(sectionVolume/2, nibbles) {
		return nil, unknownLayout("Blocks16, Data16 and Data have %d, %d and %d bytes, not 8192, 8192 and 2048", len(ids), len(variants), len(nibbles))
	}
	return newWide(func(i int) blockID {
		variant := nibble(nibbles, i)
		if len(variants) > 0 {
			variant = uint32(binary.BigEndian.Uint16(variants[2*i:]))
		}
		return newBlockID(uint32(binary.BigEndian.Uint16(ids[2*i:])), variant)
	}), nil
}

// throughPalette takes what would be a block's id and variant as an index into big-endian ints.
func (n *numbered) throughPalette(ints []byte) (blockData, error) {
	w := newWide(n.at)
	for i, index := range w.palette {
		if int(index) >= len(ints)/4 {
			return nil, fmt.Errorf("block index %d is outside its palette of %d", index, len(ints)/4)
		}
		w.palette[i] = blockID(binary.BigEndian.Uint32(ints[4*index:]))
	}
	return w, nil
}

// widened adds a nibble and a byte above the twelve bits of each id.
func (n *numbered) widened(nibbles, bytes []byte) (blockData, error) {
	if !absentOr(sectionVolume/2, nibbles) || !absentOr(sectionVolume, bytes) {
		return nil, unknownLayout("the high bits of its ids have %d and %d bytes, not 2048 and 4096", len(nibbles), len(bytes))
	}
	return newWide(func(i int) blockID {
		high := nibble(nibbles, i) << 12
		if len(bytes) > 0 {
			high |= uint32(bytes[i]) << 16
		}
		return n.at(i) | newBlockID(high, 0)
	}), nil
}

// unreadBlocks returns an error if a section in which no blocks were found has a tag
// that may hold some. Otherwise it has only light or biomes, and is empty.
func unreadBlocks(compound tag) error {
	const bitForEachBlock = sectionVolume / 8
	for field := range compound.fields() {
		name := strings.ToLower(string(field.name))
		if len(field.data) >= bitForEachBlock && !strings.Contains(name, "light") && !strings.Contains(name, "biome") {
			return unknownLayout("it has no blocks that can be read, but a tag %+.32q", field.name)
		}
	}
	return nil
}
