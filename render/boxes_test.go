package render

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestBoxesLookLikeTheSameVoxelsAndHideAndAreHiddenByOthers(t *testing.T) {
	useGL(t)
	paint := func(v voxel.Voxel) color.RGBA { return hashColor(v + 5) }
	// Far from the origin, where float32 could not place them. None touches another, so no crease darkens.
	const far = 1 << 30
	parts := [][2]cell{{{-9, 0, -9}, {-3, 12, -2}}, {{-6, 4, 2}, {5, 6, 4}}, {{1, -3, -20}, {9, 9, -12}}, {{-1, 2, 7}, {1, 8, 8}}}
	all, some, boxes := chunks{}, chunks{}, []Box{}
	for i, part := range parts {
		lo, hi, v := part[0], part[1], voxel.Voxel(i+1)
		lo[0], hi[0] = lo[0]+far, hi[0]+far
		all.fill(lo, hi, v)
		if i < 2 {
			some.fill(lo, hi, v)
			continue
		}
		corner := func(p cell) streaming.Vec3 {
			return streaming.Vec3{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])}
		}
		boxes = append(boxes, Box{Min: corner(lo), Max: corner(hi), Color: paint(v)})
	}
	middle := streaming.Vec3{X: far, Y: 4}
	grid := gridAround(middle, 2)
	voxels, mixed := newRenderer(t, Config{Color: paint}), newRenderer(t, Config{Color: paint})
	all.putInto(voxels, grid.Box)
	some.putInto(mixed, grid.Box)
	must(t, mixed.SetBoxes(boxes))
	clear(boxes)
	for i, o := range []Options{{}, {Scale: 0.5}, {Depth: DepthRange{Near: 1, Far: 100}}} {
		o.NoShadows = true
		must(t, errors.Join(voxels.SetOptions(o), mixed.SetOptions(o)))
		cam := camera.Camera{Pos: middle.Add([]streaming.Vec3{{X: 6.3, Y: 9.1, Z: 21.7}, {X: -14.2, Y: -9.3, Z: -31.1}, {X: 27.3, Y: 0.7, Z: 3.1}}[i])}
		cam.LookAt(middle)
		if share := agreement(picture(t, mixed, cam, grid, medium), picture(t, voxels, cam, grid, medium)); share < 0.998 {
			t.Errorf("with %+v, %.2f%% of pixels agree", o, 100*share)
		}
	}
}

func TestBadBoxesAreRefusedAndOneAroundTheEyeDoesNotShow(t *testing.T) {
	useGL(t)
	r, grid, one := newRenderer(t, Config{Color: hashColor}), gridAround(streaming.Vec3{}, 1), streaming.Vec3{X: 1, Y: 1, Z: 1}
	look := func(z float64) []byte {
		return picture(t, r, camera.Camera{Pos: streaming.Vec3{Z: z}}, grid, image.Pt(8, 8)).Pix
	}
	sky := look(0)
	must(t, r.SetBoxes([]Box{{Min: one.Scale(-1), Max: one}}))
	for _, bad := range []Box{{Min: one}, {Max: one.Scale(math.Inf(1))}, {Min: streaming.Vec3{Y: math.NaN()}}} {
		if err := r.SetBoxes([]Box{{}, bad}); !errors.Is(err, streaming.ErrInvalid) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
	if err := r.SetBoxes(make([]Box, maxBoxes+1)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("too many boxes: got %v", err)
	}
	if !bytes.Equal(look(0), sky) || bytes.Equal(look(3), sky) {
		t.Error("the box shows from inside, or not from outside")
	}
	must(t, r.SetBoxes(nil))
	if !bytes.Equal(look(3), sky) {
		t.Error("a box that was taken away still shows")
	}
}
