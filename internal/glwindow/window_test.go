package glwindow

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

const childVariable = "GLWINDOW_TEST_CHILD"

// TestMain doubles as a program that opens a window, since that needs a main thread and its own environment.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	w, err := Open(Config{Width: 32, Height: 16, Hidden: true})
	if err != nil {
		fmt.Println(err)
		return
	}
	width, height := w.GetSize()
	w.Close()
	fmt.Printf("opened %dx%d\n", width, height)
}

// openWith returns the one line that the child prints.
func openWith(t *testing.T, environment ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the displays here are X11's")
	}
	child := exec.Command(os.Args[0])
	child.Env = append(append(os.Environ(), childVariable+"=1"), environment...)
	out, err := child.CombinedOutput()
	if err != nil || strings.Count(string(out), "\n") != 1 {
		t.Fatalf("want one line and no crash; got %v:\n%s", err, out)
	}
	return string(out)
}

func needDisplay(t *testing.T) {
	t.Helper()
	if os.Getenv("DISPLAY") == "" && os.Getenv("CI") == "" {
		t.Skip("this test opens a window, and DISPLAY is not set; run it under xvfb-run")
	}
}

func TestMissingDisplayIsOneClearLine(t *testing.T) {
	for display, want := range map[string]string{"": "no display: DISPLAY is not set", "malformed": `no display: cannot open DISPLAY="malformed"`} {
		if got := openWith(t, "DISPLAY="+display); !strings.HasPrefix(got, want) {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestWindowOpensAtTheSizeAskedFor(t *testing.T) {
	needDisplay(t)
	if got := openWith(t); got != "opened 32x16\n" {
		t.Errorf("got %q", got)
	}
}

func TestOldDriverIsOneClearLine(t *testing.T) {
	needDisplay(t)
	got := openWith(t, "__GLX_VENDOR_LIBRARY_NAME=mesa", "LIBGL_ALWAYS_SOFTWARE=1", "MESA_GL_VERSION_OVERRIDE=3.3")
	if !strings.HasPrefix(got, "no OpenGL 4.1") {
		t.Errorf("got %q", got)
	}
}
