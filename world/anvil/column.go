package anvil

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Tnze/go-mc/nbt"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// The DataVersions at which the layout changed.
const (
	versionStatus        = 1466 // 1.13: columns are stored before they are finished
	versionPadded        = 2529 // 1.16: no index spans two longs
	versionCustomHeights = 2681 // 1.17
)

// The sections that the format can hold, and those of a world without data packs.
const (
	lowestSection, highestSection = -128, 127
	lowestUsual, highestUsual     = -4, 19
)

// These two errors are about a whole file, so they stop a world from opening.
var (
	errMcRegion   = errors.New("this is a McRegion world, from before Minecraft 1.2; open it once in Minecraft Java to convert it to Anvil")
	errNotTerrain = errors.New("it holds no terrain, but perhaps entities or points of interest; use the files in the world's region folder")
)

// column is a decoded chunk of the game. It is read-only.
type column struct {
	pos         *xz // where it says it belongs, if it does
	dataVersion int32
	finished    bool
	// tall means that its world has a custom height, whether or not the column uses it.
	tall     bool
	sections []section // those with blocks, lowest first; none if unfinished
}

// columnTags has the tags of every layout. Since 1.18 they are at the root, and
// before that in Level.
type columnTags struct {
	DataVersion int32
	Level       *columnTags
	Status      string
	X           *int32      `nbt:"xPos"`
	Z           *int32      `nbt:"zPos"`
	Sections    sectionList // "sections" since 1.18; the decoder ignores case
	Biomes      nbt.RawMessage
	Blocks      nbt.RawMessage // only in McRegion
}

// sectionList is a list of sections. In a file of points of interest the same
// name has a compound.
type sectionList []sectionTags

func (l *sectionList) UnmarshalNBT(tag byte, r nbt.DecoderReader) error {
	if tag != nbt.TagList {
		return errNotTerrain
	}
	return decodeValue(tag, r, (*[]sectionTags)(l))
}

func decodeColumn(rec record) (*column, error) {
	var root columnTags
	if err := decodeDocument(rec.scheme, rec.data, &root); errors.Is(err, errNotTerrain) {
		return nil, errNotTerrain
	} else if err != nil {
		return nil, err
	}
	tags := &root
	if root.Level != nil && root.Sections == nil {
		tags = root.Level
	}
	switch {
	case tags.Blocks.Type == nbt.TagByteArray:
		return nil, errMcRegion
	case root.Level == nil && tags.Status == "" && tags.Sections == nil && tags.X == nil:
		return nil, errNotTerrain
	}
	c := &column{dataVersion: root.DataVersion, finished: finished(tags.Status, root.DataVersion)}
	if tags.X != nil && tags.Z != nil {
		c.pos = &xz{*tags.X, *tags.Z}
	}
	// 1.17 leaves out empty sections, but has a biome for every 4³ blocks of the world's height.
	const usualBiomesSize = 4 + 4*1024
	c.tall = root.DataVersion >= versionCustomHeights && len(tags.Biomes.Data) > usualBiomesSize
	if !c.finished {
		return c, nil
	}
	return c, c.addSections(tags.Sections)
}

func finished(status string, dataVersion int32) bool {
	switch strings.TrimPrefix(status, "minecraft:") {
	case "full", "postprocessed", "fullchunk":
		return true
	case "":
		return dataVersion < versionStatus
	}
	return false
}

func (c *column) addSections(list []sectionTags) error {
	var seen [highestSection - lowestSection + 1]bool
	for i := range list {
		y := list[i].Y
		blocks, err := list[i].blocks(c.dataVersion)
		switch {
		case err != nil:
			return fmt.Errorf("section %d: %w", y, err)
		case blocks == nil:
			continue // it holds only light
		case y < lowestSection || y > highestSection:
			return fmt.Errorf("section %d is outside the limit of y = %d to %d", y, lowestSection*side, highestSection*side+side-1)
		case seen[y-lowestSection]:
			return fmt.Errorf("section %d is stored twice", y)
		}
		seen[y-lowestSection] = true
		c.tall = c.tall || y < lowestUsual || y > highestUsual
		// Unpacking it now finds any fault while the whole column can still fail as one.
		var voxels sectionVoxels
		if err := blocks.unpack(&voxels); err != nil {
			return fmt.Errorf("section %d: %w", y, err)
		}
		if voxels != (sectionVoxels{}) {
			c.sections = append(c.sections, section{y, blocks})
		}
	}
	slices.SortFunc(c.sections, func(a, b section) int { return int(a.y - b.y) })
	return nil
}

// hasBlocks is false also for a column that is not stored.
func (c *column) hasBlocks() bool { return c != nil && len(c.sections) > 0 }

// size estimates the bytes that a cached column keeps alive.
func (c *column) size() int {
	const perColumn, perSection = 256, 128
	n := perColumn
	if c != nil {
		for _, s := range c.sections {
			n += perSection + s.blocks.size()
		}
	}
	return n
}

// bottom returns the y of the lowest block in a column that has blocks.
func (c *column) bottom() int32 {
	var voxels sectionVoxels
	c.sections[0].unpack(&voxels)
	first := slices.IndexFunc(voxels[:], func(v voxel.Voxel) bool { return v != 0 })
	return c.sections[0].y*side + int32(first/(side*side))
}

// noGround is the surface of a place with no block.
const noGround = -1 << 31

// surface returns the y above the highest block of each place, by z and then x.
func (c *column) surface() (tops [side * side]int32) {
	for i := range tops {
		tops[i] = noGround
	}
	open := len(tops)
	var voxels sectionVoxels
	for s := len(c.sections) - 1; s >= 0 && open > 0; s-- {
		c.sections[s].unpack(&voxels)
		for i := len(voxels) - 1; i >= 0; i-- {
			if top := &tops[i%len(tops)]; voxels[i] != 0 && *top == noGround {
				*top = c.sections[s].y*side + int32(i/len(tops)) + 1
				open--
			}
		}
	}
	return tops
}
