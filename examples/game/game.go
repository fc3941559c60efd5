package main

import (
	"errors"
	"math"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// The corners of the player's body, from the eye.
var feet, head = streaming.Vec3{X: -0.3, Y: -1.6, Z: -0.3}, streaming.Vec3{X: 0.3, Y: 0.2, Z: 0.3}

// input is the keys that are held.
type input struct {
	forward, right float64
	jump, hurry    bool
}

// game is all that needs no window.
type game struct {
	db      *store.DB
	world   *lod.Pyramid[*voxel.Chunk]
	player  streaming.LoaderID
	eye     camera.Camera
	rise    float64 // upward speed
	landed  bool
	holding voxel.Voxel
	seconds float64
	stats   FrameStats // generated from stats.yaml
}

func newGame(save string, sink lod.Sink[*voxel.Chunk]) (g *game, err error) {
	g = &game{eye: camera.Camera{Pos: streaming.Vec3{X: 0.5, Y: 9, Z: 0.5}, FOV: 70}, holding: brick, stats: FrameStats{Hour: 9}}
	if g.db, err = store.Open(save, streaming.Grid{}, "example game 1"); err != nil {
		return nil, err
	}
	reducer := voxel.NewReducer(material)
	g.world, err = lod.New(lod.Config[*voxel.Chunk]{
		Levels: 4, Source: lod.SourceFunc[*voxel.Chunk](generate), Sink: sink, Budget: 16, Workers: 2, Cost: voxel.Cost,
		Store: g.db, Codec: voxel.Codec{}, AutosaveTicks: 1,
		Fold: func(parent **voxel.Chunk, child *voxel.Chunk, k lod.Key) { reducer.Fold(*parent, child, k.Pos) },
	})
	if err == nil {
		g.player, err = g.world.Add(streaming.Loader{Pos: g.eye.Pos, Radius: 4, UnloadRadius: 5})
	}
	if err != nil {
		return nil, errors.Join(err, g.db.Close())
	}
	return g, nil
}

// close waits until every edit is in the save file.
func (g *game) close() error { return errors.Join(g.world.Close(), g.db.Close()) }

// step lets dt seconds pass, and streams for one frame.
func (g *game) step(dt float64, in input, aspect float64) (lod.Result, error) {
	for left := dt; left > 0; left -= 0.01 { // small steps give the same jump at any frame rate
		g.move(min(left, 0.01), in)
	}
	if g.seconds += dt; in.hurry {
		dt *= 20
	}
	g.stats.Hour = math.Mod(g.stats.Hour+dt/10, 24)
	err := errors.Join(g.world.Move(g.player, g.eye.Pos), g.world.Look(g.player, g.eye.View(aspect)))
	return g.world.Tick(), err
}

func (g *game) move(dt float64, in input) {
	get, level := g.world.Level(0).Get, camera.Camera{Yaw: g.eye.Yaw}
	velocity := level.Forward().Scale(in.forward).Add(level.Right().Scale(in.right)).Unit().Scale(5)
	knees := voxel.Raycast(get, g.eye.Pos.Add(streaming.Vec3{Y: -1.5}), streaming.Vec3{}, 0, nil).Voxel
	switch g.stats.Swimming = knees == water; {
	case knees != air && solid(knees): // the game began inside something that was built
		g.eye.Pos.Y++
	case g.stats.Swimming && in.jump:
		g.rise = min(g.rise+40*dt, 8)
	case g.stats.Swimming:
		g.rise += (-1.5 - g.rise) * 4 * dt
	case g.landed && in.jump:
		g.rise = 9
	default:
		g.rise -= 28 * dt
	}
	// A chunk that has not come yet stops the body as a wall does, so nobody falls out of the world.
	velocity.Y = g.rise
	moved, blocked := voxel.Slide(get, g.eye.Pos.Add(feet), g.eye.Pos.Add(head), velocity.Scale(dt), solid)
	if g.eye.Pos, g.landed = g.eye.Pos.Add(moved), blocked.Y > 0; blocked.Y != 0 {
		g.rise = 0
	}
}

// edit digs the voxel at the crosshair, or builds on its face.
func (g *game) edit(build bool) error {
	hit := voxel.Raycast(g.world.Level(0).Get, g.eye.Pos, g.eye.Forward(), 8, solid)
	if hit.Kind != voxel.Blocked {
		return errors.New("nothing is within reach")
	}
	at, v := streaming.Vec3{X: float64(hit.X), Y: float64(hit.Y), Z: float64(hit.Z)}, air
	if build {
		at, v = at.Add(hit.Normal), g.holding
		if d := at.Sub(g.eye.Pos); d.X < head.X && d.X+1 > feet.X && d.Y < head.Y && d.Y+0.99 > feet.Y && d.Z < head.Z && d.Z+1 > feet.Z {
			return errors.New("you are standing there")
		}
	}
	g.stats.Edits++
	c, x, y, z := voxel.Locate(int64(at.X), int64(at.Y), int64(at.Z))
	return g.world.Edit(c, func(chunk **voxel.Chunk) { (*chunk).Set(x, y, z, v) })
}
