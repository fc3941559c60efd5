//go:build !js

package render

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestAtlasGrowsWithoutLosingAChunkOrRecompiling(t *testing.T) {
	slow(t)
	useGL(t)
	all, grid, cam := wall(28)
	r := newRenderer(t, Config{Color: hashColor, Bounds: &grid.Box, Options: Options{NoFog: true}})
	picture(t, r, cam, grid, image.Pt(1, 1))
	slot, sizes := 0, map[int]bool{}
	for c := range grid.Box.All() {
		r.Put(slot, c, all[c])
		if slot++; slot%3 == 0 {
			picture(t, r, cam, grid, image.Pt(1, 1))
			sizes[r.graphics.textures.materials.current.size] = true
			var bytes int32 // of the buffer that was written last
			gl.GetBufferParameteriv(gl.TEXTURE_BUFFER, gl.BUFFER_SIZE, &bytes)
			if bytes&(bytes-1) == 0 {
				t.Fatalf("chunk %d makes Mesa compile the shader again: a buffer has %d bytes", slot, bytes)
			}
		}
		used, total := r.Cells()
		if used != slot || total < used {
			t.Fatalf("with %d mixed chunks, %d of %d cells are used", slot, used, total)
		}
	}
	if len(sizes) < 4 {
		t.Errorf("the atlas had only the sizes %v", sizes)
	}
	matchOracle(t, r, all, cam, grid, image.Pt(120, 120))
}

func TestFullAtlasGivesAnErrorAndRecoversWhenTheViewShrinks(t *testing.T) {
	useGL(t)
	all, grid, cam := wall(4)
	r := newRenderer(t, Config{Color: hashColor, MaxCells: 8, Options: Options{NoFog: true}})
	all.putInto(r, grid.Box)
	_, err := r.Image(cam, grid, 8, 8)
	if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "needs 16 atlas cells") {
		t.Fatalf("16 chunks in 8 cells: got %v", err)
	}
	// Each half fits, by taking the cells of the other.
	for _, x := range []int32{0, 2, 0} {
		grid.Box.Min.X, grid.Box.Max.X = x, x+1
		matchOracle(t, r, all, cam, grid, medium)
	}
	if used, total := r.Cells(); used != 8 || total != 8 {
		t.Errorf("%d of %d cells are used; want 8 of 8", used, total)
	}
}

func TestCheckRadiusRefusesOnlyWhatCannotFit(t *testing.T) {
	useGL(t)
	smallWorld := gridAround(streaming.Vec3{}, 3).Box
	longWorld := streaming.Box{Max: streaming.Coord{X: 10_000}}
	for _, c := range []struct {
		cfg    Config
		radius int
		limit  streaming.Coord
		advice string
	}{
		{radius: -1}, {radius: 44}, {radius: 45, advice: "at most 44"},
		{radius: 60, limit: streaming.Coord{Y: -1}},
		{radius: 500, limit: streaming.Coord{X: 8, Y: 4, Z: 8}},
		{radius: math.MaxInt, advice: "smaller radius"},
		{cfg: Config{MaxCells: 100}, radius: 3}, {cfg: Config{MaxCells: 100}, radius: 4, advice: "at most 3"},
		{cfg: Config{Bounds: &smallWorld}, radius: 4000},
		{cfg: Config{Bounds: &longWorld}, radius: 4000, advice: "8001×1×1"},
	} {
		c.cfg.Color = hashColor
		err := newRenderer(t, c.cfg).CheckRadius(c.radius, c.limit)
		if c.advice == "" && err != nil || c.advice != "" && (!errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), c.advice)) {
			t.Errorf("radius %d, cap %v: got %v; want advice %q", c.radius, c.limit, err, c.advice)
		}
	}
}

