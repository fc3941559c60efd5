package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/internal/glwindow"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming"
)

const side = 96

var (
	testWindow *glwindow.Window
	windowErr  error
)

// TestMain opens the window, which only the main thread may do.
func TestMain(m *testing.M) {
	if testWindow, windowErr = glwindow.Open(glwindow.Config{Width: side, Height: side, Hidden: true, Depth: true}); windowErr == nil {
		glfw.DetachCurrentContext()
		defer testWindow.Close()
	}
	m.Run()
}

func TestTheHillHidesTheBalloonOnItsRound(t *testing.T) {
	if testing.Short() || windowErr != nil && os.Getenv("CI") == "" {
		t.Skip("this test draws, which is slow and needs a display")
	}
	must(t, windowErr)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	testWindow.MakeContextCurrent()
	defer glfw.DetachCurrentContext()
	renderer, err := render.New(render.Config{Material: material, Options: render.Options{Depth: depth}})
	must(t, err)
	defer renderer.Close()
	b, err := newBalloon()
	must(t, err)
	g, err := newGame(filepath.Join(t.TempDir(), "edits"), renderer.Levels())
	must(t, err)
	defer func() { must(t, g.close()) }()
	stand(t, g)
	until(t, g, input{}, "the view is whole", func() bool { return g.world.LastTick().Stats.State == streaming.Idle })

	// red counts the balloon's red pixels at a time, seen at a yaw, with or without the voxels' depth.
	red := func(seconds, yaw float64, hide bool) (n int) {
		g.eye.Yaw = yaw
		renderer.Resize(side, side)
		must(t, renderer.DrawLevels(g.eye, g.world.LastTick()))
		if !hide {
			gl.Clear(gl.DEPTH_BUFFER_BIT)
		}
		b.draw(g.eye, 1, seconds, renderer.Atmosphere())
		pixels := make([]byte, 4*side*side)
		gl.ReadPixels(0, 0, side, side, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(pixels))
		for p := range slices.Chunk(pixels, 4) {
			if p[0]/2 > max(p[1], p[2]) {
				n++
			}
		}
		return n
	}
	if open, behind, there := red(0, 0, true), red(20, 60, true), red(20, 60, false); open == 0 || behind != 0 || there == 0 {
		t.Errorf("%d red pixels in the open, and %d of %d behind the hill", open, behind, there)
	}
}
