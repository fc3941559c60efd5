package streaming

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

const (
	// MaxRadius is the largest Radius, PreloadRadius or UnloadRadius.
	MaxRadius = 4096
	// MaxRegionChunks is the most chunks that one loader or hint may cover. It
	// allows a radius of 160 in 3D and 2,895 in 2D.
	MaxRegionChunks = 1 << 25
)

// Loader asks for the chunks around a position. Its radii count chunks along each
// axis, so its regions are cubes or squares, unless it is Round. They are raised as
// needed so that 0 ≤ Radius ≤ PreloadRadius ≤ UnloadRadius.
type Loader struct {
	// Pos is in world units.
	Pos Vec3
	// Radius is how far chunks are loaded. 0 asks for one chunk.
	Radius int
	// PreloadRadius is how far chunks are loaded ahead of need.
	PreloadRadius int
	// UnloadRadius is how far chunks are kept. Set it to Radius+1 or more, so
	// that pacing across a border unloads nothing.
	UnloadRadius int
	// Cap limits Radius along each axis, and the other radii keep their margins
	// over it. 0 means no limit, and a negative value the loader's own layer alone.
	Cap Coord
	// View makes chunks ahead load first. It is optional.
	View View
	// Share is the loader's part of a streamer's loads while several are waiting: one
	// of Share 3 gets three chunks for each that one of Share 1 gets. 0 means 1.
	// Otherwise it is from 0.000001 to 1,000,000.
	Share float64
	// Round makes the regions balls or discs, which hold about half and three quarters as many
	// chunks. One at offset (x, y, z) is within a radius r if x² + y² + z² ≤ r² + r, and it is within Cap.
	Round bool
}

// LoaderID names a loader of one tracker. It goes stale when the loader is
// removed. The zero value names none.
type LoaderID uint64

// String formats the ID as two numbers, such as "3.1".
func (id LoaderID) String() string { return fmt.Sprintf("%d.%d", uint32(id), uint32(id>>32)) }

// MarshalText returns the ID's String, since a JSON number cannot hold every ID.
func (id LoaderID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *LoaderID) UnmarshalText(text []byte) error {
	a, b, _ := strings.Cut(string(text), ".")
	low, errLow := strconv.ParseUint(a, 10, 32)
	high, errHigh := strconv.ParseUint(b, 10, 32)
	if errLow != nil || errHigh != nil {
		return fmt.Errorf("%w: %q is not a loader ID, such as \"3.1\"", ErrInvalid, text)
	}
	*id = LoaderID(high<<32 | low)
	return nil
}

// Region is the chunks that a loader covers, clipped to the grid's bounds.
type Region struct {
	// Center is the loader's own chunk.
	Center Coord
	// Load, Preload and Unload are the chunks within each of the three radii. For a
	// Round loader they are the boxes around those.
	Load, Preload, Unload Box
}

func regionOf(r *space.Region) Region {
	return Region{Coord(r.Center), boxOf(r.Load.Box), boxOf(r.Preload.Box), boxOf(r.Unload.Box)}
}

// reach is a loader's three radii along each axis.
type reach struct {
	load, preload, unload Coord
	balls                 [3]int16 // the radii of a round loader, and otherwise 0
}

// place clamps a loader's radii and checks it against the limits.
func (g Grid) place(l Loader) (Loader, reach, Coord, error) {
	l.Radius = max(l.Radius, 0)
	l.PreloadRadius = max(l.PreloadRadius, l.Radius)
	l.UnloadRadius = max(l.UnloadRadius, l.PreloadRadius)
	if l.UnloadRadius > MaxRadius {
		return l, reach{}, Coord{}, fmt.Errorf("%w: radius %d is above the limit of %d", ErrLimit, l.UnloadRadius, MaxRadius)
	}
	along := func(radius int) Coord {
		axis := func(limit int32) int32 {
			if limit == 0 {
				return int32(radius)
			}
			return min(int32(l.Radius), max(limit, 0)) + int32(radius-l.Radius)
		}
		return g.flatten(Coord{axis(l.Cap.X), axis(l.Cap.Y), axis(l.Cap.Z)})
	}
	r := reach{load: along(l.Radius), preload: along(l.PreloadRadius), unload: along(l.UnloadRadius)}
	if l.Round {
		r.balls = [3]int16{int16(l.Radius), int16(l.PreloadRadius), int16(l.UnloadRadius)}
	}
	if n := g.mostChunks(r.unload); n > MaxRegionChunks {
		return l, r, Coord{}, fmt.Errorf("%w: radius %d covers %d chunks, above the limit of %d; lower it or set a Cap",
			ErrLimit, l.UnloadRadius, n, MaxRegionChunks)
	}
	if l.Share != 0 && !(l.Share >= schedule.MinShare && l.Share <= schedule.MaxShare) {
		return l, r, Coord{}, fmt.Errorf("%w: share %v must be 0, or from %v to %v", ErrInvalid, l.Share, schedule.MinShare, schedule.MaxShare)
	}
	if err := l.View.check(); err != nil {
		return l, r, Coord{}, err
	}
	center, err := g.locate(l.Pos)
	if err == nil {
		err = g.checkRange(center, r.unload)
	}
	return l, r, center, err
}

// mostChunks returns the size of a region wherever it may stand, so that no move can pass the limit.
func (g Grid) mostChunks(r Coord) int64 {
	side := func(r, lo, hi int32) int64 { return min(2*int64(r)+1, int64(hi)-int64(lo)+1) }
	b := g.bounds()
	return side(r.X, b.Min.X, b.Max.X) * side(r.Y, b.Min.Y, b.Max.Y) * side(r.Z, b.Min.Z, b.Max.Z)
}

func (g Grid) bounds() Box {
	if g.Bounds != nil {
		return *g.Bounds
	}
	return Box{Coord{math.MinInt32, math.MinInt32, math.MinInt32}, Coord{math.MaxInt32, math.MaxInt32, math.MaxInt32}}
}

// chunks returns every chunk that exists: the bounds, with only 0 on an axis that is not divided.
func (g Grid) chunks() Box { b := g.bounds(); return Box{g.flatten(b.Min), g.flatten(b.Max)} }

func (g Grid) checkRange(c, r Coord) error {
	fits := func(c, r int32) bool { return c >= math.MinInt32+r && c <= math.MaxInt32-r }
	if !fits(c.X, r.X) || !fits(c.Y, r.Y) || !fits(c.Z, r.Z) {
		return fmt.Errorf("%w: the region around chunk %v leaves the int32 range", ErrLimit, c)
	}
	return nil
}

// around returns the chunks within r of c, which checkRange has passed.
func (g Grid) around(c, r Coord) space.Box {
	b := Box{Coord{c.X - r.X, c.Y - r.Y, c.Z - r.Z}, Coord{c.X + r.X, c.Y + r.Y, c.Z + r.Z}}
	if g.Bounds != nil {
		return b.inner().Intersect(g.Bounds.inner())
	}
	return b.inner()
}

func (g Grid) region(c Coord, r reach) space.Region {
	zone := func(reach Coord, ball int16) space.Zone {
		return space.Round(g.around(c, reach), space.Coord(c), int(ball))
	}
	return space.Region{Center: space.Coord(c), Load: zone(r.load, r.balls[0]), Preload: zone(r.preload, r.balls[1]), Unload: zone(r.unload, r.balls[2])}
}

// array and coordOf convert to and from the form that table columns hold.
func (c Coord) array() [3]int32 { return [3]int32{c.X, c.Y, c.Z} }

func coordOf(a [3]int32) Coord { return Coord{a[0], a[1], a[2]} }
