package game

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// The default radius over a world that goes on, with one level of detail and with several.
const (
	LandscapeRadius = 10
	LayeredRadius   = 8
)

const (
	// clearShare is the part of the view distance that the renderer's fog leaves clear.
	clearShare = 0.6
	// A default radius stays within these, whatever the scene.
	maxDefaultRadius, maxDefaultChunks = 160, 100_000
	// The default levels have at most this many columns of chunks in all, which is twice those of terrain's.
	maxDefaultColumns = 4096
	// buildMargin is how many chunks one can build beyond a world's bounds.
	buildMargin = 1
	// flightSlots holds the four boxes of 27 chunks that a flight asks for.
	flightSlots = 4 * 27
)

// view is where a game starts and how far it sees.
type view struct {
	focus  voxel.Focus
	grid   streaming.Grid
	start  camera.Camera
	radius int
	levels int
	round  bool
}

// ChooseView fills in a nil Camera and Radius, and zero Levels, as [New] would, and returns the bounds of the game's grid, if it has any.
func (c *Config) ChooseView() *streaming.Box {
	v := chooseView(*c)
	c.Camera, c.Radius, c.Levels = &v.start, &v.radius, v.levels
	return v.grid.Bounds
}

func chooseView(c Config) view {
	v := view{focus: c.World.Focus(), radius: LandscapeRadius, round: c.Round}
	if box, bounded := c.World.Bounds(); bounded && !box.Empty() {
		const m = buildMargin
		v.grid.Bounds = &streaming.Box{
			Min: streaming.Coord{X: box.Min.X - m, Y: box.Min.Y - m, Z: box.Min.Z - m},
			Max: streaming.Coord{X: box.Max.X + m, Y: box.Max.Y + m, Z: box.Max.Z + m},
		}
	}
	switch {
	case c.Camera != nil:
		v.start = *c.Camera
	case v.focus.Object:
		v.start = v.framed(v.bestYaw(c.World), c.Aspect)
	default:
		v.start = v.overlook()
	}
	v.radius, v.levels = v.reach(c)
	if c.Camera == nil && v.focus.Object {
		v.start = v.inRange(v.start)
	} else if c.Camera == nil && v.horizon() >= farDistance && v.levels > 1 {
		v.start.Pitch = max(v.start.Pitch, -15) // to have the horizon in the picture
	}
	return v
}

// reach returns the radius and the number of levels.
func (v view) reach(c Config) (radius, levels int) {
	single, layered := LandscapeRadius, LayeredRadius
	if c.Radius != nil {
		single, layered = *c.Radius, *c.Radius
	} else if v.focus.Object {
		single = v.coveringRadius()
	}
	if levels = c.Levels; levels == 0 && !c.Modular && layered > 0 {
		// A long radius makes every level costly, so it gets fewer of them.
		side := 2*layered + 1
		levels = min(v.levelsNeeded(c.World, single, layered), maxDefaultColumns/(side*side))
	}
	if levels <= 1 {
		return single, 1
	}
	return layered, levels
}

// levelsNeeded returns the levels that show all of a world, given the radius for one level and that for several.
func (v view) levelsNeeded(w world.World, single, layered int) int {
	if !v.focus.Object {
		return world.Levels(w, layered)
	}
	if world.Levels(w, single) == 1 && single <= layered || float64(single*voxel.ChunkSize) >= v.farthest() {
		return 1
	}
	return max(int(math.Ceil(math.Log2(v.farthest()/clearShare/float64(layered*voxel.ChunkSize))))+1, 2)
}

// horizon is how far the coarsest level reaches, in voxels.
func (v view) horizon() int { return v.radius * voxel.ChunkSize << (v.levels - 1) }

// farthest is the distance from the start to the far side of an object.
func (v view) farthest() float64 { return v.start.Pos.Sub(v.focus.Target).Len() + v.extent()/2 }

