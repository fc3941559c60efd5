//go:build !js

package render

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// boxMesh draws a box as a game would, with positions relative to the eye.
type boxMesh struct{ program uint32 }

func newBoxMesh(t *testing.T) *boxMesh {
	t.Helper()
	const vertex = `uniform mat4 viewProjection;
		uniform vec3 lo, hi;
		out vec3 fromEye;
		flat out vec3 normal;
		void main() {
			int face = gl_VertexID / 6, corner = int[](0, 1, 2, 2, 1, 3)[gl_VertexID - 6 * face];
			vec3 unit = vec3(face & 1, corner & 1, corner >> 1);
			normal = vec3(2 * (face & 1) - 1, 0, 0);
			for (int turn = 0; turn < face / 2; turn++) { unit = unit.zxy; normal = normal.zxy; }
			fromEye = mix(lo, hi, unit);
			gl_Position = viewProjection * vec4(fromEye, 1.0);
		}`
	fragment := AtmosphereGLSL + `uniform vec3 albedo;
		in vec3 fromEye;
		flat in vec3 normal;
		out vec4 color;
		void main() { color = vec4(applyFog(applyLight(albedo, normal), fromEye), 1.0); }`
	program := gl.CreateProgram()
	t.Cleanup(func() { gl.DeleteProgram(program) })
	for kind, source := range map[uint32]string{gl.VERTEX_SHADER: vertex, gl.FRAGMENT_SHADER: fragment} {
		shader := gl.CreateShader(kind)
		text, free := gl.Strs("#version 410 core\n" + source + "\x00")
		gl.ShaderSource(shader, 1, text, nil)
		free()
		gl.CompileShader(shader)
		gl.AttachShader(program, shader)
		gl.DeleteShader(shader)
	}
	gl.LinkProgram(program)
	return &boxMesh{program}
}

func (m *boxMesh) place(name string) int32 {
	return gl.GetUniformLocation(m.program, gl.Str(name+"\x00"))
}

func (m *boxMesh) vec3(name string, v [3]float32) {
	gl.ProgramUniform3f(m.program, m.place(name), v[0], v[1], v[2])
}

func (m *boxMesh) draw(r *Renderer, cam camera.Camera, size image.Point, lo, hi vec, albedo RGB) {
	for name, p := range map[string]vec{"lo": lo, "hi": hi} {
		m.vec3(name, floats(streaming.Vec3{X: p[0], Y: p[1], Z: p[2]}.Sub(cam.Pos)))
	}
	m.vec3("albedo", albedo)
	cam.Pos = streaming.Vec3{}
	matrix := cam.ViewProjection(float64(size.X)/float64(size.Y), r.Options().Depth.Near, r.Options().Depth.Far)
	r.Atmosphere().SetUniforms(m.program)
	gl.UseProgram(m.program)
	gl.UniformMatrix4fv(m.place("viewProjection"), 1, false, &matrix[0])
	gl.Enable(gl.DEPTH_TEST)
	gl.DrawArrays(gl.TRIANGLES, 0, 36)
	gl.Disable(gl.DEPTH_TEST)
}

func TestBoxMeshHalfBehindAHillIsHiddenToThePixel(t *testing.T) {
	useGL(t)
	all, grid, size := hill(), gridAround(streaming.Vec3{}, 3), image.Pt(320, 180)
	cam := camera.Camera{Pos: streaming.Vec3{X: 2.3, Y: 7.4, Z: 26.1}, Yaw: -3, Pitch: -8}
	lo, hi := vec{-1.3, 0.4, -7.7}, vec{9.4, 8.3, -2.6} // it cuts into the hill too
	r := newRenderer(t, Config{Color: hashColor, Options: Options{Depth: DepthRange{Near: 0.1, Far: 500}}})
	all.putInto(r, grid.Box)
	screen := useScreen(t, size)
	mustDraw(t, r, cam, grid)
	before := screen.read()
	newBoxMesh(t).draw(r, cam, size, lo, hi, RGB{1, 0, 1})
	after, o := screen.read(), newOracle(r, all.asCut(), grid)

	var shown, hidden, wrong int
	for p, dir := range raysOf(cam, size) {
		// The rasteriser rounds the mesh's outline, so a pixel within a sixteenth of one of it may go either way.
		const slack = 0.01
		at, _, meets := enterBox(eyeOf(cam), dir, addScaled(lo, vec{1, 1, 1}, slack), addScaled(hi, vec{1, 1, 1}, -slack))
		outer, _, near := enterBox(eyeOf(cam), dir, addScaled(lo, vec{1, 1, 1}, -slack), addScaled(hi, vec{1, 1, 1}, slack))
		_, ground := o.pixel(eyeOf(cam), dir)
		switch drawn := after.At(p.X, p.Y) != before.At(p.X, p.Y); {
		case meets && at < ground && drawn:
			shown++
		case near && outer > ground && !drawn:
			hidden++
		case meets && at < ground, drawn && (!near || outer > ground):
			wrong++
		}
	}
	if wrong > 0 || shown < 500 || hidden < 500 {
		t.Errorf("of the mesh's pixels %d are rightly shown, %d rightly hidden and %d wrong", shown, hidden, wrong)
	}
}

