package reduction

import (
	"fmt"
	"math"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/tilefile"
)

const (
	// A tile is as wide as a chunk of this level, which is a Minecraft region.
	tileLevel = 4
	// tileHeight, in chunks of that level, covers y = -2,048 to 2,047, so that
	// each of a Minecraft world's columns is decoded for one tile only.
	tileHeight = 8
	// Chunks up to this level are quick enough to reduce when they are asked for.
	lastQuickLevel = 2
	maxTiles       = 1 << 20
)

// tile is a part of the world that is reduced in one piece, to all levels up to tileLevel.
type tile struct {
	pos   streaming.Coord
	areas []streaming.Box // the fine chunks that can hold anything
	hull  streaming.Box   // around the areas

	lookedFor sync.Once // in the cache

	// The rest is guarded by the Builder's mutex.
	content  *content      // nil until it is found or built
	building chan struct{} // closed when the build under way ends; nil if there is none
	damaged  int           // how often its file could not be read
}

// content is a tile's chunks. It is read-only.
type content struct {
	file *tilefile.File
	// Without a file, the records of the levels that are not quick stay in memory.
	// They are a small part of all.
	records map[lod.Key][]byte
}

// inMemory returns the content that holds the records of the wanted levels, and the survey.
func inMemory(records []tilefile.Record, wanted func(level uint8) bool) *content {
	c := &content{records: map[lod.Key][]byte{}}
	for _, r := range records {
		if r.Key == tilefile.SurveyKey || wanted(r.Key.Level) {
			c.records[r.Key] = r.Data
		}
	}
	return c
}

func isSlow(level uint8) bool { return level > lastQuickLevel }

// has reports whether read can give chunks of a level.
func (c *content) has(level uint8) bool { return c != nil && (c.file != nil || isSlow(level)) }

func (c *content) read(k lod.Key) ([]byte, error) {
	if c.file == nil {
		return c.records[k], nil
	}
	return c.file.Read(k)
}

// tileOf returns the position of the tile that holds a chunk of tileLevel or finer.
func tileOf(k lod.Key) streaming.Coord {
	pos := k.Ancestor(tileLevel).Pos
	pos.Y = int32(math.Floor(float64(pos.Y)/tileHeight + 0.5))
	return pos
}

// tileBox returns the fine chunks of the tile at pos, as far as the grid reaches.
func tileBox(pos streaming.Coord) streaming.Box {
	fine := func(v int64) int32 { return int32(min(max(v, math.MinInt32), math.MaxInt32)) }
	x, y, z := int64(pos.X)<<tileLevel, (int64(pos.Y)*tileHeight-tileHeight/2)<<tileLevel, int64(pos.Z)<<tileLevel
	const width = 1 << tileLevel
	return streaming.Box{
		Min: streaming.Coord{X: fine(x), Y: fine(y), Z: fine(z)},
		Max: streaming.Coord{X: fine(x + width - 1), Y: fine(y + width*tileHeight - 1), Z: fine(z + width - 1)},
	}
}

// coarsen returns the chunks of a level that a box of fine chunks touches.
func coarsen(b streaming.Box, level uint8) streaming.Box {
	return streaming.Box{Min: lod.Key{Pos: b.Min}.Ancestor(level).Pos, Max: lod.Key{Pos: b.Max}.Ancestor(level).Pos}
}

func (t *tile) add(area streaming.Box) {
	if len(t.areas) == 0 {
		t.hull = area
	}
	t.areas = append(t.areas, area)
	lo, hi := &t.hull.Min, &t.hull.Max
	lo.X, lo.Y, lo.Z = min(lo.X, area.Min.X), min(lo.Y, area.Min.Y), min(lo.Z, area.Min.Z)
	hi.X, hi.Y, hi.Z = max(hi.X, area.Max.X), max(hi.Y, area.Max.Y), max(hi.Z, area.Max.Z)
}

// touches reports whether any of a box of chunks of a level can hold anything.
func (t *tile) touches(level uint8, b streaming.Box) bool {
	for _, area := range t.areas {
		if !coarsen(area, level).Intersect(b).Empty() {
			return true
		}
	}
	return false
}

// layout says which tiles there are. It is read-only.
type layout struct {
	tiles map[streaming.Coord]*tile
	// under lists the tiles of each stack of a level from tileLevel up, by its X
	// and Z. It is made when the level is first asked for.
	under [lod.MaxLevels]func() map[[2]int32][]*tile
}

func newLayout(areas []streaming.Box) (*layout, error) {
	l := &layout{tiles: map[streaming.Coord]*tile{}}
	for _, area := range areas {
		if area.Empty() {
			continue
		}
		for pos := range (streaming.Box{Min: tileOf(lod.Key{Pos: area.Min}), Max: tileOf(lod.Key{Pos: area.Max})}).All() {
			if l.tiles[pos] == nil {
				if len(l.tiles) == maxTiles {
					return nil, fmt.Errorf("the world covers more than the limit of %d squares of 512 voxels", maxTiles)
				}
				l.tiles[pos] = &tile{pos: pos}
			}
			l.tiles[pos].add(area.Intersect(tileBox(pos)))
		}
	}
	for level := range uint8(len(l.under)) {
		l.under[level] = sync.OnceValue(func() map[[2]int32][]*tile { return l.index(level) })
	}
	return l, nil
}

func (l *layout) index(level uint8) map[[2]int32][]*tile {
	under := map[[2]int32][]*tile{}
	for _, t := range l.tiles {
		pos := lod.Key{Pos: t.hull.Min}.Ancestor(level).Pos
		under[[2]int32{pos.X, pos.Z}] = append(under[[2]int32{pos.X, pos.Z}], t)
	}
	return under
}

// stackAt returns the tiles of a stack of tileLevel or coarser. The list must not be changed.
func (l *layout) stackAt(level uint8, x, z int32) []*tile { return l.under[level]()[[2]int32{x, z}] }

// tilesOf returns the tiles that a chunk depends on, none if it is surely empty. The list must not be changed.
func (l *layout) tilesOf(k lod.Key) []*tile {
	if k.Level <= tileLevel {
		if t := l.tiles[tileOf(k)]; t != nil && coarsen(t.hull, k.Level).Contains(k.Pos) {
			return []*tile{t}
		}
		return nil
	}
	tiles := l.stackAt(k.Level, k.Pos.X, k.Pos.Z)
	var anyBelow, anyAbove bool
	for _, t := range tiles {
		box := coarsen(t.hull, k.Level)
		anyBelow, anyAbove = anyBelow || box.Min.Y <= k.Pos.Y, anyAbove || box.Max.Y >= k.Pos.Y
	}
	if anyBelow && anyAbove {
		return tiles
	}
	return nil
}
