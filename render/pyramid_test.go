package render

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// farViewer is one loader and its pyramid.
type farViewer struct {
	*lod.Pyramid[*voxel.Chunk]
	t  testing.TB
	id streaming.LoaderID
}

func newFarViewer(t testing.TB, pos streaming.Vec3, radius int, cfg lod.Config[*voxel.Chunk]) *farViewer {
	t.Helper()
	p, err := lod.New(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	id, err := p.Add(streaming.Loader{Pos: pos, Radius: radius, UnloadRadius: radius + 1})
	must(t, err)
	return &farViewer{p, t, id}
}

func (v *farViewer) tick(pos streaming.Vec3) lod.Result {
	v.t.Helper()
	must(v.t, v.Move(v.id, pos))
	return v.Tick()
}

func (v *farViewer) settle(pos streaming.Vec3) lod.Result {
	v.t.Helper()
	tickUntilIdle(v.t, func() streaming.TickStats { return v.tick(pos).Stats })
	return v.LastTick()
}

// rememberedLevels generates each chunk once. Nothing may edit them.
func rememberedLevels(source lod.Source[*voxel.Chunk]) lod.SourceFunc[*voxel.Chunk] {
	var seen sync.Map
	return func(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
		if chunk, ok := seen.Load(k); ok {
			return chunk.(*voxel.Chunk), nil
		}
		chunk, err := source.LoadLevel(ctx, k)
		if err == nil {
			seen.Store(k, chunk)
		}
		return chunk, err
	}
}

func TestEveryFrameOfAFlightIsTheOraclesPictureOfThatCut(t *testing.T) {
	slow(t)
	useGL(t)
	world := terrain.New(1)
	// With no blue in any material, and no water to mirror the sky, a blue pixel is the sky.
	r := newRenderer(t, Config{Options: Options{NoFog: true}, Color: func(v voxel.Voxel) color.RGBA {
		c := world.Color(v)
		return color.RGBA{R: c.R, G: c.G}
	}})
	from := camera.Camera{Pos: aboveGround(t, world, 40.3, 70.7, 14.4), Yaw: 11, Pitch: -20}
	to := camera.Camera{Pos: streaming.Vec3{X: 690.6, Y: 230.3, Z: -350.2}, Yaw: 150, Pitch: -35}
	v := newFarViewer(t, from.Pos, 2, lod.Config[*voxel.Chunk]{Levels: 5, Source: world, Sink: r.Levels(), Budget: 24, Cost: voxel.Cost})
	v.settle(from.Pos)
	var behind, hidden int
	size := image.Pt(112, 63)
	for flight := camera.NewFlight(from, to, 24*time.Second); flight.IsAnimating(); {
		cam := flight.Advance(time.Second)
		tick := v.tick(cam.Pos)
		behind += min(tick.Stats.PendingCount, 1)
		hidden += len(tick.Hidden)
		img := levelsPicture(t, r, cam, tick, size)
		newOracle(r, maps.Collect(v.Shown()), tick.Grids...).match(t, img, cam)
		for p, dir := range raysOf(cam, size) {
			// Such a ray is below the bottom of the sea before it has gone as far as a chunk short of the horizon.
			if dir[1] < -(cam.Pos.Y+40)/512 && img.RGBAAt(p.X, p.Y).B != 0 {
				t.Fatalf("from %+v, the sky shows through the ground at %v", cam, p)
			}
		}
	}
	if behind == 0 || hidden == 0 {
		t.Errorf("the flight was too easy: %d frames with chunks pending, %d chunks hidden", behind, hidden)
	}
}

func TestIdlePictureOfLevelsDoesNotDependOnBudgetOrWorkers(t *testing.T) {
	slow(t)
	world := terrain.New(1)
	source, cam := rememberedLevels(world), benchCameras(t, world)[0]
	cam.Pos.Y += 60
	var want []byte
	for _, budget := range []int{1, 1000} {
		for _, workers := range []int{0, 4} {
			t.Run(fmt.Sprintf("budget=%d/workers=%d", budget, workers), func(t *testing.T) {
				useGL(t)
				r := newRenderer(t, Config{Material: world.Material})
				v := newFarViewer(t, cam.Pos, 2, lod.Config[*voxel.Chunk]{Levels: 4, Source: source, Sink: r.Levels(), Budget: budget, Workers: workers, Cost: voxel.Cost})
				// Come from elsewhere, so that slots and cells have held other chunks.
				levelsPicture(t, r, cam, v.settle(cam.Pos.Add(streaming.Vec3{X: 200})), small)
				tick := v.settle(cam.Pos)
				if got := levelsPicture(t, r, cam, tick, medium).Pix; want == nil {
					want = got
					matchCut(t, r, restingCut(t, source, tickAround(cam.Pos, 2, 4)), cam, tick, medium)
				} else if !bytes.Equal(got, want) {
					t.Error("the picture differs from the first")
				}
			})
		}
	}
}

func TestOneLevelGivesTheFirstReleasesPicture(t *testing.T) {
	useGL(t)
	for _, s := range keptScenes(t)[:2] {
		s.match(t, func(r *Renderer, size image.Point) *image.RGBA {
			v := newFarViewer(t, s.cam.Pos, int(s.grid.Reach.X), lod.Config[*voxel.Chunk]{Levels: 1, Source: terrain.New(1), Sink: r.Levels(), Budget: 1000})
			v.settle(s.cam.Pos.Add(streaming.Vec3{X: 32})) // leaves chunks outside the radius
			return levelsPicture(t, r, s.cam, v.settle(s.cam.Pos), size)
		})
	}
}