func TestMeshWithTheAtmosphereLooksLikeTheSameBoxOfVoxels(t *testing.T) {
	slow(t)
	useGL(t)
	tick, paint := tickAround(streaming.Vec3{}, 1, 2), color.RGBA{R: 204, G: 102, B: 51}
	cam := camera.Camera{Pos: streaming.Vec3{X: -12.3, Y: 40.4, Z: 50.1}, Yaw: 30, Pitch: -30}
	r := newRenderer(t, Config{Color: func(voxel.Voxel) color.RGBA { return paint }, Options: Options{Depth: DepthRange{Near: 1, Far: math.Inf(1)}}})
	must(t, r.SetLight(Daylight(16.5)))
	screen := useScreen(t, medium)
	must(t, r.DrawLevels(cam, tick))
	newBoxMesh(t).draw(r, cam, medium, vec{}, vec{32, 32, 32}, RGB{0.8, 0.4, 0.2})
	cut{{}: voxel.Uniform(1)}.showIn(r)
	if share := agreement(screen.read(), levelsPicture(t, r, cam, tick, medium)); share < 0.999 {
		t.Errorf("%.2f%% of pixels agree", 100*share)
	}
}

func TestDepthAgreesWithTheOracleThroughWaterAndLevelsAtAnyScale(t *testing.T) {
	slow(t)
	useGL(t)
	tick, shown := tickAround(streaming.Vec3{}, 2, 3), pond().asCut()
	shown[keyAt(cell{0, 0, -200}, 2)] = voxel.Uniform(rock)
	cam := camera.Camera{Pos: streaming.Vec3{X: 1.3, Y: 6.1, Z: 33.7}, Yaw: 5, Pitch: -12}
	r := newRenderer(t, Config{Material: sampleMaterial})
	shown.showIn(r)
	useScreen(t, medium)
	for scale, rays := range map[float64]image.Point{1: medium, 0.5: medium.Div(2)} {
		const near, far = 9, 170 // both cut through the scene
		must(t, r.SetOptions(Options{Scale: scale, Depth: DepthRange{Near: near, Far: far}}))
		gl.DepthMask(false)
		must(t, r.DrawLevels(cam, tick))
		if gl.IsEnabled(gl.DEPTH_TEST) || integer(gl.DEPTH_FUNC) != gl.LESS || integer(gl.DEPTH_WRITEMASK) != 0 {
			t.Error("Draw does not put the depth state back")
		}
		gl.DepthMask(true)
		got := make([]float32, medium.X*medium.Y)
		gl.ReadPixels(0, 0, int32(medium.X), int32(medium.Y), gl.DEPTH_COMPONENT, gl.FLOAT, gl.Ptr(got))

		o, forward, wrong := newOracle(r, shown, tick.Grids...), cam.Forward(), 0
		for p, dir := range raysOf(cam, rays) {
			_, distance := o.pixel(eyeOf(cam), dir)
			z := distance * dot(dir, vec{forward.X, forward.Y, forward.Z})
			want := min(max((1.0/near-1/z)/(1.0/near-1.0/far), 0), 1)
			// The distance at which water hides all is rounded with the material.
			if p = p.Mul(medium.X / rays.X); math.Abs(float64(got[p.X+medium.X*(medium.Y-1-p.Y)])-want) > 5e-4 {
				wrong++
			}
		}
		if wrong > rays.X*rays.Y/1000 {
			t.Errorf("at scale %v, %d of %d depths are wrong", scale, wrong, rays.X*rays.Y)
		}
	}
}

