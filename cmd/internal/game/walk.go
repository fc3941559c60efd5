package game

import (
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const eyeHeight, runFactor = voxel.EyeHeight, 2.5

// walker is the body under the camera while the player is on foot.
type walker = voxel.Walker

func (g *Game) toggleWalking() {
	if g.walker != nil {
		g.walker = nil
		g.say("Flying; G walks")
		return
	}
	g.pilot.stop()
	g.walker = &walker{}
	g.say("Walking; Space jumps and swims, and G flies")
}

// resting is false while a walker is in the air or sinking. With a radius of 0 the ground may never come.
func (g *Game) resting() bool { return g.walker == nil || g.walker.Standing || g.view.radius == 0 }

// occupies reports whether a voxel at this place would be in the player's way.
func (g *Game) occupies(at cell) bool {
	if g.walker == nil {
		return at == cellAt(g.Camera.Pos)
	}
	return g.walker.Occupies(g.Camera.Pos, at[0], at[1], at[2])
}

func (g *Game) walk(dt time.Duration, in Input) {
	level := camera.Camera{Yaw: g.Camera.Yaw}
	way := level.Forward().Scale(in.Forward).Add(level.Right().Scale(in.Right)).Unit()
	if in.Sprint {
		way = way.Scale(runFactor)
	}
	g.Camera.Pos = g.walker.Step(g.chunks(0), g.world.Material, g.Camera.Pos, way, in.Up, dt)
	if b := g.view.grid.Bounds; b != nil && g.view.grid.ChunkAt(g.Camera.Pos).Y < b.Min.Y {
		g.walker = nil
		g.say("There is no ground here, so you are flying again; R flies back to the start")
	}
}
