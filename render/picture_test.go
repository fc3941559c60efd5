package render

import (
	"bytes"
	"image"
	"image/color"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestTerrainAgreesWithTheOracle(t *testing.T) {
	useGL(t)
	world := terrain.New(1)
	cameras := benchCameras(t, world)
	grid := gridAround(cameras[0].Pos, 4)
	all := load(t, world, grid.Box)
	r := newRenderer(t, Config{Color: world.Color})
	all.putInto(r, grid.Box)
	for i, o := range []Options{{}, {NoShadows: true}, {NoFog: true}, {}} {
		must(t, r.SetOptions(o))
		t.Logf("%+v: %.4f%% agree", o, 100*matchOracle(t, r, all, cameras[i], grid, image.Pt(256, 144)))
	}
}

// clutter has boxes of all sizes, lone voxels, solid chunks and large materials, around the origin.
func clutter(random *rand.Rand) chunks {
	all := chunks{}
	material := func() voxel.Voxel { return voxel.Voxel(1 + random.IntN(65535)) }
	for i := range 700 {
		var lo, hi cell
		for a := range 3 {
			lo[a] = random.Int64N(128) - 64
			hi[a] = lo[a] + 1 + random.Int64N([]int64{1, 1, 3, 14}[i%4])
		}
		all.fill(lo, hi, material())
	}
	for range 12 {
		c := streaming.Coord{X: random.Int32N(5) - 2, Y: random.Int32N(5) - 2, Z: random.Int32N(5) - 2}
		all[c] = voxel.Uniform(material() * voxel.Voxel(random.IntN(2)))
	}
	return all
}

func TestClutterAgreesWithTheOracleFromInsideAndOutsideTheView(t *testing.T) {
	slow(t)
	useGL(t)
	random := rand.New(rand.NewPCG(1, 2))
	all, grid := clutter(random), gridAround(streaming.Vec3{}, 2)
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	all.putInto(r, grid.Box)
	for i := range 16 {
		spread := []float64{100, 300}[i%2]
		near := func() float64 { return (random.Float64() - 0.5) * spread }
		cam := camera.Camera{Pos: streaming.Vec3{X: near(), Y: near(), Z: near()}, FOV: 30 + 80*random.Float64()}
		cam.LookAt(streaming.Vec3{X: 1.3, Y: 2.1, Z: -0.7})
		matchOracle(t, r, all, cam, grid, medium)
	}
}

func TestRaysCrossWideGapsAndHitWhatLiesBeyond(t *testing.T) {
	useGL(t)
	random := rand.New(rand.NewPCG(3, 4))
	all, grid := chunks{}, gridAround(streaming.Vec3{}, 12)
	for i := range 150 {
		all[streaming.Coord{X: random.Int32N(25) - 12, Y: random.Int32N(25) - 12, Z: random.Int32N(25) - 12}] = voxel.Uniform(voxel.Voxel(i + 1))
	}
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	all.putInto(r, grid.Box)
	for _, look := range [][2]float64{{3, 2}, {181, -4}} {
		matchOracle(t, r, all, camera.Camera{Pos: streaming.Vec3{X: 3.3, Y: 9.1, Z: 5.7}, Yaw: look[0], Pitch: look[1], FOV: 100}, grid, small)
	}
}

func TestCameraOnTheGridLookingAlongAnAxisSeesAWallWithoutCracks(t *testing.T) {
	useGL(t)
	grid := gridAround(streaming.Vec3{}, 2)
	// The walls meet only along their edges, so a ray that crossed two faces at once would slip out.
	room := chunks{}
	for axis := range 3 {
		lo, hi := cell{-33, -33, -33}, cell{33, 33, 33}
		lo[axis], hi[axis] = -34, 34
		room.fill(lo, hi, 1)
	}
	room.fill(cell{-33, -33, -33}, cell{33, 33, 33}, 0)
	red := func(voxel.Voxel) color.RGBA { return color.RGBA{R: 255} }
	r := newRenderer(t, Config{Color: red, Options: Options{NoFog: true}})
	room.putInto(r, grid.Box)
	for _, look := range [][2]float64{{0, 0}, {90, 0}, {45, 0}, {180, 0}, {0, 90}, {0, -90}} {
		// An odd square size puts rays exactly along the axis and the diagonals.
		img := picture(t, r, camera.Camera{Yaw: look[0], Pitch: look[1], FOV: 90}, grid, image.Pt(65, 65))
		for i := 0; i < len(img.Pix); i += 4 {
			if img.Pix[i] == 0 || img.Pix[i+2] != 0 {
				t.Fatalf("looking %v, pixel %d is %v and not the red wall", look, i/4, img.Pix[i:i+3])
			}
		}
	}
}

func TestCameraInsideAVoxelSeesItsColourDarkly(t *testing.T) {
	useGL(t)
	all, grid := chunks{{}: voxel.Uniform(7)}, gridAround(streaming.Vec3{}, 1)
	r := newRenderer(t, Config{Color: hashColor})
	all.putInto(r, grid.Box)
	matchOracle(t, r, all, camera.Camera{Pos: streaming.Vec3{X: 5.5, Y: 6.2, Z: 7.9}}, grid, small)
}

func TestSceneFarFromTheOriginHasTheSamePixels(t *testing.T) {
	useGL(t)
	world := terrain.New(1)
	// Sixty-fourths stay exact in a float64 at any of the offsets.
	cam := camera.Camera{Pos: aboveGround(t, world, 40+19.0/64, 70+45.0/64, 24+27.0/64), Yaw: -13, Pitch: -20}
	home := gridAround(cam.Pos, 2)
	all := load(t, world, home.Box)
	var want []byte
	for _, x := range []float64{0, -6_455_808, 2e9, -6.4e10} {
		moved, shifted := cam, chunks{}
		moved.Pos.X += x
		for c, chunk := range all {
			c.X += int32(x / voxel.ChunkSize)
			shifted[c] = chunk
		}
		r, grid := newRenderer(t, Config{Color: world.Color}), gridAround(moved.Pos, 2)
		shifted.putInto(r, grid.Box)
		got := picture(t, r, moved, grid, medium).Pix
		if want == nil {
			want = got
			matchOracle(t, r, all, cam, grid, medium)
		} else if !bytes.Equal(got, want) {
			t.Errorf("the picture at x = %.0f differs from the one at the origin", x)
		}
	}
}

func TestFogHidesTheEdgeOfTheViewWhereverTheEyeIsInItsChunk(t *testing.T) {
	useGL(t)
	wide := gridAround(streaming.Vec3{}, 4)
	ground := chunks{}
	for c := range wide.Box.All() {
		if c.Y < 0 {
			ground[c] = voxel.Uniform(1)
		}
	}
	r := newRenderer(t, Config{Color: hashColor})
	ground.putInto(r, wide.Box)
	// The same fog over a wider box: if the edge shows, what lies past it does too.
	narrow := gridAround(streaming.Vec3{}, 2)
	wide.Reach = narrow.Reach
	for i, pos := range []streaming.Vec3{{X: 0.1, Y: 9, Z: 0.1}, {X: 31.9, Y: 9, Z: 31.9}} {
		cam := camera.Camera{Pos: pos, Yaw: float64(i)*180 - 40, Pitch: -10, FOV: 90}
		if !bytes.Equal(picture(t, r, cam, narrow, small).Pix, picture(t, r, cam, wide, small).Pix) {
			t.Errorf("the edge of the view shows from %v", pos)
		}
	}
}

func TestWorldThatTheViewCoversWholeHasNoFog(t *testing.T) {
	useGL(t)
	all := clutter(rand.New(rand.NewPCG(5, 6)))
	cam := camera.Camera{Pos: streaming.Vec3{X: 3.3, Y: 20.1, Z: 130.7}}
	grid := gridAround(cam.Pos, 6) // reaches exactly to the far side
	bounds := gridAround(streaming.Vec3{}, 2).Box
	grid.Box = grid.Box.Intersect(bounds)
	foggy := newRenderer(t, Config{Color: hashColor, Bounds: &bounds})
	plain := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	all.putInto(foggy, bounds)
	all.putInto(plain, bounds)
	if !bytes.Equal(picture(t, foggy, cam, grid, small).Pix, picture(t, plain, cam, grid, small).Pix) {
		t.Error("a world that is wholly in view is fogged")
	}
	grid.Reach.Z--
	grid.Box.Min.Z++
	if agreement(picture(t, foggy, cam, grid, small), picture(t, plain, cam, grid, small)) > 0.9 {
		t.Error("a world that the view cuts off is not fogged")
	}
}

func TestFacesOfEachDirectionCanBeToldApartInShade(t *testing.T) {
	useGL(t)
	grid := gridAround(streaming.Vec3{}, 1)
	room := chunks{}.fill(cell{0, 0, 0}, cell{12, 12, 12}, 1).fill(cell{1, 1, 1}, cell{11, 11, 11}, 0)
	r := newRenderer(t, Config{Color: func(voxel.Voxel) color.RGBA { return color.RGBA{200, 200, 200, 255} }})
	room.putInto(r, grid.Box)
	brightness := func(yaw, pitch float64) int {
		cam := camera.Camera{Pos: streaming.Vec3{X: 6.4, Y: 6.3, Z: 6.6}, Yaw: yaw, Pitch: pitch}
		return int(picture(t, r, cam, grid, image.Pt(1, 1)).Pix[1])
	}
	// Faces that meet at an edge are of different axes.
	axes := [3][2]int{{brightness(90, 0), brightness(-90, 0)}, {brightness(0, 90), brightness(0, -90)}, {brightness(0, 0), brightness(180, 0)}}
	for a, faces := range axes {
		for _, one := range faces {
			for _, other := range axes[(a+1)%3] {
				if max(one-other, other-one) < 6 || one < 64 {
					t.Fatalf("faces are too alike or too dark; brightness by axis: %v", axes)
				}
			}
		}
	}
}

func TestNoCameraOnTheGridSeesADarkSpeck(t *testing.T) {
	slow(t)
	useGL(t)
	grid := gridAround(streaming.Vec3{}, 2)
	ground := chunks{}.fill(cell{-64, 0, -64}, cell{96, 3, 96}, 1)
	r := newRenderer(t, Config{Color: func(voxel.Voxel) color.RGBA { return color.RGBA{R: 200} }, Options: Options{NoFog: true}})
	ground.putInto(r, grid.Box)
	// look fails unless all of the ground has the one colour of sunlit level ground.
	look := func(cam camera.Camera, size image.Point) {
		t.Helper()
		img := picture(t, r, cam, grid, size)
		want := img.RGBAAt(size.X/2+1, size.Y-1)
		for p, dir := range raysOf(cam, size) {
			if got := img.RGBAAt(p.X, p.Y); got != want && (got.B == 0 || dir[1] < -0.3) {
				t.Fatalf("from %+v, pixel %v is %v among %v", cam, p, got, want)
			}
		}
	}
	// With and without a tower behind the camera, since rays begin at the top of what there is.
	for range 2 {
		look(camera.Camera{Pos: streaming.Vec3{X: 0.5, Y: 4.5, Z: 14}, FOV: 70}, image.Pt(480, 270))
		for i := range 48 {
			pos := streaming.Vec3{X: float64(i&1) / 2, Y: 4 + float64(i>>1&3)/2, Z: float64(i>>3&1) * 14.5}
			look(camera.Camera{Pos: pos, Yaw: 45 * float64(i/16-1), Pitch: -45 * float64(i%3), FOV: 90}, image.Pt(64+i&1, 64+i&1))
		}
		ground.fill(cell{-64, 3, 95}, cell{-63, 30, 96}, 1).putInto(r, grid.Box)
	}
}
