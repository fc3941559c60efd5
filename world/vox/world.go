package vox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image/color"
	"io"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// A zone is a cube as wide as the widest model, so an instance touches at most eight.
	zoneShift = 8
	// A scene wider than this cannot be seen at once.
	widestView = 1024
)

// World is a scene held in memory. Instances share their model and are drawn
// only into the chunks asked for. It satisfies world.Described and world.Stamped,
// and is safe for concurrent use.
type World struct {
	instances []instance
	zones     map[point]zone
	bounds    box
	focus     box
	palette   [256]color.RGBA
	finishes  [256]finish
	id        string
}

type zone struct {
	instances []int32 // in the file's order; the last one drawn wins
	work      int64
}

// Read reads a .vox file of the given size in bytes. The size lets it refuse a
// count that the file cannot hold before it allocates anything.
func Read(r io.Reader, size int64) (*World, error) {
	hash := sha256.New()
	f, err := readFile(io.TeeReader(io.LimitReader(r, size), hash), size)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = damaged("it is cut short of its %d bytes", size)
	}
	if err != nil {
		return nil, err
	}
	w := &World{palette: f.palette, finishes: f.finishes, id: fmt.Sprintf("vox %x", hash.Sum(nil)[:16])}
	if w.instances, err = f.flatten(); err != nil {
		return nil, err
	}
	if err := w.index(); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *World) index() error {
	if len(w.instances) == 0 {
		return nil
	}
	w.zones, w.bounds = map[point]zone{}, noBox
	var fullest point
	var most int64
	for i, in := range w.instances {
		b := in.bounds()
		if slices.Min(b.lo[:]) < -maxDistance || slices.Max(b.hi[:]) > maxDistance {
			return errors.New("an instance is further from the origin than the limit of 2³⁴ voxels; move it closer")
		}
		w.bounds = w.bounds.union(b)
		for p := range b.coarsen(zoneShift).points() {
			z := w.zones[p]
			z.instances, z.work = append(z.instances, int32(i)), z.work+int64(in.model.work)
			if z.work > maxZoneWork {
				return fmt.Errorf("%d instances overlap near (%d, %d, %d), past the limit of 2²⁸ voxels in one place; merge them", len(z.instances), b.lo[0], b.lo[1], b.lo[2])
			}
			if w.zones[p] = z; z.work > most {
				fullest, most = p, z.work
			}
		}
	}
	w.focus = w.bounds
	if lo, hi := w.bounds.lo, w.bounds.hi; max(hi[0]-lo[0], hi[1]-lo[1], hi[2]-lo[2]) > widestView {
		w.focus = w.around(fullest)
	}
	return nil
}

// around returns the bounds of the instances in and next to a zone.
func (w *World) around(z point) box {
	b := noBox
	for p := range (box{point{z[0] - 1, z[1] - 1, z[2] - 1}, point{z[0] + 1, z[1] + 1, z[2] + 1}}).points() {
		for _, i := range w.zones[p].instances {
			b = b.union(w.instances[i].bounds())
		}
	}
	return b
}

// Load draws a chunk. Where instances overlap, the later one in the scene graph
// shows. It fails only if ctx is done.
func (w *World) Load(ctx context.Context, c streaming.Coord) (*voxel.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	const size = voxel.ChunkSize
	lo := point{int64(c.X) * size, int64(c.Y) * size, int64(c.Z) * size}
	cells := box{lo, point{lo[0] + size - 1, lo[1] + size - 1, lo[2] + size - 1}}
	toChunk := identity
	toChunk.shift = point{-lo[0], -lo[1], -lo[2]}
	var array [voxel.ChunkVolume]voxel.Voxel
	var voxels *[voxel.ChunkVolume]voxel.Voxel // nil while nothing is drawn
	for _, i := range w.zones[cells.coarsen(zoneShift).lo].instances {
		in := &w.instances[i]
		if in.bounds().intersect(cells).empty() {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		voxels = &array
		in.model.draw(voxels, toChunk.after(in.place))
	}
	return voxel.Pack(voxels), nil
}

// Bounds returns the smallest box of chunks that holds the scene, and true. For
// a scene with nothing visible that is the chunk at the origin.
func (w *World) Bounds() (streaming.Box, bool) { return w.bounds.chunks(), true }

// Areas returns boxes around the scene's instances, in no order. The space between them is empty.
func (w *World) Areas() []streaming.Box {
	areas := make([]streaming.Box, 0, len(w.zones))
	for p, z := range w.zones {
		const last = 1<<zoneShift - 1
		lo, used := point{p[0] << zoneShift, p[1] << zoneShift, p[2] << zoneShift}, noBox
		for _, i := range z.instances {
			used = used.union(w.instances[i].bounds())
		}
		areas = append(areas, used.intersect(box{lo, point{lo[0] + last, lo[1] + last, lo[2] + last}}).chunks())
	}
	return areas
}

// Stamp returns the same text for every box, since the file was read whole. It never fails.
func (w *World) Stamp(streaming.Box) (string, error) {
	// Raise this with any change that makes the same file give other voxels.
	const readerVersion = 1
	return fmt.Sprint(w.id, "/", readerVersion), nil
}

// Focus returns the scene's exact extent. If that is more than 1,024 voxels
// across, it returns the extent of the objects around the fullest part. It
// takes some milliseconds to choose the side to look from.
func (w *World) Focus() voxel.Focus {
	corner := func(p point, add int64) streaming.Vec3 {
		return streaming.Vec3{X: float64(p[0] + add), Y: float64(p[1] + add), Z: float64(p[2] + add)}
	}
	lo, hi := corner(w.focus.lo, 0), corner(w.focus.hi, 1)
	return voxel.Focus{Min: lo, Max: hi, Target: lo.Add(hi).Scale(0.5), Facing: w.facing(), Object: true}
}

// Color returns an entry of the file's palette, made opaque. Materials past 255 are grey.
func (w *World) Color(v voxel.Voxel) color.RGBA {
	if int(v) >= len(w.palette) {
		return color.RGBA{160, 160, 160, 255}
	}
	return w.palette[v]
}

// ID is a hash of the file's content.
func (w *World) ID() string { return w.id }

// Close does nothing: the file was read whole.
func (*World) Close() error { return nil }
