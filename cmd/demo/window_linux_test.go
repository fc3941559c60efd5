package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jezek/xgb/xproto"
	"golang.org/x/sys/unix"

	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
)

// overCake looks straight down at the icing, where four chunks meet.
const overCake = "-world cake.vox -camera 0.3,12,0.3,0,-90 "

// stat returns a live value from the page of a demo that has -http.
func (w *window) stat(index int) (value float64) {
	w.t.Helper()
	var report struct{ Answer struct{ Frames []byte } }
	w.until("the page has a frame", func() bool {
		url := regexp.MustCompile(`http://\S+`).FindString(w.stdout.String())
		if url == "" {
			return false
		}
		response, err := http.Get(url + "?get=poll")
		must(w.t, err)
		defer response.Body.Close()
		must(w.t, json.NewDecoder(response.Body).Decode(&report))
		return len(report.Answer.Frames) > 0
	})
	frames := report.Answer.Frames
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(frames[len(frames)-4*(streaming.StatCount-index):])))
}

// hold keeps a key down until a stat has grown by at least by, or shrunk if by is negative.
func (w *window) hold(key string, stat int, by float64) {
	w.t.Helper()
	from := w.stat(stat)
	w.do("keydown " + key)
	w.until(fmt.Sprintf("%s changes stat %d by %v", key, stat, by), func() bool { return (w.stat(stat)-from)/by >= 1 })
	w.do("keyup " + key)
}

// dig clicks, and waits for the cake to show through the icing.
func (w *window) dig() {
	w.t.Helper()
	w.untilState("idle")
	if got := middle(w.picture()); got != green {
		w.t.Fatalf("the middle has hue %d before digging", got)
	}
	w.do("click 1")
	w.until("the hole shows", func() bool { return middle(w.picture()) == red })
}

func TestFlyingThroughAStudyWhileItStreamsIn(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, t.TempDir())
	must(t, os.Symlink(samples.Path(t, "vox/study.vox"), filepath.Join(d.dir, "study.vox")))
	// The room starts out of range, straight ahead, so it can only arrive during the flight.
	w := d.open("-world study.vox -camera -30,70,-480,180,-15 -radius 6 -levels 1 -render-scale 0.2 -http 127.0.0.1:0")
	floor := func() int {
		img := w.picture()
		return count(img, image.Rect(0, 0, 320, 180), func(c color.Color) bool { r, g, b, _ := c.RGBA(); return r > 2*b && g > 2*b })
	}
	if w.untilState("idle"); floor() != 0 {
		t.Fatal("the room is in range already")
	}
	w.until("its yellow floor arrives", func() bool {
		w.do("keydown w sleep 0.1 keyup w")
		w.untilState("idle")
		return floor() > 2000
	})

	w.do("mousemove_relative -- 50 -100")
	w.until("the mouse turns the camera right and up", func() bool {
		return math.Abs(w.stat(streaming.StatCameraYaw)+174) < 0.01 && math.Abs(w.stat(streaming.StatCameraPitch)+3) < 0.01
	})
	// The room lies towards +z, so the camera's right is -x.
	w.hold("w", streaming.StatCameraZ, 100)
	w.hold("d", streaming.StatCameraX, -10)
	w.hold("a", streaming.StatCameraX, 10)
	w.hold("space", streaming.StatCameraY, 10)
	w.hold("c", streaming.StatCameraY, -10)
	w.hold("s", streaming.StatCameraZ, -10)
	w.hold("Down", streaming.StatCameraPitch, -5)
	w.untilState("idle")
	w.do("key Escape key Escape")
	w.succeeds()
}

