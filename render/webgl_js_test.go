package render

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"strings"
	"sync"
	"syscall/js"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// These tests run in a worker of Chromium's, which chromium_test.go starts. helpers is from web/test/render-worker.ts.
var helpers = js.Global().Get("helpers")

// webCanvas is an OffscreenCanvas.
type webCanvas struct{ js.Value }

func newWebCanvas(size image.Point) webCanvas {
	return webCanvas{js.Global().Get("OffscreenCanvas").New(size.X, size.Y)}
}

func (c webCanvas) gl() js.Value { return c.Call("getContext", "webgl2") }

// newRenderer fails the test if WebGL has an error by its end.
func (c webCanvas) newRenderer(t testing.TB, cfg Config) *Renderer {
	t.Helper()
	r, err := NewOnCanvas(c.Value, cfg)
	must(t, err)
	t.Cleanup(func() {
		r.Close()
		if code := c.gl().Call("getError").Int(); code != 0 {
			t.Errorf("WebGL error %#x", code)
		}
	})
	return r
}

// read returns what the canvas shows.
func (c webCanvas) read() *image.RGBA {
	w, h := c.Get("width").Int(), c.Get("height").Int()
	flat := newWebCanvas(image.Pt(w, h)).Call("getContext", "2d")
	flat.Call("drawImage", c.Value, 0, 0)
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	js.CopyBytesToGo(img.Pix, flat.Call("getImageData", 0, 0, w, h).Get("data"))
	return img
}

// spy returns the calls that work makes on the context.
func (c webCanvas) spy(work func()) js.Value {
	f := js.FuncOf(func(js.Value, []js.Value) any {
		work()
		return nil
	})
	defer f.Release()
	return helpers.Call("spy", c.gl(), f)
}

// await does something, and waits for the event that follows and for all its listeners.
func (c webCanvas) await(event string, do func()) {
	came := make(chan struct{})
	f := js.FuncOf(func(js.Value, []js.Value) any {
		close(came)
		return nil
	})
	defer f.Release()
	c.Call("addEventListener", event, f, map[string]any{"once": true})
	do()
	<-came
	time.Sleep(10 * time.Millisecond)
}

// A browser allows only a few contexts at a time, so most tests share this one.
var commonCanvas = sync.OnceValue(func() webCanvas { return newWebCanvas(medium) })

func useGL(testing.TB) {}

func newRenderer(t testing.TB, cfg Config) *Renderer { return commonCanvas().newRenderer(t, cfg) }

func TestWebGLDrawsTheNativePictureAtOneLevelAndSeven(t *testing.T) {
	for _, s := range sharedScenes(t) {
		native := image.NewRGBA(image.Rectangle{Max: medium})
		js.CopyBytesToGo(native.Pix, helpers.Call("download", s.name))
		r := s.newRenderer(t, newRenderer)
		got := s.picture(t, r)
		share := agreement(got, native)
		t.Logf("%s: %.3f%% of pixels agree", s.name, 100*share)
		if share < 0.995 {
			t.Fail()
		}
		must(t, r.DrawLevels(s.cam, s.tick))
		if !bytes.Equal(commonCanvas().read().Pix, got.Pix) {
			t.Errorf("%s: the canvas shows another picture than Image", s.name)
		}
	}
}

func TestWebGLRestoresALostContextWithNoHelpFromTheStreamer(t *testing.T) {
	all, grid, cam := wall(3)
	canvas, asked := newWebCanvas(small), 0
	r := canvas.newRenderer(t, Config{Options: Options{NoFog: true, Scale: 0.5}, Color: func(v voxel.Voxel) color.RGBA {
		asked++
		return hashColor(v)
	}})
	all.putInto(r, grid.Box)
	must(t, r.Draw(cam, grid))
	before, loser := canvas.read(), canvas.gl().Call("getExtension", "WEBGL_lose_context")
	whileLost := func() {
		must(t, r.Draw(cam, grid))
		if img, err := r.Image(cam, grid, 8, 8); img != nil || !errors.Is(err, errLost) {
			t.Errorf("with the context lost, Image gives %v", err)
		}
	}
	for round := range 2 {
		canvas.await("webglcontextlost", func() {
			loser.Call("loseContext")
			whileLost() // before the event
		})
		if round == 1 {
			all[streaming.Coord{X: 1, Y: 1}] = voxel.Uniform(1)
			all.putInto(r, grid.Box)
		}
		whileLost()
		canvas.await("webglcontextrestored", func() { loser.Call("restoreContext") })
		must(t, r.Draw(cam, grid))
		if same := bytes.Equal(canvas.read().Pix, before.Pix); same != (round == 0) || asked != len(all) {
			t.Errorf("after loss %d the picture is the same: %v, and Color was asked %d times", round+1, same, asked)
		}
	}
	must(t, r.SetOptions(Options{NoFog: true}))
	matchOracle(t, r, all, cam, grid, small)
}

