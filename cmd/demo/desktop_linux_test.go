package main

import (
	"bufio"
	"bytes"
	"image"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

func init() { xgb.Logger.SetOutput(io.Discard) }

// desktop is an X server of one test's own, so that no other window takes its input.
type desktop struct {
	t       *testing.T
	dir     string
	display string
	x       *xgb.Conn
}

// newDesktop starts a server. Its programs run in dir.
func newDesktop(t *testing.T, dir string) *desktop {
	t.Helper()
	if testing.Short() {
		t.Skip("this test starts an X server")
	}
	for _, program := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skipf("the window's tests need %s (Debian: xvfb, xdotool)", program)
		}
	}
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset")
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	ready, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM) // not a kill, so that it removes its socket
		_ = server.Wait()
	})
	number, err := bufio.NewReader(ready).ReadString('\n')
	must(t, err)
	d := &desktop{t: t, dir: dir, display: ":" + strings.TrimSpace(number)}
	d.x, err = xgb.NewConnDisplay(d.display)
	must(t, err)
	t.Cleanup(d.x.Close)
	return d
}

func (d *desktop) launch(args string, env ...string) *process {
	d.t.Helper()
	return launch(d.t, d.dir, append(env, "DISPLAY="+d.display), strings.Fields(args)...)
}

func (d *desktop) screenshot(args string) image.Image {
	d.t.Helper()
	d.launch("-size 160x120 " + args + " -screenshot shot.png").succeeds()
	return readPNG(d.t, filepath.Join(d.dir, "shot.png"))
}

func (d *desktop) xdotool(args string) (string, error) {
	cmd := exec.CommandContext(d.t.Context(), "xdotool", strings.Fields(args)...)
	cmd.Env = append(os.Environ(), "DISPLAY="+d.display)
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

// window is a demo that is on screen.
type window struct {
	*process
	desktop *desktop
	id      xproto.Window
}

// open returns once the demo has drawn its first frame, which is when its title gets a state.
func (d *desktop) open(args string) *window {
	d.t.Helper()
	w := &window{process: d.launch("-size 320x240 " + args), desktop: d}
	w.until("the window opens", func() bool {
		found, _ := d.xdotool("search --onlyvisible --name ^chunkstream:")
		id, err := strconv.Atoi(found)
		w.id = xproto.Window(id)
		return err == nil
	})
	return w
}

// do sends real key and mouse events.
func (w *window) do(events string) {
	w.t.Helper()
	_, err := w.desktop.xdotool(events)
	must(w.t, err)
}

func (w *window) until(what string, happened func() bool) {
	w.t.Helper()
	for deadline := time.After(patience); !happened(); {
		select {
		case <-w.done:
			w.t.Fatal("the demo exited before", what)
		case <-deadline:
			w.t.Fatal("gave up waiting until", what)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// untilState waits for the title to end in a state, such as "idle".
func (w *window) untilState(state string) {
	w.t.Helper()
	w.until("the title says "+state, func() bool {
		title, err := xproto.GetProperty(w.desktop.x, false, w.id, xproto.AtomWmName, xproto.AtomAny, 0, 256).Reply()
		return err == nil && bytes.HasSuffix(title.Value, []byte("("+state+")"))
	})
}

// picture returns what is on screen.
func (w *window) picture() *image.RGBA {
	w.t.Helper()
	size, err := xproto.GetGeometry(w.desktop.x, xproto.Drawable(w.id)).Reply()
	must(w.t, err)
	reply, err := xproto.GetImage(w.desktop.x, xproto.ImageFormatZPixmap, xproto.Drawable(w.id), 0, 0, size.Width, size.Height, 1<<32-1).Reply()
	must(w.t, err)
	img := image.NewRGBA(image.Rect(0, 0, int(size.Width), int(size.Height)))
	for i := 0; i < len(img.Pix); i += 4 {
		copy(img.Pix[i:], []byte{reply.Data[i+2], reply.Data[i+1], reply.Data[i], 255})
	}
	return img
}

// close does what a window manager does for the close button.
func (w *window) close() {
	w.t.Helper()
	atom := func(name string) xproto.Atom {
		reply, err := xproto.InternAtom(w.desktop.x, false, uint16(len(name)), name).Reply()
		must(w.t, err)
		return reply.Atom
	}
	event := xproto.ClientMessageEvent{
		Format: 32, Window: w.id, Type: atom("WM_PROTOCOLS"),
		Data: xproto.ClientMessageDataUnionData32New([]uint32{uint32(atom("WM_DELETE_WINDOW")), 0, 0, 0, 0}),
	}
	must(w.t, xproto.SendEventChecked(w.desktop.x, false, w.id, 0, string(event.Bytes())).Check())
}

// count returns how many pixels of a part of a picture match.
func count(img image.Image, part image.Rectangle, match func(color.Color) bool) (n int) {
	part = part.Intersect(img.Bounds())
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			if match(img.At(x, y)) {
				n++
			}
		}
	}
	return n
}

// middle returns the hue just beside the middle of a picture, clear of the crosshair.
func middle(img image.Image) int {
	size := img.Bounds().Size()
	return hue(img.At(size.X/2+4, size.Y/2+4))
}
