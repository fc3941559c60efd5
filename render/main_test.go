//go:build !js

package render

import (
	"os"
	"runtime"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/internal/glwindow"
)

var (
	window    *glwindow.Window
	windowErr error
)

// TestMain opens the window, which only the main thread may do. Its context can
// be current on any one thread, so each test borrows it through useGL.
func TestMain(m *testing.M) {
	window, windowErr = glwindow.Open(glwindow.Config{Title: "render tests", Width: 64, Height: 48, Hidden: true})
	if windowErr != nil {
		os.Exit(m.Run())
	}
	glfw.DetachCurrentContext()
	code := m.Run()
	window.Close()
	os.Exit(code)
}

// useGL makes the context current until the test ends, and fails it if GL has an error by then.
func useGL(t testing.TB) {
	t.Helper()
	if windowErr != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI is set, so the GL tests must run: %v", windowErr)
		}
		t.Skipf("this test draws: %v", windowErr)
	}
	runtime.LockOSThread()
	window.MakeContextCurrent()
	t.Cleanup(func() {
		if code := gl.GetError(); code != gl.NO_ERROR {
			t.Errorf("GL error %#x", code)
		}
		glfw.DetachCurrentContext()
		runtime.UnlockOSThread()
	})
}

func newRenderer(t testing.TB, cfg Config) *Renderer {
	t.Helper()
	r, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}
