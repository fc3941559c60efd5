package render

import (
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/terrain"
)

// keptScene is one of the pictures in testdata, which the first release drew on Mesa's software rasteriser.
type keptScene struct {
	name string
	cfg  Config
	all  chunks
	grid streaming.GridInfo
	cam  camera.Camera
}

func keptScenes(t *testing.T) []keptScene {
	world := terrain.New(1)
	cameras := benchCameras(t, world)
	grid := gridAround(cameras[0].Pos, 3)
	land, bounds := load(t, world, grid.Box), gridAround(streaming.Vec3{}, 2)
	return []keptScene{
		{"terrain", Config{Color: world.Color}, land, grid, cameras[0]},
		{"terrain-plain", Config{Color: world.Color, Options: Options{NoFog: true, NoShadows: true}}, land, grid, cameras[1]},
		{
			"clutter", Config{Color: hashColor, Bounds: &bounds.Box}, clutter(rand.New(rand.NewPCG(1, 2))), bounds,
			camera.Camera{Pos: streaming.Vec3{X: -70.3, Y: -50.1, Z: -99.7}, Yaw: 130, Pitch: 30, FOV: 80},
		},
	}
}

func (s keptScene) match(t *testing.T, draw func(*Renderer, image.Point) *image.RGBA) {
	t.Helper()
	file, err := os.Open("testdata/" + s.name + ".png")
	must(t, err)
	defer func() { must(t, file.Close()) }()
	want, err := png.Decode(file)
	must(t, err)
	if share := agreement(draw(newRenderer(t, s.cfg), want.Bounds().Size()), want.(*image.RGBA)); share < 0.999 {
		t.Errorf("%s: %.3f%% of pixels are the first release's", s.name, 100*share)
	}
}

func TestZeroOptionsGiveTheFirstReleasesPixels(t *testing.T) {
	useGL(t)
	for _, s := range keptScenes(t) {
		s.match(t, func(r *Renderer, size image.Point) *image.RGBA {
			s.all.putInto(r, s.grid.Box)
			return picture(t, r, s.cam, s.grid, size)
		})
	}
}
