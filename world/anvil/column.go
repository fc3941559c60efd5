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
	status      string // how far the game got with it
	finished    bool
	// tall means that its world has a custom height, whether or not the column uses it.
	tall     bool
	sections []section // those with blocks, lowest first; none if unfinished
}

// columnTags has the tags of every layout. Since 1.18 they are at the root, and
// before that in Level.
type columnTags struct {
	dataVersion, level, status, retrogen, x, z, sections, biomes tag
	blocks                                                       tag // only in McRegion
}

func pickColumn(compound tag) (t columnTags) {
	compound.pick(
		wish{"DataVersion", &t.dataVersion}, wish{"Level", &t.level}, wish{"Status", &t.status},
		wish{"below_zero_retrogen", &t.retrogen}, wish{"xPos", &t.x}, wish{"zPos", &t.z},
		wish{"sections", &t.sections}, wish{"Biomes", &t.biomes}, wish{"Blocks", &t.blocks})
	return t
}

func decodeColumn(rec record, m *meter) (c *column, err error) {
	err = readDocument(rec.scheme, rec.data, m, func(data []byte) error {
		root, checked, err := checkNBT(data)
		if err != nil {
			return err
		}
		// An element of a list can be one byte, and costs far more than that to read.
		const bytesPerElement = 32
		m.add(int(checked.elements) * bytesPerElement)
		c, err = newColumn(pickColumn(root))
		return err
	})
	return c, err
}

func newColumn(root columnTags) (*column, error) {
	tags := root
	if root.level.present() && !root.sections.present() {
		tags = pickColumn(root.level)
	}
	switch {
	case tags.blocks.kind == nbt.TagByteArray:
		return nil, errMcRegion
	case tags.sections.present() && tags.sections.kind != nbt.TagList, // a compound, for points of interest
		!root.level.present() && !tags.status.present() && !tags.sections.present() && !tags.x.present():
		return nil, errNotTerrain
	}
	var r tagReader
	// Land from before 1.18 starts again at the first status while it is extended
	// downwards. The status that it had is kept beside.
	tags.retrogen.pick(wish{"target_status", &tags.status})
	c := &column{dataVersion: r.number(root.dataVersion), status: statusName(r.text(tags.status))}
	c.finished = slices.Contains(finishedStatuses, c.status) || c.status == noStatus && c.dataVersion < versionStatus
	if tags.x.present() && tags.z.present() {
		c.pos = &xz{r.number(tags.x), r.number(tags.z)}
	}
	// 1.17 leaves out empty sections, but has a biome for every 4³ blocks of the world's height.
	const usualBiomesSize = 4 + 4*1024
	c.tall = c.dataVersion >= versionCustomHeights && len(tags.biomes.data) > usualBiomesSize
	if r.err != nil || !c.finished {
		return c, r.err
	}
	return c, c.addSections(tags.sections)
}

// finishedStatuses are those at which a column has all its blocks and its light.
// Land that was upgraded from an older version can keep any of them for good.
var finishedStatuses = []string{"full", "heightmaps", "spawn", "postprocessed", "fullchunk", "finalized", "mobs_spawned"}

const noStatus = "missing"

// statusName returns a status in a form that is fit for a message.
func statusName(text []byte) string {
	name := strings.TrimPrefix(string(text), "minecraft:")
	switch {
	case name == "":
		return noStatus
	case name == noStatus || len(name) > 32 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_:") != "":
		return fmt.Sprintf("%+.32q", name)
	}
	return name
}

func (c *column) addSections(list tag) error {
	var byHeight [highestSection - lowestSection + 1]blockData
	for element := range list.elements() {
		y, blocks, err := readSection(element)
		switch {
		case err != nil:
			return fmt.Errorf("section %d: %w", y, err)
		case blocks == nil:
			continue // it holds only light
		case y < lowestSection || y > highestSection:
			return fmt.Errorf("section %d is outside the limit of y = %d to %d", y, lowestSection*side, highestSection*side+side-1)
		}
		byHeight[y-lowestSection] = blocks // of two at one height, the game keeps the later
		c.tall = c.tall || y < lowestUsual || y > highestUsual
	}
	for i, blocks := range byHeight {
		if blocks == nil {
			continue
		}
		// Checking it now finds any fault while the whole column can still fail as one.
		y := int32(i + lowestSection)
		if empty, err := blocks.check(); err != nil {
			return fmt.Errorf("section %d: %w", y, err)
		} else if !empty {
			c.sections = append(c.sections, section{y, blocks})
		}
	}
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
			n += perSection + s.size()
		}
	}
	return n
}

// bottom returns the y of the lowest block in a column that has blocks.
func (c *column) bottom() int32 {
	var voxels sectionVoxels
	c.sections[0].unpack(&voxels, plainView)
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
		c.sections[s].unpack(&voxels, plainView)
		for i := len(voxels) - 1; i >= 0; i-- {
			if top := &tops[i%len(tops)]; voxels[i] != 0 && *top == noGround {
				*top = c.sections[s].y*side + int32(i/len(tops)) + 1
				open--
			}
		}
	}
	return tops
}
