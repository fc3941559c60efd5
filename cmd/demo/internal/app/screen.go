package app

import (
	"image"
	"math"
	"slices"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/internal/glwindow"
	"github.com/chunkstream/chunkstream/render/hud"
)

const title = "chunkstream"

// softwareRays is about how many rays a frame a software rasteriser can march and stay interactive.
const softwareRays = 640 * 360

// screen is the window, and the means to put panels on it.
type screen struct {
	*glwindow.Window
	hud *hud.HUD
	// driver names the GL implementation.
	driver string
}

// openScreen opens a window. A hidden one only lends its context.
func openScreen(size image.Point, hidden bool) (*screen, error) {
	if hidden {
		size = image.Pt(1, 1)
	}
	w, err := glwindow.Open(glwindow.Config{Title: title, Width: size.X, Height: size.Y, Hidden: hidden})
	if err != nil {
		return nil, err
	}
	s := &screen{Window: w, driver: gl.GoStr(gl.GetString(gl.RENDERER))}
	if hidden {
		return s, nil
	}
	glfw.SwapInterval(1)
	scale, _ := w.GetContentScale()
	config := hud.Config{Scale: float64(scale)}
	for _, c := range game.Controls {
		config.Controls = append(config.Controls, hud.Control(c))
	}
	if s.hud, err = hud.New(config); err != nil {
		w.Close()
		return nil, err
	}
	return s, nil
}

// size is in pixels, which on some displays are not the window's points.
func (s *screen) size() image.Point { return image.Pt(s.GetFramebufferSize()) }

func (s *screen) showProgress(label string, fraction float64) error {
	if glfw.PollEvents(); s.ShouldClose() {
		return errInterrupted
	}
	gl.ClearColor(0.16, 0.22, 0.30, 1)
	gl.Clear(gl.COLOR_BUFFER_BIT)
	s.hud.Update(hud.Frame{Viewport: image.Rectangle{Max: s.size()}, Task: label, Progress: fraction})
	s.hud.Draw()
	s.SwapBuffers()
	return nil
}

// close frees the context, and all that is in it. It does nothing to a nil screen.
func (s *screen) close() {
	if s != nil {
		s.Close()
	}
}

// isSoftware reports whether a driver has no GPU.
func isSoftware(driver string) bool {
	return slices.ContainsFunc([]string{"llvmpipe", "softpipe", "swiftshader", "software", "basic render"}, func(name string) bool {
		return strings.Contains(strings.ToLower(driver), name)
	})
}

// autoScale is the render scale for a window of this size: 1, unless the driver has no GPU.
func autoScale(driver string, size image.Point) float64 {
	if !isSoftware(driver) {
		return 1
	}
	return min(max(math.Sqrt(softwareRays/float64(max(size.X*size.Y, 1))), 0.1), 1)
}
