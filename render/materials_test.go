package render

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	rock voxel.Voxel = iota + 1
	sand
	water
	deepWater
	glass
	redGlass
	lamp
	barrier
	grass
	torch
)

func sampleMaterial(v voxel.Voxel) voxel.Material {
	return [...]voxel.Material{
		rock:      {Color: color.RGBA{R: 128, G: 128, B: 128}},
		sand:      {Color: color.RGBA{R: 230, G: 200, B: 130}},
		water:     {Color: color.RGBA{R: 50, G: 120, B: 190}, Transparency: 0.875, Liquid: true},
		deepWater: {Color: color.RGBA{R: 30, G: 80, B: 160}, Transparency: 0.75, Liquid: true},
		glass:     {Color: color.RGBA{R: 220, G: 235, B: 240}, Transparency: 0.875},
		redGlass:  {Color: color.RGBA{R: 220, G: 30, B: 30}, Transparency: 0.5, Emission: 0.2},
		lamp:      {Color: color.RGBA{R: 255, G: 220, B: 140}, Emission: 1},
		barrier:   {Color: color.RGBA{R: 255}, Invisible: true},
		grass:     {Color: color.RGBA{R: 70, G: 160, B: 50}, Shape: voxel.Shape{Width: 0.5, Height: 0.375}},
		torch:     {Color: color.RGBA{R: 255, G: 180, B: 60}, Emission: 0.8, Shape: voxel.Shape{Width: 0.125, Height: 0.625}},
	}[v]
}

// pond is a shelving lake across chunk borders, with one of each material around it.
func pond() chunks {
	all := chunks{}.fill(cell{-40, -14, -40}, cell{40, 0, 40}, sand)
	for depth := range int64(12) {
		half := 26 - 2*depth
		all.fill(cell{-half, -depth - 1, -half}, cell{half, -depth, half}, water)
	}
	all.fill(cell{-6, -1, -6}, cell{6, 0, 6}, deepWater).fill(cell{-12, -9, 3}, cell{-9, 4, 6}, rock)
	all.fill(cell{5, -3, 12}, cell{11, 5, 13}, glass).fill(cell{7, 1, 10}, cell{13, 4, 12}, redGlass)
	all.fill(cell{-5, 0, 14}, cell{1, 6, 15}, barrier).fill(cell{2, -7, 4}, cell{4, -5, 6}, lamp)
	all.fill(cell{-8, 0, 26}, cell{3, 1, 29}, grass).fill(cell{4, 0, 27}, cell{6, 1, 28}, torch)
	return all.fill(cell{-3, -4, 16}, cell{0, -1, 18}, grass)
}

func TestPondAgreesWithTheOracleFromAboveAndBelowUnderAnySun(t *testing.T) {
	useGL(t)
	all, grid := pond(), gridAround(streaming.Vec3{}, 2)
	r := newRenderer(t, Config{Material: sampleMaterial})
	all.putInto(r, grid.Box)
	misty := Daylight(9)
	misty.Visibility = 30
	for _, c := range []struct {
		cam   camera.Camera
		light Light
	}{
		{camera.Camera{Pos: streaming.Vec3{X: 1.3, Y: 4.1, Z: 33.7}, Pitch: -18}, Light{}},
		{camera.Camera{Pos: streaming.Vec3{X: 22.3, Y: 6.1, Z: 9.7}, Yaw: -85, Pitch: -12}, Daylight(17.2)},
		{camera.Camera{Pos: streaming.Vec3{X: 1.3, Y: -5.4, Z: -3.7}, Yaw: 170, Pitch: 20, FOV: 90}, Daylight(12)},
		{camera.Camera{Pos: streaming.Vec3{X: 7.4, Y: 2.3, Z: 12.6}, Yaw: -60, Pitch: -20}, Daylight(1)}, // in the glass
		{camera.Camera{Pos: streaming.Vec3{X: 0.55, Y: 0.2, Z: 28.45}, Yaw: 20, Pitch: -5}, misty},       // in the grass
	} {
		must(t, r.SetLight(c.light))
		matchOracle(t, r, all, c.cam, grid, medium)
	}
}