func TestHoleIsInTheScreenshotAfterFlyingOutOfRangeAndQuitting(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, t.TempDir())
	const view = "-radius 2 -levels 1 -camera 0.3,40,0.3,0,-90 "
	w := d.open(view + "-save edits -slots modular -render-scale 0.2 -http 127.0.0.1:0")
	w.untilState("idle")
	centre := image.Rect(150, 110, 170, 130)
	before := w.picture()
	w.do("click 1")
	w.until("the hole shows", func() bool { return differences(before, w.picture(), centre) > 50 })
	w.do("key f")
	w.until("the flight arrives", func() bool { return w.stat(streaming.StatCameraZ) < -1023 })
	w.untilState("idle")
	w.close()
	w.succeeds()

	whole, dug := d.screenshot(view), d.screenshot(view+"-save edits")
	if near, all := differences(whole, dug, image.Rect(50, 30, 110, 90)), differences(whole, dug, whole.Bounds()); near < 50 || all != near {
		t.Errorf("%d pixels differ near the crosshair, and %d in all", near, all)
	}
}

func differences(a, b image.Image, part image.Rectangle) (n int) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			if a.At(x, y) != b.At(x, y) {
				n++
			}
		}
	}
	return n
}

// limitFiles stands in for a full disk: the demo can write no byte beyond this offset of any file.
func (w *window) limitFiles(size uint64) {
	w.t.Helper()
	var limit unix.Rlimit
	must(w.t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	limit.Cur = min(size, limit.Max)
	must(w.t, unix.Prlimit(w.cmd.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func TestEveryWayOutSavesTheEditsAndLeavesTheWorldAlone(t *testing.T) {
	t.Parallel()
	signal := func(s os.Signal) func(*window) { return func(w *window) { must(w.t, w.cmd.Process.Signal(s)) } }
	for name, quit := range map[string]func(*window){
		"close": (*window).close, "SIGINT": signal(syscall.SIGINT), "SIGTERM": signal(syscall.SIGTERM),
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesktop(t, withCake(t))
			cake, err := os.ReadFile(filepath.Join(d.dir, "cake.vox"))
			must(t, err)
			w := d.open(overCake + "-save edits")
			// The save that follows each edit is made to fail, so that the one on the way out has work to do.
			w.limitFiles(0)
			w.dig()
			w.untilState("idle, saving fails")
			w.until("the failure is on screen", w.showsAlert)
			must(t, w.cmd.Process.Signal(syscall.SIGSTOP))
			w.limitFiles(math.MaxUint64)
			quit(w)
			must(t, w.cmd.Process.Signal(syscall.SIGCONT))
			w.succeeds()

			if middle(d.screenshot(overCake+"-save edits")) != red {
				t.Error("the hole is gone")
			}
			if after, _ := os.ReadFile(filepath.Join(d.dir, "cake.vox")); !bytes.Equal(after, cake) {
				t.Error("the world's file changed")
			}
		})
	}
}

func TestCloseWaitsOnceWhileSavingFailsAndThenSaysWhatIsLost(t *testing.T) {
	t.Parallel()
	w := newDesktop(t, withCake(t)).open(overCake + "-save edits")
	w.limitFiles(0)
	w.dig()
	w.close()
	w.until("the close is put off", func() bool { return strings.Contains(w.stdout.String(), "Not closing") })
	w.until("the failure is on screen", w.showsAlert)
	w.close()
	w.fails(exitFailed, "the latest edits are lost: edited chunks left unsaved (4)")
}

func TestBuildingFillsAHoleAndEditsWithNoSaveFileAreReported(t *testing.T) {
	t.Parallel()
	w := newDesktop(t, withCake(t)).open(overCake)
	w.dig()
	hole := w.picture()
	w.do("click 3")
	w.until("the hole fills", func() bool { return differences(hole, w.picture(), image.Rect(140, 100, 180, 140)) > 500 })
	w.close()
	if got := w.succeeds().stdout.String(); !strings.Contains(got, "were not kept; -save FILE") {
		t.Errorf("printed %q", got)
	}
}

func TestPanelsComeAndGoAndThePictureFollowsAResize(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, withCake(t))
	const view = "-world cake.vox -camera 30.3,25,40.3,-35,-30 -render-scale 1 "
	w := d.open(view)
	w.untilState("idle")
	w.do(fmt.Sprintf("windowsize %d 720 540", w.id))
	// Above the crosshair and the messages, the window is exactly a screenshot of its new size.
	want, top := d.screenshot(view+"-size 720x540"), image.Rect(0, 0, 720, 255)
	w.until("the scene has the new size", func() bool { return differences(want, w.picture(), top) == 0 })
	if hue(want.At(360, 250)) != green {
		t.Fatal("the part compared holds only sky")
	}

	for key, corner := range map[string]image.Point{"F3": {12, 12}, "m": {707, 12}, "h": {12, 400}} {
		dark := func() bool { return w.picture().RGBAAt(corner.X, corner.Y).B < 80 }
		w.do("key " + key)
		w.until(key+" shows its panel", dark)
		w.do("key " + key)
		w.until(key+" hides its panel", func() bool { return !dark() })
	}
}

func TestTourFliesByItselfUntilAKeyTakesOver(t *testing.T) {
	t.Parallel()
	w := newDesktop(t, withCake(t)).open("-world cake.vox -fly -render-scale 0.1 -http 127.0.0.1:0")
	w.untilState("flying")
	yaw := w.stat(streaming.StatCameraYaw)
	w.until("the camera turns", func() bool { return math.Abs(w.stat(streaming.StatCameraYaw)-yaw) > 10 })
	w.do("key w")
	w.untilState("idle")
}

func TestWindowScalesWithItsPanelsOnADenseDisplay(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, withCake(t))
	const resources = "Xft.dpi:\t192\n"
	root := xproto.Setup(d.x).DefaultScreen(d.x).Root
	must(t, xproto.ChangePropertyChecked(d.x, xproto.PropModeReplace, root, xproto.AtomResourceManager, xproto.AtomString, 8, uint32(len(resources)), []byte(resources)).Check())
	// The second would be larger than the screen, which is 800 by 600.
	for size, want := range map[string]image.Point{"300x250": {600, 500}, "600x300": {800, 400}} {
		w := d.open(overCake + "-render-scale 0.1 -size " + size)
		img := w.picture()
		white := func(c color.Color) bool { return c == color.RGBA{255, 255, 255, 255} }
		arm := count(img, image.Rect(0, want.Y/2, want.X, want.Y/2+1), white)
		if img.Rect.Size() != want || arm != 32 {
			t.Errorf("-size %s gave a window of %v with a crosshair %d wide; want %v and 32", size, img.Rect.Size(), arm, want)
		}
		w.close()
		w.succeeds()
	}
}

