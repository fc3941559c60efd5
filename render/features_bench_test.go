//go:build !js

package render

import (
	"fmt"
	"image"
	"image/color"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// These benchmarks time what a feature costs, so an "x-faster" of 0.5 is twice the baseline's time.

// oneLevel returns a renderer that holds radius 8 around the first camera, and a function that draws from each.
func oneLevel(b *testing.B, world *terrain.World, cfg Config, cameras []camera.Camera) (*Renderer, func()) {
	r, grid := newRenderer(b, cfg), gridAround(cameras[0].Pos, 8)
	load(b, world, grid.Box).putInto(r, grid.Box)
	draw := func() {
		for _, cam := range cameras {
			mustDraw(b, r, cam, grid)
		}
	}
	draw()
	return r, draw
}

// sevenLevels is oneLevel with a horizon of 16,384 voxels.
func sevenLevels(b *testing.B, world *terrain.World, cfg Config, cameras []camera.Camera) (*Renderer, func()) {
	r, tick := newRenderer(b, cfg), tickAround(cameras[0].Pos, 8, 7)
	restingCut(b, world, tick).showIn(r)
	draw := func() {
		for _, cam := range cameras {
			must(b, r.DrawLevels(cam, tick))
			gl.Finish()
		}
	}
	draw()
	return r, draw
}

// BenchmarkLevels compares seven levels with one from the ground, in time and in memory. The seven are also seen from 500 up.
func BenchmarkLevels(b *testing.B) {
	for _, up := range []float64{0, 500} {
		b.Run(fmt.Sprintf("up=%v", up), func(b *testing.B) {
			useGL(b)
			useScreen(b, benchSize)
			world := terrain.New(1)
			raised := benchCameras(b, world)
			for i := range raised {
				raised[i].Pos.Y += up
			}
			near, drawNear := oneLevel(b, world, Config{Color: world.Color}, benchCameras(b, world))
			far, drawFar := sevenLevels(b, world, Config{Color: world.Color}, raised)
			bench.Compare(b, drawNear, drawFar)
			b.ReportMetric(graphicsMemory(far)/(1<<20), "MiB")
			b.ReportMetric(graphicsMemory(near)/(1<<20), "baseline-MiB")
		})
	}
}

// BenchmarkLevelsArrival is BenchmarkArrival with seven levels, clear water and dark caves, at budget 16.
func BenchmarkLevelsArrival(b *testing.B) {
	useGL(b)
	world := terrain.New(1)
	cam := benchCameras(b, world)[0]
	cam.Pos.Y, cam.Pitch = 150, -50
	r := newRenderer(b, Config{Material: world.Material, Options: Options{DarkCaves: true}})
	v := newFarViewer(b, cam.Pos, 8, lod.Config[*voxel.Chunk]{Levels: 7, Source: world, Sink: r.Levels(), Budget: 16, Cost: voxel.Cost})
	reportArrivals(b, r, func(int) func() {
		cam.Pos.X += 4
		tick := v.tick(cam.Pos)
		return func() {
			must(b, r.DrawLevels(cam, tick))
			gl.Finish()
		}
	})
}

// BenchmarkUpload compares uploads of the terrain's packed chunks with those of the same chunks made dense.
func BenchmarkUpload(b *testing.B) {
	useGL(b)
	useScreen(b, image.Pt(1, 1))
	world := terrain.New(1)
	cam := benchCameras(b, world)[0]
	grid := gridAround(cam.Pos, 4)
	packed, dense := load(b, world, grid.Box), load(b, world, grid.Box)
	for _, chunk := range dense {
		chunk.Voxels()
	}
	upload := func(all chunks) func() {
		r := newRenderer(b, Config{Material: world.Material})
		return func() {
			all.putInto(r, grid.Box)
			mustDraw(b, r, cam, grid)
		}
	}
	bench.Compare(b, upload(dense), upload(packed))
}

// BenchmarkDepth compares frames that write depth with the same frames without.
func BenchmarkDepth(b *testing.B) {
	useGL(b)
	useScreen(b, benchSize)
	world := terrain.New(1)
	r, draw := oneLevel(b, world, Config{Color: world.Color}, benchCameras(b, world))
	with := func(o Options) func() {
		return func() {
			must(b, r.SetOptions(o))
			draw()
		}
	}
	bench.Compare(b, with(Options{}), with(Options{Depth: DepthRange{Near: 0.1, Far: 1000}}))
}

// BenchmarkWater compares translucent water on a third of the screen with opaque
// water, which is drawn by the shader that knows no other materials.
func BenchmarkWater(b *testing.B) {
	useGL(b)
	useScreen(b, benchSize)
	world := terrain.New(1)
	cam, share := overWater(b, world)
	_, opaque := oneLevel(b, world, Config{Color: world.Color}, []camera.Camera{cam})
	_, translucent := oneLevel(b, world, Config{Material: world.Material}, []camera.Camera{cam})
	bench.Compare(b, opaque, translucent)
	b.ReportMetric(100*share, "%water")
}

// overWater turns the first benchmark camera until a third of its picture is water, and returns the exact share.
func overWater(b testing.TB, world *terrain.World) (camera.Camera, float64) {
	cam := benchCameras(b, world)[0]
	grid := gridAround(cam.Pos, 8)
	r := newRenderer(b, Config{Options: Options{NoFog: true}, Color: func(v voxel.Voxel) color.RGBA {
		if world.Material(v).Liquid {
			return color.RGBA{R: 255}
		}
		return color.RGBA{}
	}})
	defer r.Close()
	load(b, world, grid.Box).putInto(r, grid.Box)
	for step := range 1000 {
		cam.Pos = aboveGround(b, world, 40.3, 70.7, 24.4).Add(streaming.Vec3{Z: -float64(step / 24 * 8)})
		cam.Yaw, cam.Pitch = float64(step*15), -20
		pixels, wet := picture(b, r, cam, grid, small).Pix, 0
		for i := 0; i < len(pixels); i += 4 {
			if pixels[i] > 0 && pixels[i+2] == 0 {
				wet++
			}
		}
		if share := float64(wet) / float64(small.X*small.Y); share >= 1.0/3 && share < 0.36 {
			return cam, share
		}
	}
	b.Fatal("no view of the terrain is one third water")
	return cam, 0
}
