package render

import (
	"image"
	"image/color"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
)

// sharedScene is drawn both natively and in a browser. Each has water, shadows and a box.
type sharedScene struct {
	name  string
	world *terrain.World
	shown cut
	tick  lod.Result
	cam   camera.Camera
}

func sharedScenes(t testing.TB) []sharedScene {
	world := terrain.New(1)
	source, cam := rememberedLevels(world), benchCameras(t, world)[0]
	one, seven := tickAround(cam.Pos, 3, 1), tickAround(cam.Pos, 2, 7)
	return []sharedScene{
		{"one-level", world, restingCut(t, source, one), one, cam},
		{"seven-levels", world, restingCut(t, source, seven), seven, cam},
	}
}

func (s sharedScene) newRenderer(t testing.TB, open func(testing.TB, Config) *Renderer) *Renderer {
	r := open(t, Config{Material: s.world.Material, Options: Options{DarkCaves: true}})
	s.shown.showIn(r)
	at := s.cam.Pos.Add(s.cam.Forward().Scale(9))
	must(t, r.SetBoxes([]Box{{Min: at, Max: at.Add(streaming.Vec3{X: 1, Y: 2, Z: 1}), Color: color.RGBA{R: 220}}}))
	return r
}

func (s sharedScene) picture(t testing.TB, r *Renderer) *image.RGBA {
	return levelsPicture(t, r, s.cam, s.tick, medium)
}
