package hud

import (
	"errors"
	"image"
	"image/color"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/internal/glwindow"
	"github.com/chunkstream/chunkstream/streaming"
)

const width, height = 400, 120

var (
	glContext *glwindow.Window
	windowErr error
)

// TestMain opens the window, which only the main thread may do.
func TestMain(m *testing.M) {
	if glContext, windowErr = glwindow.Open(glwindow.Config{Width: 1, Height: 1, Hidden: true}); windowErr == nil {
		glfw.DetachCurrentContext()
		defer glContext.Close()
	}
	m.Run()
}

func needWindow(t *testing.T) {
	t.Helper()
	if windowErr != nil && os.Getenv("CI") != "" {
		t.Fatal(windowErr)
	} else if windowErr != nil {
		t.Skipf("this test draws: %v", windowErr)
	}
}

// onBlue returns a HUD that draws over a blue framebuffer.
func onBlue(t *testing.T, c Config) *HUD {
	t.Helper()
	needWindow(t)
	runtime.LockOSThread()
	glContext.MakeContextCurrent()
	var framebuffer, pixels uint32
	gl.GenRenderbuffers(1, &pixels)
	gl.BindRenderbuffer(gl.RENDERBUFFER, pixels)
	gl.RenderbufferStorage(gl.RENDERBUFFER, gl.RGBA8, width, height)
	gl.GenFramebuffers(1, &framebuffer)
	gl.BindFramebuffer(gl.FRAMEBUFFER, framebuffer)
	gl.FramebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, pixels)
	gl.Viewport(0, 0, width, height)
	gl.ClearColor(0, 0, 1, 1)
	gl.Clear(gl.COLOR_BUFFER_BIT)
	h, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if h.Close(); gl.GetError() != gl.NO_ERROR {
			t.Error("GL has an error")
		}
		glfw.DetachCurrentContext()
		runtime.UnlockOSThread()
	})
	return h
}

// painted returns the framebuffer, bottom row first, and the box around all in it that is not blue.
func painted() (img *image.RGBA, box image.Rectangle) {
	img = image.NewRGBA(image.Rect(0, 0, width, height))
	gl.ReadPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(img.Pix))
	for i := range width * height {
		if x, y := i%width, i/width; img.RGBAAt(x, y) != (color.RGBA{B: 255, A: 255}) {
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return img, box
}

func TestZeroFrameDrawsACrosshairInTheCurrentViewportUntilClosed(t *testing.T) {
	h := onBlue(t, Config{})
	h.ShowMap, h.ShowHelp = true, true // with nothing to show
	gl.Viewport(100, 20, 100, 100)
	if !h.Update(Frame{}) || h.Update(Frame{}) {
		t.Error("want a change the first time only")
	}
	h.Draw()
	if _, box := painted(); box != image.Rect(141, 61, 159, 79) {
		t.Errorf("painted %v", box)
	}
	h.Close()
	gl.Clear(gl.COLOR_BUFFER_BIT)
	h.Update(Frame{Task: "late"})
	h.Draw()
	if _, box := painted(); !box.Empty() {
		t.Errorf("painted %v after Close", box)
	}
}

func TestPanelsStayInsideTheirHalfOfASplitScreen(t *testing.T) {
	h := onBlue(t, Config{NoCrosshair: true})
	h.ShowStats = true // wider and higher than the viewport
	h.Update(Frame{Viewport: image.Rect(100, 30, 300, 100)})
	h.Draw()
	if _, box := painted(); box != image.Rect(110, 30, 300, 90) {
		t.Errorf("painted %v", box)
	}
}

func TestAProgramsGLStateNeitherChangesThePanelsNorIsChanged(t *testing.T) {
	h := onBlue(t, Config{})
	frame := Frame{Viewport: image.Rect(0, 0, width, height), Alerts: []string{"disk full"}}
	h.Update(frame)
	h.Draw()
	want, _ := painted()
	if !has(want, alertColor) {
		t.Fatal("no alert was drawn")
	}
	h.Update(Frame{})
	gl.Clear(gl.COLOR_BUFFER_BIT)

	var buffer, sampler uint32
	gl.GenBuffers(1, &buffer)
	gl.GenSamplers(1, &sampler)
	set := func(feature func(uint32), buffer, sampler, unit, mode, equation uint32, rowLength int32) {
		feature(gl.CULL_FACE)
		feature(gl.SCISSOR_TEST)
		feature(gl.RASTERIZER_DISCARD)
		gl.ColorMask(mode == gl.FILL, true, true, true)
		gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, buffer)
		gl.BindSampler(0, sampler)
		gl.ActiveTexture(unit)
		gl.PolygonMode(gl.FRONT_AND_BACK, mode)
		gl.BlendEquation(equation)
		gl.PixelStorei(gl.UNPACK_ROW_LENGTH, rowLength)
	}
	set(gl.Enable, buffer, sampler, gl.TEXTURE3, gl.LINE, gl.MIN, 7)
	defer set(gl.Disable, 0, 0, gl.TEXTURE0, gl.FILL, gl.FUNC_ADD, 0)
	gl.CullFace(gl.FRONT_AND_BACK)
	gl.Scissor(1, 2, 3, 4)
	gl.Viewport(5, 6, 7, 8)
	state := func() (all [][4]int32) {
		for _, name := range []uint32{
			gl.CULL_FACE, gl.SCISSOR_TEST, gl.BLEND, gl.PIXEL_UNPACK_BUFFER_BINDING, gl.ACTIVE_TEXTURE, gl.POLYGON_MODE, gl.BLEND_EQUATION_RGB,
			gl.BLEND_DST_RGB, gl.UNPACK_ROW_LENGTH, gl.SCISSOR_BOX, gl.VIEWPORT, gl.CURRENT_PROGRAM, gl.VERTEX_ARRAY_BINDING,
			gl.RASTERIZER_DISCARD, gl.COLOR_WRITEMASK,
		} {
			var v [4]int32
			gl.GetIntegerv(name, &v[0])
			all = append(all, v)
		}
		return all
	}
	before := state()
	h.Update(frame)
	h.Draw()
	if after := state(); !slices.Equal(before, after) {
		t.Errorf("the state went from %v to %v", before, after)
	}
	if got, _ := painted(); !slices.Equal(got.Pix, want.Pix) {
		t.Error("the picture differs")
	}
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	for _, scale := range []float64{math.NaN(), 1e9} {
		if _, err := New(Config{Scale: scale}); !errors.Is(err, streaming.ErrInvalid) {
			t.Errorf("scale %v: %v", scale, err)
		}
	}
	needWindow(t)
	if _, err := New(Config{}); err == nil || !strings.Contains(err.Error(), "before hud.New") {
		t.Errorf("with no context: %v", err)
	}
}
