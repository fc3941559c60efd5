package anvil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// World is one dimension of a Minecraft Java world. It satisfies world.Described
// and world.Stamped, and is safe for concurrent use.
type World struct {
	*dimension
	detailed bool
}

// dimension is what a World shares with its detailed view.
type dimension struct {
	regions map[xz]region
	cache   *columnCache
	bounds  streaming.Box
	focus   voxel.Focus
	id      string
	mods    mods // for the detailed view
	closed  atomic.Bool
	work    meter
	leftOut ledger
}

// Open opens a world's folder or its level.dat, a dimension's folder, a region
// folder, or one region file. It reads the names of the regions, the tables of
// the outermost ones, and the columns around the starting point.
func Open(path string) (*World, error) { return openWithin(path, openBudget) }

func openWithin(path string, budget int64) (*World, error) {
	regions, err := findRegions(path, budget)
	if err != nil {
		return nil, openError(path, err)
	}
	w := &World{&dimension{regions: make(map[xz]region, len(regions)), cache: newColumnCache(cacheSize), work: meter{budget: budget}}, false}
	for _, r := range regions {
		w.regions[r.pos] = r
	}
	l := readLevel(filepath.Dir(regions[0].path))
	w.mods = l.mods
	if err := w.survey(l); err != nil {
		return nil, openError(path, err)
	}
	return w, nil
}

// Detailed returns a view of the world whose chunks tell more blocks apart: a
// torch from glowstone, stained glass from wool, and a barrier from a command
// block. Their numbers are those of [DetailedMaterial]. Their colours are the same, but
// for sulfur, cinnabar and poplar leaves, and for the mods' blocks that level.dat names.
//
// The view has the same ID, and edits saved from w mean the same in it. The two
// share their cache, and closing one closes both.
func (w *World) Detailed() *World { return &World{w.dimension, true} }

func (w *World) view() view {
	if w.detailed {
		return view{true, w.mods}
	}
	return plainView
}

func openError(path string, err error) error {
	if pe, ok := errors.AsType[*fs.PathError](err); ok && pe.Path == path {
		err = pe.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// column returns nil for one that is not stored.
func (w *World) column(pos xz) (*column, error) {
	r, ok := w.regions[pos.region()]
	if !ok {
		return nil, nil
	}
	return w.cache.get(pos, func() (*column, error) { return w.read(r, pos) })
}

// read goes past the cache.
func (w *World) read(r region, pos xz) (*column, error) {
	c, err := r.read(pos, &w.work)
	if err != nil {
		err = r.fault(pos, err)
	}
	w.leftOut.note(pos, c, err)
	return c, err
}

// Load reads a chunk from the four columns that it cuts through. It fails if one
// of them is damaged or has an unknown layout, with an error that names the file and the column.
func (w *World) Load(ctx context.Context, c streaming.Coord) (*voxel.Chunk, error) {
	if w.closed.Load() {
		return nil, fmt.Errorf("anvil: %w", fs.ErrClosed)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !w.bounds.Contains(c) {
		return voxel.Uniform(0), nil
	}
	var array [voxel.ChunkVolume]voxel.Voxel
	var voxels *[voxel.ChunkVolume]voxel.Voxel // nil while nothing is drawn
	var blocks sectionVoxels
	for i := range int32(4) {
		pos := xz{2*c.X + i%2, 2*c.Z + i/2}
		col, err := w.column(pos)
		if err != nil {
			return nil, err
		}
		if col == nil {
			continue
		}
		for _, s := range col.sections {
			// What the bounds would cut off is reported by the chunk next to it.
			y := s.y >> 1
			if min(max(y, w.bounds.Min.Y), w.bounds.Max.Y) != c.Y {
				continue
			}
			if y != c.Y {
				return nil, w.regions[pos.region()].fault(pos, fmt.Errorf(
					"its blocks at y = %d are outside the height of the columns at the start, and are left out", s.y*side))
			}
			voxels = &array
			s.unpack(&blocks, w.view())
			corner := voxels[voxel.Index(int(i%2*side), int(s.y&1*side), int(i/2*side)):]
			for row := range side * side {
				*(*[side]voxel.Voxel)(corner[voxel.Index(0, row/side, row%side):]) = [side]voxel.Voxel(blocks[row*side:])
			}
		}
	}
	return voxel.Pack(voxels), nil
}

// Bounds returns the chunks over the stored columns, unfinished ones included,
// and true. They reach from y = -64 to 319, or from -2048 to 2047 if the world
// has data packs or the columns at the start have a custom height.
func (w *World) Bounds() (streaming.Box, bool) { return w.bounds, true }

// Focus returns the surface around the spawn point if that has blocks, and
// otherwise around the middle of the nearest data. Under a roof, as in the
// Nether, it returns a floor in open space near there.
func (w *World) Focus() voxel.Focus { return w.focus }

// ID holds the world's seed and dimension if there is a level.dat, so it stays
// the same when the world is played on. Otherwise it is a hash of stored columns.
//
// If an earlier release gave the world another ID, that follows after " | formerly ",
// so that its saves still open.
func (w *World) ID() string { return w.id }

// Close empties the cache. Later loads fail with [fs.ErrClosed].
func (w *World) Close() error {
	w.closed.Store(true)
	w.cache.clear()
	return nil
}
