package lod_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// The tour is that of the streamer's benchmark: four flights of 32 chunks round a
// square, with a quarter turn after each. It counts frames and not time, so every
// run gives the same figures. Its ground is the plane y = 8.
const (
	tourAspect  = 16.0 / 9
	tourGround  = 8
	tourColumns = 32 // of rays
	tourRows    = 18
)

type tour struct {
	levels, radius, budget int
	// surfaceCosts makes only the chunks that hold the ground cost anything, as voxel.Cost does.
	surfaceCosts bool
}

type tourResult struct {
	nearHoles     int // chunk-ticks on screen with nothing shown: base chunks within the radius
	horizonHoles  int // the same for the top level's chunks within the radius
	rays, coarser int // of the screen; and those that meet the ground in a coarser chunk than at rest
	levelsCoarser int // by how many levels, summed
}

// screenRay returns the direction through a point of the screen, each way from -1 to 1.
func screenRay(cam camera.Camera, x, y float64) vec {
	half := math.Tan(camera.DefaultFOV * math.Pi / 360)
	return cam.Forward().Add(cam.Right().Scale(x * half * tourAspect)).Add(cam.Up().Scale(y * half))
}

// eachOnScreen visits the chunks within the radius whose bounding spheres touch the frustum.
func (t tour) eachOnScreen(cam camera.Camera, level int, visit func(lod.Key)) {
	corners := [4]vec{screenRay(cam, -1, -1), screenRay(cam, -1, 1), screenRay(cam, 1, 1), screenRay(cam, 1, -1)}
	var planes [4]vec
	for i := range corners {
		planes[i] = corners[i].Cross(corners[(i+1)%4]).Unit()
		planes[i] = planes[i].Scale(math.Copysign(1, planes[i].Dot(cam.Forward())))
	}
	grid := streaming.Grid{ChunkSize: cubes.ChunkSize.Scale(float64(int(1) << level))}
	c, r := cellOf(grid.ChunkAt(cam.Pos)), t.radius
	eachCell(cell{c[0] - r, c[1] - r, c[2] - r}, cell{c[0] + r, c[1] + r, c[2] + r}, func(c cell) {
		k := keyOf(level, c)
		offset := grid.Center(k.Pos).Sub(cam.Pos)
		if min(offset.Dot(planes[0]), offset.Dot(planes[1]), offset.Dot(planes[2]), offset.Dot(planes[3])) >= -grid.ChunkSize.Len()/2 {
			visit(k)
		}
	})
}

// levelAtRest returns the level at which a base chunk is shown at rest, or false beyond the horizon.
func (t tour) levelAtRest(eye, c coord) (int, bool) {
	for level := range t.levels {
		within, shift := true, min(1, t.levels-1-level) // siblings come along, but for the top level
		for axis, p := range cellOf(c) {
			center := cellOf(eye)[axis] >> level
			within = within && p>>level>>shift >= (center-t.radius)>>shift && p>>level>>shift <= (center+t.radius)>>shift
		}
		if within {
			return level, true
		}
	}
	return 0, false
}

// whole reports whether every part of a chunk is shown, at its level or finer.
func whole(p *lod.Pyramid[bool], k lod.Key) bool {
	if p.IsShown(k) || k.Level == 0 {
		return p.IsShown(k)
	}
	for _, child := range newModel(cubes, 0).children(k) {
		if !whole(p, child) {
			return false
		}
	}
	return true
}

