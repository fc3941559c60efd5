package render

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func grey(voxel.Voxel) color.RGBA { return color.RGBA{R: 128, G: 128, B: 128} }

func TestMovedSunAgreesWithTheOracle(t *testing.T) {
	useGL(t)
	all, grid := hill(), gridAround(streaming.Vec3{}, 2)
	r := newRenderer(t, Config{Color: hashColor})
	all.putInto(r, grid.Box)
	for _, sun := range []streaming.Vec3{{Y: 1}, {X: -1e300, Y: 1e299}, {X: 0.3, Y: 0.2, Z: -1}, {X: 1, Y: -0.2, Z: 0.4}, {Z: 1}} {
		light := Daylight(17)
		light.Sun = sun
		must(t, r.SetLight(light))
		matchOracle(t, r, all, camera.Camera{Pos: streaming.Vec3{X: 2.3, Y: 11.4, Z: 26.1}, Pitch: -12}, grid, medium)
	}
}

func TestBadLightIsRefusedAndTheOldOneKept(t *testing.T) {
	useGL(t)
	r := newRenderer(t, Config{Color: hashColor})
	must(t, r.SetLight(Daylight(3)))
	night := r.Light()
	for want, spoil := range map[string]func(*Light){
		"not zero":      func(l *Light) { l.Sun = streaming.Vec3{} },
		"finite":        func(l *Light) { *l = Daylight(math.NaN()) },
		"SkyLight":      func(l *Light) { l.SkyLight[1] = -1 },
		"Disc":          func(l *Light) { l.Disc[2] = float32(math.NaN()) },
		"visibility -5": func(l *Light) { l.Visibility = -5 },
	} {
		light := DefaultLight()
		spoil(&light)
		if err := r.SetLight(light); !errors.Is(err, streaming.ErrInvalid) || !strings.Contains(err.Error(), want) || r.Light() != night {
			t.Errorf("got %v; want an error with %q and no change", err, want)
		}
	}
}

func TestDaylightChangesSmoothlyAndIsBrightestAtNoon(t *testing.T) {
	t.Parallel()
	// What a player sees of the sun is its direction times its light, so the moon may take over in the dark.
	seen := func(hour float64) (values []float64) {
		l := Daylight(hour)
		if _, err := l.settled(); err != nil {
			t.Fatalf("at %v: %v", hour, err)
		}
		for _, c := range l.colors() {
			values = append(values, float64(c[0]), float64(c[1]), float64(c[2]))
		}
		sun := l.Sun.Scale(float64(l.SunLight[2] + l.Glow[0] + l.Disc[0]))
		return append(values, sun.X, sun.Y, sun.Z)
	}
	for minute := -60.0; minute < 25*60; minute++ {
		next := seen((minute + 1) / 60)
		for i, v := range seen(minute / 60) {
			if math.Abs(next[i]-v) > 0.05 {
				t.Fatalf("value %d jumps from %v to %v at %v o'clock", i, v, next[i], minute/60)
			}
		}
	}
	morning, noon, night := Daylight(7), Daylight(12), Daylight(24)
	if morning.Sun.X < 0.9 || noon.Sun.Y < 0.8 || night.Sun.Y < 0.8 || noon.Zenith != DefaultLight().Zenith || night.SkyLight[1] > noon.SkyLight[1]/10 {
		t.Errorf("morning is %+v, noon %+v and midnight %+v", morning, noon, night)
	}
}

func TestUndergroundDoesNotGlowSkyBlue(t *testing.T) {
	slow(t)
	useGL(t)
	// Rock below y = 0, and in it a tunnel that runs on past the fog and into a chunk that is missing.
	all := chunks{}
	for c := range gridAround(streaming.Vec3{}, 5).Box.All() {
		if c.Y < 0 && c.Z > -3 {
			all[c] = voxel.Uniform(rock)
		} else if c.Y == -1 {
			all[c] = voxel.Uniform(sand)
		}
	}
	all.fill(cell{-8, -60, -64}, cell{8, -50, 20}, 0)
	cam := camera.Camera{Pos: streaming.Vec3{X: 1.3, Y: -55.4, Z: 10.7}}
	bluest := func(img *image.RGBA) (most int) {
		for i := 0; i < len(img.Pix); i += 4 {
			most = max(most, int(img.Pix[i+2])-int(img.Pix[i]))
		}
		return most
	}
	r := newRenderer(t, Config{Color: grey})
	all.asCut().showIn(r)
	for _, tick := range []lod.Result{tickAround(cam.Pos, 3, 1), tickAround(cam.Pos, 1, 2)} {
		must(t, r.SetOptions(Options{}))
		glowing := bluest(levelsPicture(t, r, cam, tick, small))
		must(t, r.SetOptions(Options{DarkCaves: true}))
		img := levelsPicture(t, r, cam, tick, small)
		floor := img.RGBAAt(small.X/2, small.Y-1)
		if dark := bluest(img); glowing < 20 || dark > 0 || floor.R < 40 || r.Atmosphere().Cover != 1 {
			t.Errorf("with %d levels, blue passes red by %d, and by %d in dark caves, where the floor is %v and the eye's cover %v",
				len(tick.Grids), glowing, dark, floor, r.Atmosphere().Cover)
		}
	}
}

func TestDarkCavesChangeNothingUnderTheOpenSky(t *testing.T) {
	slow(t)
	useGL(t)
	world := terrain.New(1)
	cam := benchCameras(t, world)[0]
	grid := gridAround(cam.Pos, 2)
	x, y, z := int64(cam.Pos.X), int64(cam.Pos.Y), int64(cam.Pos.Z)
	all := load(t, world, grid.Box).fill(cell{x - 30, y - 40, z - 45}, cell{x + 3, y + 30, z - 21}, 1) // a cliff
	r := newRenderer(t, Config{Color: world.Color})
	all.putInto(r, grid.Box)
	before := picture(t, r, cam, grid, medium)
	must(t, r.SetOptions(Options{DarkCaves: true}))
	if share := agreement(before, picture(t, r, cam, grid, medium)); share < 0.999 || r.Atmosphere().Cover != 0 {
		t.Errorf("%.2f%% of pixels stay the same, and the eye's cover is %v", 100*share, r.Atmosphere().Cover)
	}
	// From under a wide roof, the sky outside is still the sky.
	clear(all)
	all.fill(cell{x - 20, y + 20, z - 20}, cell{x + 20, y + 21, z + 20}, 1).putInto(r, grid.Box)
	sheltered := picture(t, r, cam, grid, small)
	cover := r.Atmosphere().Cover
	if must(t, r.SetOptions(Options{})); cover != 1 || !bytes.Equal(sheltered.Pix, picture(t, r, cam, grid, small).Pix) {
		t.Errorf("under a roof with a cover of %v, the open sky changes", cover)
	}
}