func TestDepthNeedsSoundPlanesAndADepthBuffer(t *testing.T) {
	useGL(t)
	r := newRenderer(t, Config{Color: hashColor})
	for _, d := range []DepthRange{{Far: 10}, {Near: 1}, {Near: 2, Far: 1}, {Near: -1, Far: 1}, {Near: 1, Far: math.NaN()}} {
		if err := r.SetOptions(Options{Depth: d}); !errors.Is(err, streaming.ErrInvalid) {
			t.Errorf("%+v: got %v", d, err)
		}
	}
	must(t, r.SetOptions(Options{Depth: DepthRange{Near: 1, Far: 2}}))
	grid := gridAround(streaming.Vec3{}, 1)
	picture(t, r, camera.Camera{}, grid, small) // an Image has no use for one
	useScreen(t, small).dropDepth()
	if err := r.Draw(camera.Camera{}, grid); err == nil || !strings.Contains(err.Error(), "no depth buffer") {
		t.Errorf("without a depth buffer: got %v", err)
	}
}

func TestTwoViewsSideBySideAreEachInTheirViewport(t *testing.T) {
	useGL(t)
	all, grid := hill(), gridAround(streaming.Vec3{}, 2)
	cameras := []camera.Camera{{Pos: streaming.Vec3{X: 2.3, Y: 7.4, Z: 26.1}}, {Pos: streaming.Vec3{X: -34.2, Y: 12.3, Z: 1.6}, Yaw: 90}}
	areas := []image.Rectangle{image.Rect(2, 4, 82, 100), image.Rect(90, 20, 190, 80)}
	r := newRenderer(t, Config{Color: hashColor})
	all.putInto(r, grid.Box)
	screen := useScreen(t, medium)
	for _, scale := range []float64{1, 0.5} {
		for name, place := range map[string]func(image.Rectangle){
			"SetViewport":   r.SetViewport,
			"GL's viewport": func(area image.Rectangle) { r.Resize(0, 0); setViewport(area) },
		} {
			must(t, r.SetOptions(Options{Scale: scale}))
			gl.ClearColor(0, 0, 0, 0)
			gl.Clear(gl.COLOR_BUFFER_BIT)
			want := image.NewRGBA(image.Rectangle{Max: medium})
			for i, area := range areas {
				view := picture(t, r, cameras[i], grid, area.Size())
				for y := range area.Dy() {
					copy(want.Pix[want.PixOffset(area.Min.X, medium.Y-area.Max.Y+y):], view.Pix[y*view.Stride:][:view.Stride])
				}
				place(area)
				if mustDraw(t, r, cameras[i], grid); viewport() != area {
					t.Errorf("%s: Draw left the viewport at %v; want %v", name, viewport(), area)
				}
			}
			if !bytes.Equal(screen.read().Pix, want.Pix) {
				t.Errorf("with %s at scale %v, the views are not in their places", name, scale)
			}
		}
	}
}

func TestImageDrawnInTilesHasNoSeam(t *testing.T) {
	useGL(t)
	all, grid := hill(), gridAround(streaming.Vec3{}, 2)
	r := newRenderer(t, Config{Color: hashColor})
	all.putInto(r, grid.Box)
	for _, size := range []image.Point{{2*imageTile + 5, 3}, {3, imageTile + 1}} {
		cam := camera.Camera{Pos: streaming.Vec3{X: 2.3, Y: 3.4, Z: 26.1}, FOV: 40 * min(1, float64(size.Y)/float64(size.X))}
		screen := useScreen(t, size)
		if mustDraw(t, r, cam, grid); !bytes.Equal(screen.read().Pix, picture(t, r, cam, grid, size).Pix) {
			t.Errorf("at %v, the tiles differ from one draw", size)
		}
	}
}
