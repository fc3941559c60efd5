//go:build !js

package render_test

import (
	"log"
	"runtime"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func init() { runtime.LockOSThread() } // GLFW needs the main thread

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func openWindow() *glfw.Window {
	check(glfw.Init())
	glfw.WindowHint(glfw.ContextVersionMajor, 4)
	glfw.WindowHint(glfw.ContextVersionMinor, 1)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.OpenGLForwardCompatible, glfw.True)
	window, err := glfw.CreateWindow(960, 540, "terrain", nil, nil)
	check(err)
	window.MakeContextCurrent()
	return window
}

// A window that drifts over endless terrain.
func Example() {
	window := openWindow()
	defer glfw.Terminate()

	const radius = 8
	world := terrain.New(1)
	renderer, err := render.New(render.Config{Color: world.Color})
	check(err)
	defer renderer.Close()
	check(renderer.CheckRadius(radius, streaming.Coord{}))

	cam := camera.Camera{Pos: streaming.Vec3{Y: 110}, Yaw: 90, Pitch: -25}
	tracker, err := streaming.NewTracker(streaming.Grid{})
	check(err)
	player, err := tracker.Add(streaming.Loader{Pos: cam.Pos, Radius: radius, UnloadRadius: radius + 1})
	check(err)
	chunks, err := streaming.NewStreamer(tracker, streaming.Config[*voxel.Chunk]{
		Source: world, Sink: renderer, Cost: voxel.Cost, Workers: 2,
	})
	check(err)
	defer chunks.Close()

	for !window.ShouldClose() {
		cam.Pos.X += 0.5
		check(tracker.Move(player, cam.Pos))
		tracker.Update()
		tick := chunks.Tick()
		renderer.Resize(window.GetFramebufferSize())
		check(renderer.Draw(cam, tick.Grid))
		window.SwapBuffers()
		glfw.PollEvents()
	}
}

// A horizon 16 km away, with clear water, and a day that passes in a minute.
func ExampleRenderer_DrawLevels() {
	window := openWindow()
	defer glfw.Terminate()

	const levels, radius = 7, 8
	world := terrain.New(1)
	renderer, err := render.New(render.Config{Material: world.Material})
	check(err)
	defer renderer.Close()
	check(renderer.CheckLevels(levels, radius, streaming.Coord{}))

	pyramid, err := lod.New(lod.Config[*voxel.Chunk]{
		Levels: levels, Source: world, Sink: renderer.Levels(), Cost: voxel.Cost, Budget: 32, Workers: 2,
	})
	check(err)
	defer pyramid.Close()
	cam := camera.Camera{Pos: streaming.Vec3{Y: 400}, Yaw: 90, Pitch: -10}
	_, err = pyramid.Add(streaming.Loader{Pos: cam.Pos, Radius: radius})
	check(err)

	for !window.ShouldClose() {
		check(renderer.SetLight(render.Daylight(9 + glfw.GetTime()*24/60)))
		renderer.Resize(window.GetFramebufferSize())
		check(renderer.DrawLevels(cam, pyramid.Tick()))
		window.SwapBuffers()
		glfw.PollEvents()
	}
}