// check puts a view that no tracker takes down to the right flag.
func (v view) check() error {
	tracker, err := streaming.NewTracker(v.grid)
	if err != nil {
		return err
	}
	if _, err := tracker.Add(streaming.Loader{Pos: v.start.Pos}); err != nil {
		return fmt.Errorf("the camera is too far out; move -camera nearer the origin: %w", err)
	}
	if _, err := tracker.Add(v.loader(1)); err != nil {
		return fmt.Errorf("radius %d is too large; lower -radius: %w", v.radius, err)
	}
	return nil
}

// inRange brings a camera nearer if the radius is too short to show the object at all.
func (v view) inRange(c camera.Camera) camera.Camera {
	away, reach := c.Pos.Sub(v.focus.Target), float64(max(v.horizon(), voxel.ChunkSize))
	if away.Len() > reach*0.8 {
		c.Pos = v.focus.Target.Add(away.Unit().Scale(reach * 0.8))
	}
	return c
}

// overlook returns a camera above a landscape's starting point. It faces the way
// that has the most world, which may be a narrow strip.
func (v view) overlook() camera.Camera {
	c := camera.Camera{Pos: v.focus.Target, Pitch: -10}
	if v.focus.Inside {
		// There is a roof, as in the Nether, so stand on the floor under it.
		c.Pos.Y += eyeHeight
		c.LookAt(c.Pos.Add(v.focus.Facing))
		return c
	}
	c.Pos.Y = max(v.focus.Max.Y+12, v.focus.Target.Y+40)
	b := v.grid.Bounds
	if b == nil {
		return c
	}
	at := v.grid.ChunkAt(c.Pos)
	ahead := func(from, to int32) float64 { return min(float64(to)-float64(from), LandscapeRadius) }
	most := 0.0
	for i, room := range []float64{ahead(b.Min.Z, at.Z), ahead(at.X, b.Max.X), ahead(at.Z, b.Max.Z), ahead(b.Min.X, at.X)} {
		if room > most {
			most, c.Yaw = room, math.Remainder(float64(90*i), 360)
		}
	}
	c.Pos.Y, c.Pitch = v.focus.Max.Y+24, -28
	return c
}

// coveringRadius puts all of an object before the fog. The grid is clipped to the
// world, so a long radius costs nothing unless the world goes on beyond the object.
func (v view) coveringRadius() int {
	radius := int(min(math.Ceil(v.farthest()/clearShare/voxel.ChunkSize), maxDefaultRadius))
	for radius > LandscapeRadius {
		if x, y, z := v.span(radius); x*y*z <= maxDefaultChunks {
			break
		}
		radius--
	}
	return max(radius, LandscapeRadius)
}

// span returns the most chunks that a radius covers along each axis.
func (v view) span(radius int) (x, y, z int) {
	side := 2*radius + 1
	if v.grid.Bounds == nil {
		return side, side, side
	}
	x, y, z = v.grid.Bounds.Size()
	return min(x, side), min(y, side), min(z, side)
}

func (v view) loader(aspect float64) streaming.Loader {
	l := streaming.Loader{Pos: v.start.Pos, View: v.start.View(aspect), Radius: v.radius, UnloadRadius: v.radius + 2, Round: v.round}
	if v.levels == 1 {
		// With levels there is no need: a coarser chunk stands in until the finer ones come.
		l.PreloadRadius = v.radius + 1
	}
	return l
}

// slots has room for every active chunk, so that the view never stalls for one.
func (v view) slots(modular bool) streaming.Slots {
	x, y, z := v.span(v.loader(0).UnloadRadius)
	if modular {
		return streaming.Modular(x, y, z)
	}
	return streaming.LRU(x*y*z + flightSlots)
}

// extent is the diagonal of what is worth seeing.
func (v view) extent() float64 { return v.focus.Max.Sub(v.focus.Min).Len() }

// speed crosses an object in a few seconds.
func (v view) speed() float64 {
	if v.focus.Object {
		return min(max(v.extent()/5, 2), 200)
	}
	return 40
}

// brush is large enough to be seen from the start, and small enough to leave some of an object.
func (v view) brush() int {
	if v.focus.Object {
		return min(int(v.extent()/40), 5)
	}
	return 3
}