func TestAnyCutOfAnyMaterialsAgreesWithTheOracle(t *testing.T) {
	slow(t)
	useGL(t)
	random := rand.New(rand.NewPCG(13, 14))
	tick := tickAround(streaming.Vec3{}, 1, 3)
	shown := randomCut(random, tick, rock, sand, water, water, deepWater, glass, redGlass, lamp, barrier)
	r := newRenderer(t, Config{Material: sampleMaterial})
	shown.showIn(r)
	for i := range 6 {
		must(t, r.SetOptions(Options{NoFog: i%2 == 1}))
		must(t, r.SetLight(Daylight(7+2*float64(i))))
		matchCut(t, r, shown, randomCamera(random, streaming.Vec3{X: 9.3}, 150+100*float64(i)), tick, medium.Mul(3).Div(4))
	}
}

func TestWaterShowsTheGroundByDepth(t *testing.T) {
	useGL(t)
	grid := gridAround(streaming.Vec3{}, 3)
	r := newRenderer(t, Config{Material: sampleMaterial, Options: Options{NoFog: true}})
	// contrast is how much a change of the ground changes the pixel over it.
	contrast := func(depth int64) int {
		var red [2]int
		for i, ground := range []voxel.Voxel{rock, sand} {
			chunks{}.fill(cell{0, -depth - 1, 0}, cell{9, -depth, 9}, ground).fill(cell{0, -depth, 0}, cell{9, 0, 9}, water).putInto(r, grid.Box)
			red[i] = int(picture(t, r, camera.Camera{Pos: streaming.Vec3{X: 4.5, Y: 3, Z: 4.5}, Pitch: -90}, grid, image.Pt(1, 1)).Pix[0])
		}
		return red[1] - red[0]
	}
	if dry, shallow, deep, abyss := contrast(0), contrast(1), contrast(8), contrast(70); dry <= shallow || shallow <= deep || deep < 5 || abyss != 0 {
		t.Errorf("the ground's contrast is %d dry, and %d, %d and %d under 1, 8 and 70 voxels of water", dry, shallow, deep, abyss)
	}
}

func TestRefreshedMaterialsChangeTheNextFrame(t *testing.T) {
	useGL(t)
	all, grid := pond(), gridAround(streaming.Vec3{}, 2)
	all[streaming.Coord{X: 1, Z: -2}] = voxel.Uniform(barrier)
	cam := camera.Camera{Pos: streaming.Vec3{X: 1.3, Y: 9.1, Z: 33.7}, Pitch: -18}
	// Water freezes, rock turns to glass, and the barriers show.
	changes, changed := map[voxel.Voxel]voxel.Voxel{water: rock, rock: redGlass, barrier: sand}, false
	r := newRenderer(t, Config{Options: Options{NoFog: true}, Material: func(v voxel.Voxel) voxel.Material {
		if to, ok := changes[v]; ok && changed {
			v = to
		}
		return sampleMaterial(v)
	}})
	all.putInto(r, grid.Box)
	before := picture(t, r, cam, grid, medium)
	if changed = true; !bytes.Equal(picture(t, r, cam, grid, medium).Pix, before.Pix) {
		t.Error("materials changed without a refresh")
	}
	r.RefreshMaterials()
	matchOracle(t, r, all, cam, grid, medium)
	changed = false
	if r.RefreshMaterials(); !bytes.Equal(picture(t, r, cam, grid, medium).Pix, before.Pix) {
		t.Error("the first materials do not give the first picture again")
	}
}

func TestMaterialsOutOfRangeCountAsTheNearestInRange(t *testing.T) {
	nan := float32(math.NaN())
	for given, want := range map[*voxel.Material]voxel.Material{
		{Transparency: nan, Emission: nan}:              {},
		{Transparency: -1, Emission: 7}:                 {Emission: 1},
		{Transparency: 5}:                               {Transparency: 0.9999},
		{Shape: voxel.Shape{Width: 3, Height: 2}}:       {},
		{Shape: voxel.Shape{Width: -1, Height: 0.5}}:    {Invisible: true},
		{Shape: voxel.Shape{Width: 0.5, Height: nan}}:   {Invisible: true},
		{Shape: voxel.Shape{Width: 0.5, Height: 1e+30}}: {Shape: voxel.Shape{Width: 0.5, Height: 1}},
	} {
		gotKind, got := describe(*given)
		if kind, look := describe(want); got != look || gotKind != kind {
			t.Errorf("%+v is not drawn as %+v", *given, want)
		}
	}
}
