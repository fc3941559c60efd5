//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"time"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/render/hud"
	"github.com/chunkstream/chunkstream/streaming"
)

var controls = []hud.Control{
	{Keys: "W A S D, mouse", Does: "walk, look"}, {Keys: "Space, Shift", Does: "jump or swim up, run"},
	{Keys: "Left, right button", Does: "dig, build"}, {Keys: "Z, F3, H", Does: "hold for a telescope, stats, help"}, {Keys: "Esc", Does: "quit"},
}

func init() { runtime.LockOSThread() } // GLFW and GL belong to the main thread

// play shows a client until its window is closed or ctx is done.
func play(ctx context.Context, address string) (err error) {
	window, err := openWindow()
	if err != nil {
		return err
	}
	defer glfw.Terminate()
	renderer, err := render.New(render.Config{Material: game.Material})
	if err != nil {
		return err
	}
	scale, _ := window.GetContentScale()
	overlay, err := hud.New(hud.Config{Scale: float64(scale), Controls: controls})
	if err != nil {
		return err
	}
	c, err := game.Join(ctx, address, game.Above(*startX, *startZ), renderer.Levels(), nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	c.Say = overlay.Say
	glfw.PollEvents()
	lastX, lastY := window.GetCursorPos()
	window.SetCursorPosCallback(func(_ *glfw.Window, x, y float64) {
		c.Turn((x-lastX)/8, (lastY-y)/8)
		lastX, lastY = x, y
	})
	key := func(k glfw.Key) float64 { return float64(window.GetKey(k)) } // Press is 1
	button := func(b glfw.MouseButton) bool { return window.GetMouseButton(b) == glfw.Press }

	for last := time.Now(); ctx.Err() == nil && !window.ShouldClose() && key(glfw.KeyEscape) == 0; window.SwapBuffers() {
		glfw.PollEvents()
		dt := time.Since(last)
		last = last.Add(dt)
		tick, err := c.Step(dt, game.Input{
			Forward: key(glfw.KeyW) - key(glfw.KeyS), Right: key(glfw.KeyD) - key(glfw.KeyA), Up: key(glfw.KeySpace),
			Run: key(glfw.KeyLeftShift) > 0, Telescope: key(glfw.KeyZ) > 0, Dig: button(glfw.MouseButtonLeft), Build: button(glfw.MouseButtonRight),
		})
		if err != nil {
			return err
		}
		w, h := window.GetFramebufferSize()
		frame := hud.Frame{Viewport: image.Rect(0, 0, w, h), Alerts: c.Alerts()}
		used, total := renderer.Cells()
		frame.Stats = c.World.FrameStats(streaming.Frame{Time: dt, Pos: c.Eye.Pos, Yaw: c.Eye.Yaw, Pitch: c.Eye.Pitch, AtlasUsed: used, AtlasTotal: total})
		overlay.ShowStats, overlay.ShowHelp = key(glfw.KeyF3) > 0, key(glfw.KeyH) > 0
		overlay.Update(frame)
		renderer.Resize(w, h)
		if err := draw(renderer, c, tick); err != nil {
			return err
		}
		overlay.Draw()
	}
	return nil
}

func openWindow() (window *glfw.Window, err error) {
	defer func() {
		if p := recover(); p != nil { // as the binding does when there is no display
			err = fmt.Errorf("cannot open a window %d wide (-serve needs none): %v", *width, p)
		}
	}()
	if err := glfw.Init(); err != nil {
		return nil, err
	}
	for hint, value := range map[glfw.Hint]int{
		glfw.ContextVersionMajor: 4, glfw.ContextVersionMinor: 1, glfw.OpenGLProfile: glfw.OpenGLCoreProfile,
		glfw.OpenGLForwardCompatible: glfw.True, glfw.ScaleToMonitor: glfw.True,
	} {
		glfw.WindowHint(hint, value)
	}
	if window, err = glfw.CreateWindow(*width, *width*9/16, "chunkstream multiplayer (H lists the controls)", nil, nil); err != nil {
		return nil, err
	}
	window.MakeContextCurrent()
	glfw.SwapInterval(1)
	window.SetInputMode(glfw.CursorMode, glfw.CursorDisabled)
	window.SetInputMode(glfw.StickyKeysMode, glfw.True) // so that a tap within one frame counts
	window.SetInputMode(glfw.StickyMouseButtonsMode, glfw.True)
	return window, gl.Init()
}
