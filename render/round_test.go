package render

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// The world is a liquid so clear that a ray goes on until the fog stops it. A ray that left the loaded chunks would
// meet its surface from below, so any edge makes the picture differ from that of a far wider view in the same fog.
func TestEdgeOfARoundViewNeverShowsWhileFlying(t *testing.T) {
	ocean := voxel.Uniform(1)
	source := lod.SourceFunc[*voxel.Chunk](func(context.Context, lod.Key) (*voxel.Chunk, error) { return ocean, nil })
	cfg := Config{Material: func(voxel.Voxel) voxel.Material {
		return voxel.Material{Color: color.RGBA{R: 200}, Transparency: 0.9999, Liquid: true}
	}}
	for _, c := range []struct{ levels, radius int }{{1, 2}, {1, 5}, {7, 3}} {
		t.Run(fmt.Sprintf("levels=%d/radius=%d", c.levels, c.radius), func(t *testing.T) {
			useGL(t)
			r, wide := newRenderer(t, cfg), newRenderer(t, cfg)
			pyramid, err := lod.New(lod.Config[*voxel.Chunk]{Levels: c.levels, Source: source, Sink: r.Levels(), Budget: 1 << 16})
			must(t, err)
			defer func() { must(t, pyramid.Close()) }()
			id, err := pyramid.Add(streaming.Loader{Radius: c.radius, Round: true})
			must(t, err)
			v, top := &farViewer{pyramid, t, id}, c.levels-1
			// The flight goes diagonally through the corners of the coarsest chunks, where the edge is nearest.
			for i, along := range []float64{0.001, 0.5, 0.999, 1.001, 1.999} {
				cam := camera.Camera{Pos: streaming.Vec3{X: 1, Y: 1, Z: 1}.Scale(along * float64(int(voxel.ChunkSize)<<top)), FOV: 110}
				cam.LookAt(cam.Pos.Add(streaming.Vec3{X: 1, Y: 1, Z: 1}.Scale([]float64{-1, 1, 1, -1, 1}[i])))
				got := levelsPicture(t, r, cam, v.settle(cam.Pos), small)

				light, tick, all := DefaultLight(), tickAround(cam.Pos, int32(c.radius)+1, c.levels), cut{}
				light.Visibility = float64(1 / r.Atmosphere().FogAhead[0])
				if want := float64((32*c.radius - 40) << top); light.Visibility < 0.999*want {
					t.Fatalf("the fog is complete at %v; want %v", light.Visibility, want)
				}
				must(t, wide.SetLight(light))
				for pos := range tick.Grids[top].Box.All() {
					all[lod.Key{Level: uint8(top), Pos: pos}] = ocean
				}
				all.showIn(wide)
				if agreement(got, levelsPicture(t, wide, cam, tick, small)) < 1 {
					t.Fatalf("the edge shows from %v", cam.Pos)
				}
			}
		})
	}
}

func TestRoundViewDrawsNoCornerAndHasNoFogOnceItCoversTheWorld(t *testing.T) {
	useGL(t)
	all, bounds := clutter(rand.New(rand.NewPCG(5, 6))), gridAround(streaming.Vec3{}, 2).Box
	cam := camera.Camera{Pos: streaming.Vec3{X: 3.3, Y: 20.1, Z: 30.7}, Yaw: -40, Pitch: -30, FOV: 100}
	r := newRenderer(t, Config{Color: hashColor, Bounds: &bounds})
	all.putInto(r, bounds)
	look := func(radius int32, round bool, o Options) (streaming.GridInfo, *image.RGBA) {
		grid := gridAround(cam.Pos, radius)
		grid.Box, grid.Round = grid.Box.Intersect(bounds), round
		must(t, r.SetOptions(o))
		return grid, picture(t, r, cam, grid, small)
	}
	_, whole := look(2, false, Options{NoFog: true})
	// At radius 2 the box covers the world, and the ball does not.
	for _, o := range []Options{{}, {NoFog: true}} {
		grid, got := look(2, true, o)
		newOracle(r, all.asCut(), grid).match(t, got, cam)
		if bytes.Equal(got.Pix, whole.Pix) {
			t.Errorf("with %+v, the corners are drawn", o)
		}
	}
	if _, got := look(3, true, Options{}); !bytes.Equal(got.Pix, whole.Pix) {
		t.Error("a world that is wholly in a round view is fogged")
	}
}
