// Package glwindow opens a GLFW window with an OpenGL 4.1 core context.
//
// Everything here belongs to the main goroutine, which importing the package
// ties to the main thread.
package glwindow

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"
)

// The errors of Open wrap one of these.
var (
	ErrNoDisplay = errors.New("no display")
	ErrNoGL      = errors.New("no OpenGL 4.1")
)

func init() { runtime.LockOSThread() }

// Config describes a window.
type Config struct {
	Title string
	// Width and Height are in points: a display of 192 dots an inch has two pixels to each.
	Width, Height int
	// Hidden keeps the window off the screen, for drawing to images only.
	Hidden bool
	// Depth gives the window a depth buffer.
	Depth bool
}

// Window is the program's one window. It is resizable.
type Window struct{ *glfw.Window }

// Open makes the window, makes its context current and loads the GL functions.
// It prints nothing; its error is one line that says what to do.
func Open(cfg Config) (*Window, error) {
	if cfg.Width <= 0 || cfg.Height <= 0 {
		return nil, fmt.Errorf("window size %dx%d must be positive", cfg.Width, cfg.Height)
	}
	// The binding logs platform errors instead of returning them.
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)

	if !connect() {
		return nil, noDisplay()
	}
	w, err := create(cfg)
	if err != nil {
		glfw.Terminate()
		return nil, fmt.Errorf("%w: the driver gave no core context (%w); update it, or install Mesa (Debian: libgl1-mesa-dri)", ErrNoGL, err)
	}
	return &Window{w}, nil
}

// Close destroys the window and its context.
func (w *Window) Close() {
	w.Destroy()
	glfw.Terminate()
}

// connect starts GLFW. Without a display Init still returns nil, and the first call after it panics.
func connect() (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	if glfw.Init() != nil {
		return false
	}
	glfw.GetTime()
	return true
}

func noDisplay() error {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return fmt.Errorf("%w: run this from a desktop", ErrNoDisplay)
	}
	const advice = "run this from a desktop, or under xvfb-run"
	if display := os.Getenv("DISPLAY"); display != "" {
		return fmt.Errorf("%w: cannot open DISPLAY=%q; %s", ErrNoDisplay, display, advice)
	}
	return fmt.Errorf("%w: DISPLAY is not set; %s", ErrNoDisplay, advice)
}

func create(cfg Config) (w *glfw.Window, err error) {
	defer func() {
		if p := recover(); p != nil {
			w, err = nil, fmt.Errorf("%v", p)
		}
	}()
	glfw.WindowHint(glfw.ContextVersionMajor, 4)
	glfw.WindowHint(glfw.ContextVersionMinor, 1)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.OpenGLForwardCompatible, glfw.True)
	glfw.WindowHint(glfw.DepthBits, 0)
	if cfg.Depth {
		glfw.WindowHint(glfw.DepthBits, 24)
	}
	glfw.WindowHint(glfw.StencilBits, 0)
	glfw.WindowHint(glfw.Visible, glfw.False) // until it has its size
	if !cfg.Hidden {
		glfw.WindowHint(glfw.ScaleToMonitor, glfw.True)
	}
	if w, err = glfw.CreateWindow(cfg.Width, cfg.Height, cfg.Title, nil, nil); err != nil {
		return nil, err
	}
	if !cfg.Hidden {
		keepOnScreen(w, cfg)
		w.Show()
	}
	w.MakeContextCurrent()
	return w, gl.Init()
}

// keepOnScreen shrinks a window that the display's scale made larger than the
// screen. It keeps the window's shape, and at least a pixel for each point.
func keepOnScreen(w *glfw.Window, cfg Config) {
	width, _ := w.GetSize()
	monitor := glfw.GetPrimaryMonitor()
	if monitor == nil {
		return
	}
	_, _, roomX, roomY := monitor.GetWorkarea()
	scale := max(min(float64(roomX)/float64(cfg.Width), float64(roomY)/float64(cfg.Height)), 1)
	if fitted := int(float64(cfg.Width) * scale); fitted < width {
		w.SetSize(fitted, int(float64(cfg.Height)*scale))
	}
}