func TestWebGLMissingIsAnErrorThatSaysSo(t *testing.T) {
	flat := newWebCanvas(small)
	flat.Call("getContext", "2d") // it now answers null for WebGL2, as a browser without does
	for want, canvas := range map[string]js.Value{"hardware acceleration": flat.Value, "null, which is no canvas": js.Null()} {
		if _, err := NewOnCanvas(canvas, Config{Color: hashColor}); !errors.Is(err, ErrNoWebGL2) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
	if _, err := New(Config{Color: hashColor}); err == nil || !strings.Contains(err.Error(), "NewOnCanvas") {
		t.Errorf("New gives %v", err)
	}
}

func TestWebGLFrameMakesFewCallsAndResetsTheCallersState(t *testing.T) {
	all, grid, cam := wall(8)
	canvas := commonCanvas()
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	draw := func() { must(t, r.Draw(cam, grid)) }
	draw()
	gl := canvas.gl()
	gl.Call("colorMask", false, true, false, true)
	gl.Call("enable", gl.Get("RASTERIZER_DISCARD"))
	gl.Call("pixelStorei", gl.Get("UNPACK_FLIP_Y_WEBGL"), 1)
	gl.Call("pixelStorei", gl.Get("UNPACK_SKIP_PIXELS"), 3)
	all.putInto(r, grid.Box)
	arriving := canvas.spy(draw).Length()
	cam.Yaw++
	turning := canvas.spy(draw).Length()
	t.Logf("a frame makes %d calls, and %d when %d chunks arrive and the atlas grows", turning, arriving, len(all))
	if turning > 40 || arriving > 100 {
		t.Fail()
	}
	newOracle(r, all.asCut(), grid).match(t, canvas.read(), cam)
}

func TestWebGLKeepsToASmallDevicesLimitsAndRecoversWhenTheViewShrinks(t *testing.T) {
	all, grid, cam := wall(16)
	canvas := newWebCanvas(small)
	helpers.Call("limitTextures", canvas.gl(), 512)
	r := canvas.newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	all.putInto(r, grid.Box)
	if err := r.Draw(cam, grid); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "the device allows 262144") {
		t.Errorf("256 chunks: got %v", err)
	}
	grid.Box.Max.X, grid.Box.Max.Y = 5, 5
	matchOracle(t, r, all, cam, grid, small)
	if _, err := r.Image(cam, grid, 513, 1); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a wide picture: got %v", err)
	}
}

// BenchmarkWebGLFrame compares a tick and a frame at seven levels with the same shader and textures, drawn from JavaScript.
func BenchmarkWebGLFrame(b *testing.B) {
	world, canvas := terrain.New(1), newWebCanvas(benchSize)
	cameras := benchCameras(b, world)
	r := canvas.newRenderer(b, Config{Material: world.Material})
	v := newFarViewer(b, cameras[0].Pos, 8, lod.Config[*voxel.Chunk]{Levels: 7, Source: world, Sink: r.Levels(), Budget: 4096, Cost: voxel.Cost})
	must(b, r.DrawLevels(cameras[len(cameras)-1], v.settle(cameras[0].Pos)))
	gl := canvas.gl()
	var frames []any
	for _, cam := range cameras {
		frames = append(frames, canvas.spy(func() { must(b, r.DrawLevels(cam, v.LastTick())) }))
	}
	want, replay := canvas.read(), helpers.Call("replayer", gl, frames)
	gl.Call("clear", gl.Get("COLOR_BUFFER_BIT"))
	replay.Invoke(len(frames) - 1)
	if !bytes.Equal(canvas.read().Pix, want.Pix) {
		b.Fatal("the baseline draws another picture")
	}
	// Each takes the cameras in turn, so both set the same uniforms for a frame.
	var replayed int
	var inGo []float64
	bench.Compare(b, func() {
		replay.Invoke(replayed % len(frames))
		replayed++
	}, func() {
		cam, start := cameras[len(inGo)%len(cameras)], time.Now()
		must(b, r.DrawLevels(cam, v.tick(cam.Pos)))
		inGo = append(inGo, float64(time.Since(start)))
		helpers.Call("finish", gl)
	})
	b.ReportMetric(bench.Median(inGo), "engine-ns/op")
}
