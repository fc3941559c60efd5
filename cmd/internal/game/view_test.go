package game

import (
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// object is a world that is all stone between two corners, which are below y = 0.
func object(lo, hi streaming.Vec3) *plain {
	var grid streaming.Grid
	return &plain{
		bounds: &streaming.Box{Min: grid.ChunkAt(lo), Max: grid.ChunkAt(hi.Sub(streaming.Vec3{X: 1, Y: 1, Z: 1}))},
		focus:  voxel.Focus{Min: lo, Max: hi, Target: lo.Add(hi).Scale(0.5), Object: true},
	}
}

// checkWhole fails unless the box is on screen, within the radius, and fills most of the picture one way.
func checkWhole(t *testing.T, c Config, lo, hi streaming.Vec3) {
	t.Helper()
	c.ChooseView()
	cam, halfHeight, widest := *c.Camera, math.Tan(math.Pi/6), 0.0
	for corner := range (streaming.Box{Max: streaming.Coord{X: 1, Y: 1, Z: 1}}).All() {
		size := hi.Sub(lo)
		d := lo.Add(streaming.Vec3{X: size.X * float64(corner.X), Y: size.Y * float64(corner.Y), Z: size.Z * float64(corner.Z)}).Sub(cam.Pos)
		depth := d.Dot(cam.Forward()) * halfHeight
		off := max(math.Abs(d.Dot(cam.Right()))/c.Aspect, math.Abs(d.Dot(cam.Up()))) / depth
		if widest = max(widest, off); depth <= 0 || off > 1 || d.Len() > float64(*c.Radius*voxel.ChunkSize) {
			t.Errorf("corner %v is at %.2f of the screen and %.0f voxels away, with radius %d", corner, off, d.Len(), *c.Radius)
		}
	}
	if widest < 0.8 {
		t.Errorf("the box reaches only %.2f of the screen", widest)
	}
}

func TestDefaultViewShowsAnObjectWhole(t *testing.T) {
	t.Parallel()
	for _, size := range []streaming.Vec3{{X: 1, Y: 1, Z: 1}, {X: 900, Y: 4, Z: 30}, {X: 8, Y: 700, Z: 8}, {X: 1024, Y: 1024, Z: 1024}} {
		for _, aspect := range []float64{16.0 / 9, 0.6} {
			lo := streaming.Vec3{X: -1e6, Y: -2048, Z: 77}
			checkWhole(t, Config{World: object(lo, lo.Add(size)), Aspect: aspect}, lo, lo.Add(size))
		}
	}
}

func TestDefaultViewSuitsEverySampleWorld(t *testing.T) {
	t.Parallel()
	for name, want := range samples.Expected(t) {
		if want.Error != "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w, err := world.Open(samples.Path(t, name))
			if err != nil {
				t.Fatal(err)
			}
			defer w.Close()
			c := Config{World: world.Describe(w), Aspect: 16.0 / 9}
			lo := streaming.Vec3{X: float64(want.Min[0]), Y: float64(want.Min[1]), Z: float64(want.Min[2])}
			hi := streaming.Vec3{X: float64(want.Max[0] + 1), Y: float64(want.Max[1] + 1), Z: float64(want.Max[2] + 1)}
			if want.Columns == 0 {
				checkWhole(t, c, lo, hi)
			} else {
				checkGroundInSight(t, c)
			}
		})
	}
}

// checkGroundInSight fails unless the camera is in the open and has the world below the middle of its picture.
func checkGroundInSight(t *testing.T, c Config) {
	t.Helper()
	c.ChooseView()
	cam := *c.Camera
	look := func(dir streaming.Vec3) voxel.Hit {
		return voxel.Raycast(func(at streaming.Coord) (*voxel.Chunk, bool) {
			chunk, err := c.World.Load(t.Context(), at)
			if err != nil {
				t.Fatal(err)
			}
			return chunk, true
		}, cam.Pos, dir, float64(*c.Radius*voxel.ChunkSize<<(c.Levels-1))*clearShare, nil)
	}
	if above := look(streaming.Vec3{Y: 1}); above.Kind != voxel.Clear {
		t.Errorf("the camera at %v is under %+v", cam.Pos, above)
	}
	if look(cam.Ray(0, -0.2, 1)).Kind != voxel.Blocked {
		t.Errorf("the camera %+v faces nothing", cam)
	}
}