func (t tour) look(p *lod.Pyramid[bool], cam camera.Camera, r *tourResult) {
	t.eachOnScreen(cam, 0, func(k lod.Key) {
		if _, shown := p.ShownAt(k.Pos); !shown {
			r.nearHoles++
		}
	})
	t.eachOnScreen(cam, t.levels-1, func(k lod.Key) {
		// A resident chunk within the horizon is shown or tiled, which the properties check.
		if _, resident := p.Get(k); !resident && !whole(p, k) {
			r.horizonHoles++
		}
	})
	for i := range tourColumns * tourRows {
		r.rays++
		ray := screenRay(cam, (float64(i%tourColumns)+0.5)/tourColumns*2-1, (float64(i/tourColumns)+0.5)/tourRows*2-1)
		if ray.Y >= 0 {
			continue
		}
		c := cubes.ChunkAt(cam.Pos.Add(ray.Scale((tourGround - cam.Pos.Y) / ray.Y)))
		atRest, within := t.levelAtRest(cubes.ChunkAt(cam.Pos), c)
		if k, shown := p.ShownAt(c); within && shown && int(k.Level) > atRest {
			r.coarser++
			r.levelsCoarser += int(k.Level) - atRest
		}
	}
}

// fly fills the view, and then flies four legs of so many chunks.
func (t tour) fly(tb testing.TB, legChunks float64, leg time.Duration) (r tourResult) {
	config := lod.Config[bool]{
		Levels: t.levels, Budget: 1 << 20,
		Source: lod.SourceFunc[bool](func(_ context.Context, k lod.Key) (bool, error) { return k.Pos.Y == 0, nil }),
	}
	if t.surfaceCosts {
		config.Cost = func(surface bool) float64 { return map[bool]float64{true: 1}[surface] }
	}
	p := must(lod.New(config))
	defer p.Close()
	cam := camera.Camera{Pos: vec{X: 5, Y: 70, Z: 9}, Pitch: -18}
	id := must(p.Add(loader{Pos: cam.Pos, Radius: t.radius, PreloadRadius: t.radius + 1}))
	rest(tb, p)
	ok(tb, p.SetBudget(t.budget))

	flyTo := func(to camera.Camera, duration time.Duration) {
		for flight := camera.NewFlight(cam, to, duration); flight.IsAnimating(); {
			cam = flight.Advance(time.Second / 60)
			ok(tb, p.Move(id, cam.Pos))
			ok(tb, p.Look(id, cam.View(tourAspect)))
			p.Tick()
			t.look(p, cam, &r)
		}
	}
	for range 4 {
		to := cam
		to.Pos = cam.Pos.Add(camera.Camera{Yaw: cam.Yaw}.Forward().Scale(32 * legChunks))
		flyTo(to, leg)
		to.Turn(90, 0)
		flyTo(to, time.Second)
	}
	return r
}

// What a player sees: holes, and how much of the screen is coarser than it would be at rest.
func BenchmarkTour(b *testing.B) {
	for _, t := range []tour{{1, 8, 4, false}, {7, 8, 4, false}, {7, 8, 4, true}, {7, 8, 16, false}, {7, 8, 16, true}} {
		costs := map[bool]string{false: "all_cost", true: "surface_costs"}[t.surfaceCosts]
		b.Run(fmt.Sprintf("%d_levels/%d_a_frame/%s", t.levels, t.budget, costs), func(b *testing.B) {
			r := t.fly(b, 32, 5*time.Second)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(r.nearHoles), "missing-chunk-ticks")
			b.ReportMetric(float64(r.horizonHoles), "missing-at-horizon")
			b.ReportMetric(100*float64(r.coarser)/float64(r.rays), "%-coarser")
			b.ReportMetric(float64(r.levelsCoarser)/float64(max(r.coarser, 1)), "by-levels")
		})
	}
}

func TestAFlightTooFastForTheBudgetOpensNoHole(t *testing.T) {
	t.Parallel()
	// Each leg crosses four borders of the top level.
	if r := (tour{levels: 5, radius: 2, budget: 4}).fly(t, 64, 3*time.Second); r.nearHoles+r.horizonHoles > 0 || r.coarser == 0 {
		t.Errorf("got %+v, want coarser chunks and no holes", r)
	}
	if r := (tour{levels: 1, radius: 2, budget: 4}).fly(t, 64, 3*time.Second); r.nearHoles == 0 {
		t.Error("one level has no holes either, so the flight is too slow to test anything")
	}
}
