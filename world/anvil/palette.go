package anvil

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"sync"

	"github.com/Tnze/go-mc/nbt"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// paletted is indexes into a palette, packed from the low bits of each long upwards.
type paletted struct {
	palette, detailed []voxel.Voxel // the plain numbers, and the detailed ones
	longs             []uint64      // none if the palette's one entry fills the section
	packing
}

// packing says how wide the indexes are. Padded ones, since 1.16, never span two longs.
type packing struct {
	width  int
	padded bool
}

func (p packing) longs() int {
	if p.padded {
		perLong := 64 / p.width
		return (sectionVolume + perLong - 1) / perLong
	}
	return p.width * sectionVolume / 64
}

func newPaletted(list tag, longs []uint64) (blockData, error) {
	if list.length() == 0 {
		return nil, errors.New("it has block data but no palette")
	}
	n := list.length()
	both := make([]voxel.Voxel, 2*n)
	p := &paletted{palette: both[:0:n], detailed: both[n:n], longs: longs}
	for entry := range list.elements() {
		name := blockName(entry)
		if len(name) == 0 {
			return nil, unknownLayout("a palette entry has no block name")
		}
		m := knownBlocks.material(name)
		p.palette, p.detailed = append(p.palette, m.plain), append(p.detailed, m.detailed)
	}
	return p, nil
}

// blockName reads a compound with a Name. Since 26.3 an entry may also be a
// compound with an id, a bare name, or a bare name wrapped under the empty key.
func blockName(entry tag) []byte {
	var name, id, bare tag
	entry.pick(wish{"Name", &name}, wish{"id", &id}, wish{"", &bare})
	for _, t := range [...]tag{entry, name, id, bare} {
		if t.kind == nbt.TagString && len(t.data) > 2 {
			return t.data[2:]
		}
	}
	return nil
}

// nameCache remembers the materials of the first few thousand names, which
// every section of a world repeats.
type nameCache struct {
	mu     sync.RWMutex
	byName map[string]numbers
}

// numbers are those of one block.
type numbers struct{ plain, detailed voxel.Voxel }

var knownBlocks = nameCache{byName: map[string]numbers{}}

func (c *nameCache) material(name []byte) numbers {
	const maxNames, maxLength = 4096, 100
	c.mu.RLock()
	v, ok := c.byName[string(name)]
	c.mu.RUnlock()
	if ok {
		return v
	}
	v = numbers{Material(string(name)), DetailedMaterial(string(name))}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.byName) < maxNames && len(name) <= maxLength {
		c.byName[string(name)] = v
	}
	return v
}

func (p *paletted) size() int { return 4*len(p.palette) + 8*len(p.longs) }

// packings yields the ways in which a palette's indexes may be packed, the
// game's own first. The rest go from wide to narrow, because indexes that are
// read too wide run into each other, and so give themselves away.
func packings(paletteSize int) iter.Seq[packing] {
	const usualMinimum, maximum = 4, 16
	return func(yield func(packing) bool) {
		both := func(width int) bool { return yield(packing{width, true}) && yield(packing{width, false}) }
		needed := max(bits.Len(uint(paletteSize-1)), 1)
		more := both(max(needed, usualMinimum))
		for width := maximum; more && width >= needed; width-- {
			more = both(width)
		}
	}
}

// check also finds the packing, from the length of the data and not from the
// version, since writers differ. Where several have this length, it takes the
// first under which every index is in the palette.
func (p *paletted) check() (empty bool, err error) {
	if len(p.palette) == 1 && !slices.ContainsFunc(p.longs, func(long uint64) bool { return long != 0 }) {
		p.longs = nil
		return p.palette[0] == 0, nil
	}
	var voxels sectionVoxels
	for p.packing = range packings(len(p.palette)) {
		if p.packing.longs() != len(p.longs) {
			continue
		}
		bad := p.decode(&voxels, p.palette)
		if bad == nil {
			return voxels == sectionVoxels{}, nil
		}
		err = cmp.Or(err, bad)
	}
	if err == nil {
		err = fmt.Errorf("its %d longs of block data do not fit its palette of %d", len(p.longs), len(p.palette))
	}
	return false, err
}

func (p *paletted) unpack(dst *sectionVoxels, v view) {
	palette := p.palette
	if v.detailed {
		palette = p.detailed
	}
	if len(p.longs) == 0 {
		dst.fill(palette[0])
		return
	}
	_ = p.decode(dst, palette) // check has found every index in the palette
}

func (p *paletted) decode(dst *sectionVoxels, palette []voxel.Voxel) error {
	if p.width == 4 {
		return p.decodeNibbles(dst, palette)
	}
	width := uint(p.width) & 63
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
				part[i], long = palette[index], long>>width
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
		dst[i] = palette[index]
	}
	return nil
}

// decodeNibbles is decode for the width that nearly all sections have. A long is
// then one row of blocks, and is often the same as the row before.
func (p *paletted) decodeNibbles(dst *sectionVoxels, palette []voxel.Voxel) error {
	var row [side]voxel.Voxel
	for i, long := range p.longs {
		if i == 0 || long != p.longs[i-1] {
			for x := range row {
				index := long & 15
				if index >= uint64(len(palette)) {
					return p.badIndex(index)
				}
				row[x], long = palette[index], long>>4
			}
		}
		*(*[side]voxel.Voxel)(dst[i*side:]) = row
	}
	return nil
}

func (p *paletted) badIndex(index uint64) error {
	return fmt.Errorf("block index %d is outside its palette of %d", index, len(p.palette))
}