func TestTerrainStartsInTheOpen(t *testing.T) {
	t.Parallel()
	for seed := range int64(3) {
		checkGroundInSight(t, Config{World: terrain.New(seed), Levels: 1})
		checkGroundInSight(t, Config{World: terrain.NewHighlands(seed)})
	}
}

func TestShortRadiusBringsTheCameraNearEnoughToSeeTheObject(t *testing.T) {
	t.Parallel()
	g := settle(t, start(t, Config{World: object(streaming.Vec3{Y: -64}, streaming.Vec3{X: 640, Z: 640}), Levels: 1, Radius: new(3)}))
	if g.aim().Voxel != stone {
		t.Errorf("nothing is in sight from %+v", g.Camera)
	}
}

func TestDefaultRadiusStaysAffordableInAHugeScene(t *testing.T) {
	t.Parallel()
	w := object(streaming.Vec3{Y: -1024}, streaming.Vec3{X: 1024, Z: 1024})
	w.bounds = &streaming.Box{Min: streaming.Coord{X: -1e6, Y: -1e6, Z: -1e6}, Max: streaming.Coord{X: 1e6, Y: 1e6, Z: 1e6}}
	c := Config{World: w, Levels: 1}
	c.ChooseView()
	if side := 2**c.Radius + 1; side*side*side > maxDefaultChunks || c.Camera.Pos.Sub(w.focus.Target).Len() > float64(*c.Radius*voxel.ChunkSize) {
		t.Errorf("radius %d, from %v", *c.Radius, c.Camera.Pos)
	}
}

func TestRoomIsShownFromItsOpenSide(t *testing.T) {
	t.Parallel()
	w, err := world.Open(samples.Path(t, "vox/study.vox"))
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	c := Config{World: world.Describe(w)}
	if c.ChooseView(); math.Abs(c.Camera.Yaw) < 90 {
		t.Errorf("yaw %v faces the back of its walls", c.Camera.Yaw)
	}
}

func TestNetherOpensInOpenSpaceUnderItsRoof(t *testing.T) {
	t.Parallel()
	floor := streaming.Vec3{X: 0.5, Z: 0.5}
	g := settle(t, start(t, Config{Radius: new(2), Levels: 1, World: &plain{
		solid: func(c streaming.Coord) bool { return c.Y == 1 },
		focus: voxel.Focus{Max: streaming.Vec3{Y: 64}, Target: floor, Facing: streaming.Vec3{X: 1}, Inside: true},
	}}))
	if c := g.Camera; c.Pos != floor.Add(streaming.Vec3{Y: eyeHeight}) || c.Yaw != 90 || c.Pitch != 0 {
		t.Errorf("the camera is %+v", c)
	}
}

func TestDefaultLevelsSuitTheWorldAndTheOtherFlags(t *testing.T) {
	t.Parallel()
	hills, small := terrain.New(1), object(streaming.Vec3{Y: -64}, streaming.Vec3{X: 64, Z: 64})
	huge := object(streaming.Vec3{Y: -4096}, streaming.Vec3{X: 4096, Z: 4096})
	for name, c := range map[string]struct {
		Config
		levels, radius int
	}{
		"terrain":                 {Config{World: hills}, 7, 8},
		"terrain, one level":      {Config{World: hills, Levels: 1}, 1, 10},
		"terrain, modular":        {Config{World: hills, Modular: true}, 1, 10},
		"terrain, a radius":       {Config{World: hills, Radius: new(3)}, 7, 3},
		"terrain, a long radius":  {Config{World: hills, Radius: new(16)}, 3, 16},
		"terrain, a longer one":   {Config{World: hills, Radius: new(40)}, 1, 40},
		"a small scene, a radius": {Config{World: small, Radius: new(2)}, 1, 2},
		"a small scene":           {Config{World: small}, 1, 10},
		"a small scene, 3 levels": {Config{World: small, Levels: 3}, 3, 8},
		"a huge scene":            {Config{World: huge}, 8, 8},
	} {
		if c.ChooseView(); c.Levels != c.levels || *c.Radius != c.radius {
			t.Errorf("%s: %d levels of radius %d, want %d of %d", name, c.Levels, *c.Radius, c.levels, c.radius)
		}
	}
}
