package game

import (
	"context"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// cell is a voxel's position in the world.
type cell [3]int64

func cellAt(p streaming.Vec3) cell {
	return cell{int64(math.Floor(p.X)), int64(math.Floor(p.Y)), int64(math.Floor(p.Z))}
}

// air is only ever read.
var air = voxel.Uniform(0)

// chunks gives the chunks of a level for a query. Beyond the world's bounds there is air.
func (g *Game) chunks(n int) func(streaming.Coord) (*voxel.Chunk, bool) {
	l := g.stream.level(n)
	bounds := l.Tracker().Grid().Bounds
	return func(c streaming.Coord) (*voxel.Chunk, bool) {
		if bounds != nil && !bounds.Contains(c) {
			return air, true
		}
		return l.Get(c)
	}
}

// readOnce gives chunks for a query straight from the world, and remembers them.
// One that is out of bounds or cannot be read is missing; the streamer reports the failure.
func readOnce(ctx context.Context, w world.World, bounds *streaming.Box) func(streaming.Coord) (*voxel.Chunk, bool) {
	loaded := map[streaming.Coord]*voxel.Chunk{}
	return func(c streaming.Coord) (*voxel.Chunk, bool) {
		if _, tried := loaded[c]; !tried && (bounds == nil || bounds.Contains(c)) {
			loaded[c], _ = w.Load(ctx, c)
		}
		return loaded[c], loaded[c] != nil
	}
}

// Loads returns how many chunks have been loaded so far, and in how many batches.
func (g *Game) Loads() (chunks, batches int) {
	tick := g.stream.level(0).LastTick()
	return int(tick.Totals.Generated + tick.Totals.Read), int(tick.Traffic.Batches)
}

func (g *Game) liquid(v voxel.Voxel) bool { return v != 0 && g.world.Material(v).Liquid }

// is reports whether the voxel at a point is there and passes a test.
func (g *Game) is(p streaming.Vec3, test func(voxel.Voxel) bool) bool {
	return voxel.Raycast(g.chunks(0), p, streaming.Vec3{}, 0, test).Kind == voxel.Blocked
}

// inView gives the chunks of a level that are in memory and within the radius, and air for all others.
func (g *Game) inView(n int) func(streaming.Coord) (*voxel.Chunk, bool) {
	get, shown := g.chunks(n), g.stream.level(n).LastTick().Grid.Box
	return func(c streaming.Coord) (*voxel.Chunk, bool) {
		if chunk, ok := get(c); ok && shown.Contains(c) {
			return chunk, true
		}
		return air, true
	}
}

// reach is how far a ray is followed through a level, in that level's voxels.
func (g *Game) reach() float64 { return float64((g.view.radius + 1) * voxel.ChunkSize) }

// aim follows the crosshair through the finest chunks on screen. From inside a liquid it passes through that.
func (g *Game) aim() voxel.Hit {
	diving := g.is(g.Camera.Pos, g.liquid)
	return voxel.Raycast(g.inView(0), g.Camera.Pos, g.Camera.Forward(), g.reach(), func(v voxel.Voxel) bool {
		m := g.world.Material(v)
		return !m.Invisible && (!diving || !m.Liquid)
	})
}

// Target is what the crosshair points at.
type Target struct {
	// Chunk holds it, at the finest level that is in memory there.
	Chunk lod.Key
	// Distance is in voxels of level 0.
	Distance float64
}

// Target follows the crosshair through each level in turn, as far as the horizon. It reports false for the sky.
func (g *Game) Target() (Target, bool) {
	dir, from := g.Camera.Forward(), 0.0
	for n := range g.view.levels {
		size := float64(int(1) << n)
		var h voxel.Hit
		if n == 0 {
			h = g.aim()
		} else {
			h = voxel.Raycast(g.inView(n), g.Camera.Pos.Add(dir.Scale(from)).Scale(1/size), dir, g.reach()-from/size, nil)
		}
		if h.Kind == voxel.Blocked {
			c, _, _, _ := voxel.Locate(h.X, h.Y, h.Z)
			return Target{lod.Key{Level: uint8(n), Pos: c}, from + h.Distance*size}, true
		}
		from = float64(g.view.radius*voxel.ChunkSize) * size
	}
	return Target{}, false
}

// altitude returns the camera's height above what is below it, from the finest
// level that reaches that far. Over nothing it is the height above the world's starting point.
func (g *Game) altitude() float64 {
	for n := range g.view.levels {
		size := float64(int(1) << n)
		hit := voxel.Raycast(g.chunks(n), g.Camera.Pos.Scale(1/size), streaming.Vec3{Y: -1}, float64(max(g.view.radius, 1)*voxel.ChunkSize), nil)
		if hit.Kind == voxel.Blocked {
			return hit.Distance * size
		}
	}
	return math.Abs(g.Camera.Pos.Y - g.view.focus.Target.Y)
}
