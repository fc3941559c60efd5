// Command game is a small voxel game on chunkstream's public API alone: walk,
// jump, swim, dig and build, while a balloon circles and day turns to night.
package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"log"
	"runtime"
	"time"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/render/hud"
	"github.com/chunkstream/chunkstream/streaming"
)

//go:generate go run ../../cmd/statsgen stats.yaml

var controls = []hud.Control{
	{Keys: "W A S D, mouse", Does: "walk, look"}, {Keys: "Space", Does: "jump, swim up"},
	{Keys: "Left, right click", Does: "dig, build"}, {Keys: "1 2 3", Does: "bricks, glass, lamps"},
	{Keys: "T", Does: "hurry the sun"}, {Keys: "F3, M, H", Does: "stats, map, this help"}, {Keys: "Esc", Does: "save and quit"},
}

// The voxels and the balloon share one range of depth, so that each hides the other.
var depth = render.DepthRange{Near: 0.1, Far: 4000}

func init() { runtime.LockOSThread() } // GLFW and GL belong to the main thread

func main() {
	save := flag.String("save", "game.edits", "the file that keeps your edits")
	width := flag.Int("width", 960, "the window's width; a smaller one is faster with no GPU")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*save, *width); err != nil {
		log.Fatal("game: ", err)
	}
}

func openWindow(width int) (window *glfw.Window, err error) {
	defer func() {
		if p := recover(); p != nil { // as the binding does when there is no display
			err = fmt.Errorf("cannot open a window %d wide: %v", width, p)
		}
	}()
	if err := glfw.Init(); err != nil {
		return nil, err
	}
	glfw.WindowHint(glfw.ContextVersionMajor, 4)
	glfw.WindowHint(glfw.ContextVersionMinor, 1)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.OpenGLForwardCompatible, glfw.True)
	glfw.WindowHint(glfw.ScaleToMonitor, glfw.True)
	if window, err = glfw.CreateWindow(width, width*9/16, "chunkstream game", nil, nil); err != nil {
		return nil, err
	}
	window.MakeContextCurrent()
	glfw.SwapInterval(1)
	return window, gl.Init()
}

func run(save string, width int) (err error) {
	window, err := openWindow(width)
	if err != nil {
		return err
	}
	defer glfw.Terminate()
	renderer, err := render.New(render.Config{Material: material, Options: render.Options{Depth: depth, DarkCaves: true}})
	if err != nil {
		return err
	}
	scale, _ := window.GetContentScale()
	overlay, err := hud.New(hud.Config{Scale: float64(scale), Controls: controls})
	if err != nil {
		return err
	}
	overlay.Say("H lists the controls")
	balloon, err := newBalloon()
	if err != nil {
		return err
	}
	g, err := newGame(save, renderer.Levels())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.close()) }()
	poll := listen(window, g, overlay)

	for last := time.Now(); !window.ShouldClose(); window.SwapBuffers() {
		elapsed := time.Since(last)
		last = last.Add(elapsed)
		w, h := window.GetFramebufferSize()
		aspect := float64(max(w, 1)) / float64(max(h, 1))
		tick, err := g.step(min(elapsed.Seconds(), 0.25), poll(), aspect)
		if err != nil {
			return err
		}
		frame := hud.Frame{Viewport: image.Rect(0, 0, w, h), Game: &g.stats, Map: g.world.Level(0)}
		used, total := renderer.Cells()
		frame.Stats = g.world.FrameStats(streaming.Frame{Time: elapsed, Pos: g.eye.Pos, Yaw: g.eye.Yaw, Pitch: g.eye.Pitch, AtlasUsed: used, AtlasTotal: total})
		if tick.Stats.SaveErr != nil {
			frame.Alerts = []string{"Saving fails: " + tick.Stats.SaveErr.Error()}
		}
		overlay.Update(frame)
		renderer.Resize(w, h)
		if err := errors.Join(renderer.SetLight(render.Daylight(g.stats.Hour)), renderer.DrawLevels(g.eye, tick)); err != nil {
			return err
		}
		balloon.draw(g.eye, aspect, g.seconds, renderer.Atmosphere())
		overlay.Draw()
	}
	return nil
}

// listen acts on presses as they come, and returns a function that polls the keys that are held.
func listen(window *glfw.Window, g *game, overlay *hud.HUD) (poll func() input) {
	window.SetInputMode(glfw.CursorMode, glfw.CursorDisabled)
	window.SetInputMode(glfw.StickyKeysMode, glfw.True) // so that a tap within one frame counts
	glfw.PollEvents()
	lastX, lastY := window.GetCursorPos()
	window.SetCursorPosCallback(func(_ *glfw.Window, x, y float64) {
		g.eye.Turn((x-lastX)*0.12, (lastY-y)*0.12)
		lastX, lastY = x, y
	})
	window.SetMouseButtonCallback(func(_ *glfw.Window, button glfw.MouseButton, action glfw.Action, _ glfw.ModifierKey) {
		if action == glfw.Press {
			if err := g.edit(button == glfw.MouseButtonRight); err != nil {
				overlay.Say(err.Error())
			}
		}
	})
	panels := map[glfw.Key]*bool{glfw.KeyF3: &overlay.ShowStats, glfw.KeyM: &overlay.ShowMap, glfw.KeyH: &overlay.ShowHelp}
	window.SetKeyCallback(func(_ *glfw.Window, key glfw.Key, _ int, action glfw.Action, _ glfw.ModifierKey) {
		switch {
		case action != glfw.Press:
		case panels[key] != nil:
			*panels[key] = !*panels[key]
		case key >= glfw.Key1 && key <= glfw.Key3:
			g.holding = blocks[key-glfw.Key1]
		case key == glfw.KeyEscape:
			window.SetShouldClose(true)
		}
	})
	down := func(key glfw.Key) float64 { return float64(window.GetKey(key)) } // Press is 1
	return func() input {
		glfw.PollEvents()
		return input{down(glfw.KeyW) - down(glfw.KeyS), down(glfw.KeyD) - down(glfw.KeyA), down(glfw.KeySpace), down(glfw.KeyT) > 0}
	}
}