func TestBadConfigIsRefusedBeforeAnyGLCall(t *testing.T) {
	for want, cfg := range map[string]Config{
		"Color is nil":  {},
		"cap of -1":     {Color: hashColor, MaxCells: -1},
		"cap of 16001":  {Color: hashColor, MaxCells: MaxCells + 1},
		"scale NaN":     {Color: hashColor, Options: Options{Scale: math.NaN()}},
		"scale 2.5":     {Color: hashColor, Options: Options{Scale: 2.5}},
		"hold no chunk": {Color: hashColor, Bounds: &streaming.Box{Min: streaming.Coord{X: 1}}},
	} {
		if _, err := New(cfg); !errors.Is(err, streaming.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}

func TestNewWithoutACurrentContextSaysSo(t *testing.T) {
	useGL(t)
	glfw.DetachCurrentContext()
	defer window.MakeContextCurrent()
	if _, err := New(Config{Color: hashColor}); err == nil || !strings.Contains(err.Error(), "no OpenGL context is current") {
		t.Errorf("got %v", err)
	}
}

func TestBadArgumentsGetErrorsAndLeaveTheRendererWorking(t *testing.T) {
	useGL(t)
	all, grid, cam := wall(2)
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	all.putInto(r, grid.Box)
	imageErr := func(w, h int) error {
		_, err := r.Image(cam, grid, w, h)
		return err
	}
	everywhere := streaming.GridInfo{Box: streaming.Box{
		Min: streaming.Coord{X: math.MinInt32, Y: math.MinInt32, Z: math.MinInt32},
		Max: streaming.Coord{X: math.MaxInt32, Y: math.MaxInt32, Z: math.MaxInt32},
	}}
	for i, c := range []struct{ got, want error }{
		{r.Draw(camera.Camera{Yaw: math.NaN()}, grid), streaming.ErrInvalid},
		{r.Draw(cam, everywhere), ErrTooLarge},
		{imageErr(0, 5), streaming.ErrInvalid},
		{imageErr(1<<20, 5), ErrTooLarge},
		{r.SetOptions(Options{Scale: -1}), streaming.ErrInvalid},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v; want %v", i, c.got, c.want)
		}
	}
	matchOracle(t, r, all, cam, grid, small)
}

func TestViewWithNothingNearShowsTheSky(t *testing.T) {
	useGL(t)
	all, grid, cam := wall(2)
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	cam.LookAt(cam.Pos.Add(DefaultLight().Sun))
	matchOracle(t, r, nil, cam, grid, small)
	sky := picture(t, r, cam, grid, small).Pix
	all.putInto(r, grid.Box)
	remote := cam
	remote.Pos.X = -1e300
	noViewer := streaming.GridInfo{Box: streaming.Box{Min: streaming.Coord{X: 1}}}
	if !bytes.Equal(picture(t, r, remote, grid, small).Pix, sky) || !bytes.Equal(picture(t, r, cam, noViewer, small).Pix, sky) {
		t.Error("a remote camera or an empty view shows more than the sky")
	}
}

func TestDrawFillsTheCallersFramebufferWhateverItsState(t *testing.T) {
	useGL(t)
	all, grid := clutter(rand.New(rand.NewPCG(7, 8))), gridAround(streaming.Vec3{}, 2)
	cam := camera.Camera{Pos: streaming.Vec3{X: 3.3, Y: 20.1, Z: 130.7}}
	for _, scale := range []float64{1, 0.5} {
		cfg := Config{Color: hashColor, Options: Options{NoFog: true, Scale: scale}}
		r, reference := newRenderer(t, cfg), newRenderer(t, cfg)
		all.putInto(r, grid.Box)
		all.putInto(reference, grid.Box)
		screen := useScreen(t, small)
		want := picture(t, reference, cam, grid, small)

		gl.Enable(gl.SCISSOR_TEST)
		gl.Scissor(0, 0, 1, 1)
		gl.PixelStorei(gl.UNPACK_ROW_LENGTH, 7)
		gl.Viewport(1, 2, 3, 4)
		r.Resize(small.X, small.Y)
		mustDraw(t, r, cam, grid)
		if !bytes.Equal(screen.read().Pix, want.Pix) {
			t.Errorf("at scale %v, Draw and Image differ", scale)
		}
		if got := integer(gl.DRAW_FRAMEBUFFER_BINDING); uint32(got) != screen.framebuffer || viewport().Size() != small {
			t.Errorf("at scale %v, Draw left the framebuffer %d and the viewport %v", scale, got, viewport())
		}
	}
}

func TestDrawResetsStateThatTheCallerLeftSet(t *testing.T) {
	useGL(t)
	all, grid, cam := wall(2)
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	all.putInto(r, grid.Box)
	screen, want := useScreen(t, small), picture(t, r, cam, grid, small)
	for name, leave := range map[string]func(){
		"a polygon mode":      func() { gl.PolygonMode(gl.FRONT_AND_BACK, gl.LINE) },
		"a colour mask":       func() { gl.ColorMask(true, false, true, false) },
		"rasteriser discard":  func() { gl.Enable(gl.RASTERIZER_DISCARD) },
		"a logical operation": func() { gl.Enable(gl.COLOR_LOGIC_OP); gl.LogicOp(gl.COPY_INVERTED) },
	} {
		gl.Clear(gl.COLOR_BUFFER_BIT)
		leave()
		mustDraw(t, r, cam, grid)
		if !bytes.Equal(screen.read().Pix, want.Pix) {
			t.Errorf("%s is in force in Draw", name)
		}
		leave()
		if !bytes.Equal(picture(t, r, cam, grid, small).Pix, want.Pix) {
			t.Errorf("%s is in force in Image", name)
		}
	}
}

func TestScaleTwoAveragesFourRaysAndAHalfSharesOne(t *testing.T) {
	useGL(t)
	all, grid, cam := wall(3)
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	all.putInto(r, grid.Box)
	// blend is the picture of the given size that linear filtering makes of src.
	blend := func(src *image.RGBA, size image.Point) *image.RGBA {
		out, from := image.NewRGBA(image.Rectangle{Max: size}), src.Rect.Size()
		for i := range out.Pix {
			x := (float64(i/4%size.X)+0.5)*float64(from.X)/float64(size.X) - 0.5
			y := (float64(i/4/size.X)+0.5)*float64(from.Y)/float64(size.Y) - 0.5
			var sum float64
			for _, sx := range []float64{math.Floor(x), math.Floor(x) + 1} {
				for _, sy := range []float64{math.Floor(y), math.Floor(y) + 1} {
					at := src.PixOffset(min(max(int(sx), 0), from.X-1), min(max(int(sy), 0), from.Y-1))
					sum += (1 - math.Abs(x-sx)) * (1 - math.Abs(y-sy)) * float64(src.Pix[at+i%4])
				}
			}
			out.Pix[i] = uint8(math.Round(sum))
		}
		return out
	}
	for scale, rays := range map[float64]image.Point{2: small.Mul(2), 0.5: small.Div(2)} {
		must(t, r.SetOptions(Options{NoFog: true}))
		want := blend(picture(t, r, cam, grid, rays), small)
		must(t, r.SetOptions(Options{NoFog: true, Scale: scale}))
		if share := agreement(picture(t, r, cam, grid, small), want); share < 0.999 {
			t.Errorf("at scale %v, %.2f%% of pixels are right", scale, 100*share)
		}
	}
}

func TestColorIsAskedOnceAndOnlyForLoadedMaterials(t *testing.T) {
	useGL(t)
	asked := map[voxel.Voxel]int{}
	r := newRenderer(t, Config{Color: func(v voxel.Voxel) color.RGBA {
		asked[v]++
		return color.RGBA{}
	}})
	all, grid := chunks{{X: 1}: voxel.Uniform(65535)}.fill(cell{-2, 0, 0}, cell{2, 1, 1}, 9), gridAround(streaming.Vec3{}, 1)
	for range 2 {
		all.putInto(r, grid.Box)
		picture(t, r, camera.Camera{}, grid, small)
	}
	if len(asked) != 2 || asked[9] != 1 || asked[65535] != 1 {
		t.Errorf("Color was asked for %v; want 9 and 65535 once each", asked)
	}
}

func TestClosedRendererFreesItsTexturesAndIgnoresItsStreamer(t *testing.T) {
	useGL(t)
	all, grid, cam := wall(2)
	r := newRenderer(t, Config{Color: hashColor, Options: Options{Scale: 0.5}})
	all.putInto(r, grid.Box)
	picture(t, r, cam, grid, small)
	r.Close()
	for id := range uint32(1 << 14) {
		if gl.IsTexture(id) || gl.IsBuffer(id) || gl.IsFramebuffer(id) {
			t.Fatalf("GL object %d outlives Close", id)
		}
	}
	all.putInto(r, grid.Box)
	r.Drop(0, streaming.Coord{})
	if used, _ := r.Cells(); used != 0 || !errors.Is(r.Draw(cam, grid), errClosed) {
		t.Error("a closed renderer still takes chunks or draws")
	}
}
