package render

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// remembered generates each chunk once, for tests that stream the same ground many times.
func remembered(source streaming.Source[*voxel.Chunk]) streaming.Source[*voxel.Chunk] {
	var seen sync.Map
	return streaming.SourceFunc[*voxel.Chunk](func(ctx context.Context, c streaming.Coord) (*voxel.Chunk, error) {
		if chunk, ok := seen.Load(c); ok {
			return chunk.(*voxel.Chunk).Clone(), nil
		}
		chunk, err := source.Load(ctx, c)
		if err == nil {
			seen.Store(c, chunk.Clone())
		}
		return chunk, err
	})
}

func TestIdlePictureDoesNotDependOnBudgetWorkersOrSlots(t *testing.T) {
	slow(t)
	world := terrain.New(1)
	source, cam := remembered(world), benchCameras(t, world)[1]
	var want []byte
	for name, slots := range map[string]streaming.Slots{"modular": streaming.Modular(8, 8, 8), "lru": streaming.LRU(400)} {
		for _, budget := range []int{1, 4, 1000} {
			for _, workers := range []int{0, 4} {
				t.Run(fmt.Sprintf("%s/budget=%d/workers=%d", name, budget, workers), func(t *testing.T) {
					useGL(t)
					r := newRenderer(t, Config{Color: world.Color})
					v := newViewer(t, cam.Pos, 3, streaming.Config[*voxel.Chunk]{Source: source, Sink: r, Budget: budget, Workers: workers, Slots: slots})
					// Come from elsewhere, so that slots and cells have held other chunks.
					picture(t, r, cam, v.settle(cam.Pos.Add(streaming.Vec3{X: 128})), small)
					grid := v.settle(cam.Pos)
					got := picture(t, r, cam, grid, medium).Pix
					if want == nil {
						want = got
						matchOracle(t, r, load(t, source, grid.Box), cam, grid, medium)
					} else if !bytes.Equal(got, want) {
						t.Error("the picture differs from the first")
					}
				})
			}
		}
	}
}

func TestEveryFrameOfAFlightShowsTheChunksThenResident(t *testing.T) {
	slow(t)
	world := terrain.New(1)
	source := remembered(world)
	from := camera.Camera{Pos: aboveGround(t, world, 40.3, 70.7, 14.4), Yaw: 11, Pitch: -35}
	to := camera.Camera{Pos: aboveGround(t, world, 290.6, 150.2, 14.7), Yaw: 150, Pitch: -25}
	for name, slots := range map[string]streaming.Slots{"modular": streaming.Modular(5, 5, 5), "lru": streaming.LRU(180)} {
		t.Run(name, func(t *testing.T) {
			useGL(t)
			r := newRenderer(t, Config{Color: world.Color})
			v := newViewer(t, from.Pos, 2, streaming.Config[*voxel.Chunk]{Source: source, Sink: r, Budget: 10, Slots: slots})
			flight := camera.NewFlight(from, to, 30*time.Second)
			_, err := v.Predict(flight)
			must(t, err)
			var withHoles, evicted int
			for flight.IsAnimating() {
				cam := flight.Advance(time.Second)
				tick := v.tick(cam.Pos)
				withHoles += min(tick.Stats.PendingCount, 1)
				evicted += tick.Stats.UnloadedThisTick
				matchOracle(t, r, v.resident(tick.Grid.Box), cam, tick.Grid, medium.Mul(2).Div(3))
			}
			if withHoles == 0 || evicted == 0 {
				t.Errorf("the flight was too easy: %d frames with holes, %d evictions", withHoles, evicted)
			}
		})
	}
}

func TestEditShowsOnTheNextFrame(t *testing.T) {
	useGL(t)
	// Solid chunks below y = 0 and empty ones above, so edits must make both kinds mixed.
	flat := streaming.SourceFunc[*voxel.Chunk](func(_ context.Context, c streaming.Coord) (*voxel.Chunk, error) {
		if c.Y < 0 {
			return voxel.Uniform(1), nil
		}
		return new(voxel.Chunk), nil
	})
	cam := camera.Camera{Pos: streaming.Vec3{X: 2.3, Y: 9.6, Z: 11.4}, Yaw: -12, Pitch: -40}
	r := newRenderer(t, Config{Color: hashColor})
	v := newViewer(t, cam.Pos, 2, streaming.Config[*voxel.Chunk]{Source: flat, Sink: r, Budget: 200, Codec: voxel.Codec{}})
	before := picture(t, r, cam, v.settle(cam.Pos), medium)
	for _, edit := range []struct {
		y        int64
		material voxel.Voxel
	}{{-1, 0}, {0, 300}, {1, 301}, {1, 0}} {
		for i := range int64(16) { // four by four, over the corner of four chunks
			c, x, y, z := voxel.Locate(i%4-2, edit.y, i/4-2)
			must(t, v.Edit(c, func(chunk **voxel.Chunk) { (*chunk).Set(x, y, z, edit.material) }))
		}
		grid := v.tick(cam.Pos).Grid
		matchOracle(t, r, v.resident(grid.Box), cam, grid, medium)
		after := picture(t, r, cam, grid, medium)
		if agreement(before, after) > 0.995 {
			t.Fatalf("the edit %+v does not show", edit)
		}
		before = after
	}
}
