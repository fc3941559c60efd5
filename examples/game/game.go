package main

import (
	"errors"
	"math"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// input is the keys that are held.
type input struct {
	forward, right, up float64
	hurry              bool
}

// game is all that needs no window.
type game struct {
	db      *store.DB
	world   *lod.Pyramid[*voxel.Chunk]
	player  streaming.LoaderID
	eye     camera.Camera
	walker  voxel.Walker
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
	level := camera.Camera{Yaw: g.eye.Yaw}
	way := level.Forward().Scale(in.forward).Add(level.Right().Scale(in.right)).Unit()
	g.eye.Pos = g.walker.Step(g.world.Level(0).Get, material, g.eye.Pos, way, in.up, time.Duration(dt*float64(time.Second)))
	g.stats.Swimming = g.walker.Swimming
	g.seconds += dt
	if in.hurry {
		dt *= 20
	}
	g.stats.Hour = math.Mod(g.stats.Hour+dt/10, 24)
	err := errors.Join(g.world.Move(g.player, g.eye.Pos), g.world.Look(g.player, g.eye.View(aspect)))
	return g.world.Tick(), err
}

// edit digs the voxel at the crosshair, or builds on its face.
func (g *game) edit(build bool) error {
	hit := voxel.Raycast(g.world.Level(0).Get, g.eye.Pos, g.eye.Forward(), 8, solid)
	if hit.Kind != voxel.Blocked {
		return errors.New("nothing is within reach")
	}
	v := air
	if build {
		v, hit.X, hit.Y, hit.Z = g.holding, hit.X+int64(hit.Normal.X), hit.Y+int64(hit.Normal.Y), hit.Z+int64(hit.Normal.Z)
		if g.walker.Occupies(g.eye.Pos, hit.X, hit.Y, hit.Z) {
			return errors.New("you are standing there")
		}
	}
	g.stats.Edits++
	c, x, y, z := voxel.Locate(hit.X, hit.Y, hit.Z)
	return g.world.Edit(c, func(chunk **voxel.Chunk) { (*chunk).Set(x, y, z, v) })
}