func TestKeysTintTheLevelsAndTurnDayToNight(t *testing.T) {
	t.Parallel()
	w := newDesktop(t, withCake(t)).open(overCake + "-levels 3 -radius 2 -cache cache -time 17:00 -render-scale 0.25")
	w.untilState("idle")
	day, above := w.picture(), image.Rect(0, 0, 320, 100)
	w.do("key l")
	w.until("the levels are tinted", func() bool { return differences(day, w.picture(), above) > 10_000 })
	w.do("key l key t key shift+t")
	w.until("the picture is as before", func() bool { return differences(day, w.picture(), above) == 0 })
	w.do("key --repeat 20 t")
	w.until("it is night", func() bool { return w.picture().RGBAAt(160, 50).G < day.RGBAAt(160, 50).G/2 })
	w.close()
	if got := w.succeeds().stdout.String(); !strings.Contains(got, "-radius 2 -levels 3 -time 22:00") {
		t.Errorf("printed %q", got)
	}
}

func TestGravityKeyDropsTheCameraOntoTheIcingWhereSpaceJumps(t *testing.T) {
	t.Parallel()
	w := newDesktop(t, withCake(t)).open(overCake + "-render-scale 0.1 -http 127.0.0.1:0")
	w.do("key g")
	w.until("the player stands", func() bool { return math.Abs(w.stat(streaming.StatCameraY)-1.6) < 0.001 })
	w.hold("space", streaming.StatCameraY, 0.5)
}
