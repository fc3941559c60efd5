package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/cmd/webdemo/internal/farm"
	"github.com/chunkstream/chunkstream/internal/sniff"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/vox"
)

// fileWorkers only lets loads wait for the store: a file's chunks are drawn on the engine's one thread.
const fileWorkers = 4

// terrainChoice is the TerrainChoice of web/pages/voxels/protocol.ts.
type terrainChoice struct {
	Seed      int64 `json:"seed,string"`
	Highlands bool
	Radius    *int
	Levels    int
	Camera    *pose
}

// pose is a camera's X, Y, Z, yaw and pitch.
type pose [5]float64

func poseOf(c camera.Camera) pose { return pose{c.Pos.X, c.Pos.Y, c.Pos.Z, c.Yaw, c.Pitch} }

func (p pose) camera() *camera.Camera {
	return &camera.Camera{Pos: streaming.Vec3{X: p[0], Y: p[1], Z: p[2]}, Yaw: p[3], Pitch: p[4]}
}

func (a *app) openTerrain(body []byte, aspect float64) error {
	var choice terrainChoice
	if err := json.Unmarshal(body, &choice); err != nil {
		return err
	}
	land, name := farm.Land{Seed: choice.Seed, Highlands: choice.Highlands}, "Terrain"
	if land.Highlands {
		name = "Highlands"
	}
	f := farm.New(land, a.helpers)
	config := game.Config{World: land.World(), Source: f, Workers: f.Loads(), Aspect: aspect, Radius: choice.Radius, Levels: choice.Levels}
	if choice.Camera != nil {
		config.Camera = choice.Camera.camera()
	}
	if err := a.open(fmt.Sprint(name, " ", land.Seed), config); err != nil {
		f.Close()
		return err
	}
	a.scene.farm = f
	return nil
}

// openFile takes a file's name, a zero byte and its content.
func (a *app) openFile(body []byte, aspect float64) error {
	name, content, _ := bytes.Cut(body, []byte{0})
	a.page.Progress("Opening "+string(name), 0)
	w, err := readVox(string(name), content)
	if err == nil {
		err = a.open(string(name), game.Config{World: w, Workers: fileWorkers, Aspect: aspect})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readVox(name string, content []byte) (*vox.World, error) {
	size := int64(len(content))
	switch err := sniff.ExpectVox(name, content[:min(size, sniff.HeadSize)], size); {
	case errors.Is(err, sniff.ErrAnvil):
		return nil, errors.New("this is part of a Minecraft world, which only the window demo opens; give this page a .vox file")
	case errors.Is(err, sniff.ErrUnknown):
		return nil, errors.New("not a MagicaVoxel file; give this page a .vox file")
	case err != nil:
		return nil, err
	}
	return vox.Read(bytes.NewReader(content), size)
}

// open changes to another world. After an error the old one is still there.
func (a *app) open(name string, config game.Config) error {
	old := a.scene
	if old != nil && old.worldID == config.World.ID() {
		return errors.New("this world is open already")
	}
	if old != nil {
		if err := old.prepareToLeave(); err != nil {
			return err
		}
	}
	a.page.Progress("Opening "+name, 0)
	s, err := newScene(a.page.Canvas(), name, config)
	if err != nil {
		return err
	}
	a.scene = s
	if old != nil {
		old.close()
	}
	return nil
}
