package render

import (
	"context"
	"image"
	"image/color"
	"math"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var (
	small  = image.Pt(96, 54)
	medium = image.Pt(192, 108)

	benchSize = image.Pt(640, 360)
)

// chunks is a scene as the oracle sees it.
type chunks map[streaming.Coord]*voxel.Chunk

func load(t testing.TB, source streaming.Source[*voxel.Chunk], box streaming.Box) chunks {
	t.Helper()
	all := chunks{}
	for c := range box.All() {
		chunk, err := source.Load(context.Background(), c)
		if err != nil {
			t.Fatal(err)
		}
		all[c] = chunk
	}
	return all
}

func (all chunks) putInto(r *Renderer, box streaming.Box) {
	slot := 0
	for c := range box.All() {
		r.Put(slot, c, all[c])
		slot++
	}
}

func gridAround(pos streaming.Vec3, radius int32) streaming.GridInfo {
	c := streaming.Grid{}.ChunkAt(pos)
	return streaming.GridInfo{
		Center: c,
		Reach:  streaming.Coord{X: radius, Y: radius, Z: radius},
		Box: streaming.Box{
			Min: streaming.Coord{X: c.X - radius, Y: c.Y - radius, Z: c.Z - radius},
			Max: streaming.Coord{X: c.X + radius, Y: c.Y + radius, Z: c.Z + radius},
		},
	}
}

// aboveGround returns the point at a height over the highest voxel of a column.
func aboveGround(t testing.TB, source streaming.Source[*voxel.Chunk], x, z, height float64) streaming.Vec3 {
	t.Helper()
	c, lx, _, lz := voxel.Locate(int64(math.Floor(x)), 0, int64(math.Floor(z)))
	for c.Y = 16; c.Y > -16; c.Y-- {
		chunk := load(t, source, streaming.Box{Min: c, Max: c})[c]
		for y := voxel.ChunkSize - 1; y >= 0; y-- {
			if chunk.At(lx, y, lz) != 0 {
				return streaming.Vec3{X: x, Y: float64(int(c.Y)*voxel.ChunkSize+y+1) + height, Z: z}
			}
		}
	}
	t.Fatalf("no ground at %v, %v", x, z)
	return streaming.Vec3{}
}

// agreement returns the share of pixels that are the same but for rounding.
func agreement(a, b *image.RGBA) float64 {
	const rounding = 2
	same := 0
	for i := 0; i < len(a.Pix); i += 4 {
		worst := 0
		for j := i; j < i+4; j++ {
			d := int(a.Pix[j]) - int(b.Pix[j])
			worst = max(worst, d, -d)
		}
		if worst <= rounding {
			same++
		}
	}
	return float64(same) / float64(len(a.Pix)/4)
}

func picture(t testing.TB, r *Renderer, cam camera.Camera, grid streaming.GridInfo, size image.Point) *image.RGBA {
	t.Helper()
	img, err := r.Image(cam, grid, size.X, size.Y)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// hashColor gives neighbouring materials unlike colours.
func hashColor(v voxel.Voxel) color.RGBA {
	h := uint32(v) * 2654435761
	return color.RGBA{uint8(h>>24) | 32, uint8(h>>16) | 32, uint8(h>>8) | 32, 255}
}

// fill sets the voxels from lo up to but not including hi, making chunks as needed.
func (all chunks) fill(lo, hi cell, v voxel.Voxel) chunks {
	for z := lo[2]; z < hi[2]; z++ {
		for y := lo[1]; y < hi[1]; y++ {
			for x := lo[0]; x < hi[0]; x++ {
				c, lx, ly, lz := voxel.Locate(x, y, z)
				if all[c] == nil {
					all[c] = new(voxel.Chunk)
				}
				all[c].Set(lx, ly, lz, v)
			}
		}
	}
	return all
}

// wall is n by n mixed chunks, each of its own colour and thickness, and a camera that sees them all.
func wall(n int32) (chunks, streaming.GridInfo, camera.Camera) {
	all, grid := chunks{}, streaming.GridInfo{Box: streaming.Box{Max: streaming.Coord{X: n - 1, Y: n - 1}}}
	for c := range grid.Box.All() {
		x, y, i := int64(c.X)*32, int64(c.Y)*32, int64(c.X+c.Y*n)
		all.fill(cell{x + i%7, y + i%5, i % 32}, cell{x + 30, y + 30, i%32 + 1}, voxel.Voxel(1+i))
	}
	cam := camera.Camera{Yaw: 3, Pitch: -2}
	cam.Fit(streaming.Vec3{}, streaming.Vec3{X: float64(n) * 32, Y: float64(n) * 32, Z: 32}, 1)
	return all, grid, cam
}

func hill() chunks {
	all := chunks{}.fill(cell{-40, -2, -40}, cell{40, 0, 40}, rock)
	for y := range int64(9) {
		all.fill(cell{y - 10, y, y - 10}, cell{10 - y, y + 1, 10 - y}, sand)
	}
	return all
}

// benchCameras share one chunk just over the terrain. They face all four ways, from level to steeply down.
func benchCameras(t testing.TB, world *terrain.World) []camera.Camera {
	pos := aboveGround(t, world, 40.3, 70.7, 24.4)
	return []camera.Camera{
		{Pos: pos, Yaw: -13, Pitch: -12},
		{Pos: pos, Yaw: 101, Pitch: -25},
		{Pos: pos, Yaw: 193, Pitch: -45},
		{Pos: pos, Yaw: 277, Pitch: 1},
	}
}

// slow leaves a test out under -short.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test draws many pictures, or compiles shaders of its own")
	}
}

// viewer is one loader and its streamer.
type viewer struct {
	*streaming.Streamer[*voxel.Chunk]
	t  testing.TB
	id streaming.LoaderID
}

func newViewer(t testing.TB, pos streaming.Vec3, radius int, cfg streaming.Config[*voxel.Chunk]) *viewer {
	t.Helper()
	tracker, err := streaming.NewTracker(streaming.Grid{})
	must(t, err)
	id, err := tracker.Add(streaming.Loader{Pos: pos, Radius: radius, UnloadRadius: radius + 1})
	must(t, err)
	s, err := streaming.NewStreamer(tracker, cfg)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return &viewer{s, t, id}
}

func (v *viewer) tick(pos streaming.Vec3) streaming.TickResult {
	v.t.Helper()
	must(v.t, v.Tracker().Move(v.id, pos))
	v.Tracker().Update()
	return v.Tick()
}

func (v *viewer) settle(pos streaming.Vec3) streaming.GridInfo {
	v.t.Helper()
	tickUntilIdle(v.t, func() streaming.TickStats { return v.tick(pos).Stats })
	return v.LastTick().Grid
}

func tickUntilIdle(t testing.TB, tick func() streaming.TickStats) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; {
		switch stats := tick(); {
		case stats.State == streaming.Idle:
			return
		case time.Now().After(deadline):
			t.Fatalf("the stream never became idle: %+v", stats)
		case stats.LoadedThisTick == 0:
			time.Sleep(time.Millisecond)
		}
	}
}

func (v *viewer) resident(box streaming.Box) chunks {
	all := chunks{}
	for c := range box.All() {
		all[c], _ = v.Get(c)
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
