//go:build !js

package render

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// BenchmarkFrame times one frame from each of the four cameras.
func BenchmarkFrame(b *testing.B) {
	for _, radius := range []int32{3, 8} {
		for _, shadows := range []bool{false, true} {
			b.Run(fmt.Sprintf("radius=%d/shadows=%v", radius, shadows), func(b *testing.B) {
				useGL(b)
				world := terrain.New(1)
				cameras := benchCameras(b, world)
				grid := gridAround(cameras[0].Pos, radius)
				all := load(b, world, grid.Box)
				r := newRenderer(b, Config{Color: world.Color, Options: Options{NoShadows: !shadows}})
				all.putInto(r, grid.Box)
				base, screen := newBaseline(b, r, all, grid), useScreen(b, benchSize)
				for _, cam := range cameras {
					mustDraw(b, r, cam, grid)
					ours := screen.read()
					base.draw(cam, benchSize)
					if share := agreement(ours, screen.read()); share < 0.999 {
						b.Fatalf("the baseline draws another picture: %.3f%% of pixels agree", 100*share)
					}
				}
				bench.Compare(b, func() {
					for _, cam := range cameras {
						base.draw(cam, benchSize)
						gl.Finish()
					}
				}, func() {
					for _, cam := range cameras {
						mustDraw(b, r, cam, grid)
					}
				})
			})
		}
	}
}

// graphicsMemory returns the bytes of a renderer's buffers, spare room included.
func graphicsMemory(r *Renderer) float64 {
	t := &r.graphics.textures
	return 4 * float64(t.table.size+t.blocks.current.size+t.blocks.next.size+t.materials.current.size+t.materials.next.size)
}

// BenchmarkAtlasMemory compares the textures at radius 8 with the baseline's 2 bytes for each voxel in view.
func BenchmarkAtlasMemory(b *testing.B) {
	useGL(b)
	world := terrain.New(1)
	cam := benchCameras(b, world)[0]
	grid := gridAround(cam.Pos, 8)
	all := load(b, world, grid.Box)
	r := newRenderer(b, Config{Color: world.Color})
	all.putInto(r, grid.Box)
	picture(b, r, cam, grid, small)
	ours, dense := graphicsMemory(r), float64(len(all)*voxel.ChunkVolume*2)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours/(1<<20), "MiB")
	b.ReportMetric(dense/(1<<20), "baseline-MiB")
	b.ReportMetric(dense/ours, "x-smaller")
}

// BenchmarkTicksToFill counts the ticks until radius 8 is resident at budget 4,
// with uniform chunks free, and with every chunk costing the same.
func BenchmarkTicksToFill(b *testing.B) {
	world := terrain.New(1)
	source, pos := remembered(world), benchCameras(b, world)[0].Pos
	count := func(cost func(*voxel.Chunk) float64) (ticks float64) {
		v := newViewer(b, pos, 8, streaming.Config[*voxel.Chunk]{Source: source, Budget: 4, Cost: cost})
		for ticks = 1; v.tick(pos).Stats.State != streaming.Idle; {
			ticks++
		}
		return ticks
	}
	ours, flat := count(voxel.Cost), count(nil)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "ticks")
	b.ReportMetric(flat, "baseline-ticks")
	b.ReportMetric(flat/ours, "x-fewer")
}

// BenchmarkArrival looks for hitches. It times every frame while radius 8 fills at budget 4
// and the viewer then travels 24 chunks, so that the atlas grows. Each frame is
// drawn twice; the difference is what the arriving chunks cost.
func BenchmarkArrival(b *testing.B) {
	useGL(b)
	world := terrain.New(1)
	cam := benchCameras(b, world)[0]
	cam.Pos.Y = 150
	cam.Pitch = -50
	r := newRenderer(b, Config{Color: world.Color})
	v := newViewer(b, cam.Pos, 8, streaming.Config[*voxel.Chunk]{Source: world, Sink: r, Budget: 4, Cost: voxel.Cost})
	reportArrivals(b, r, func(frame int) func() {
		if frame >= 108 {
			cam.Pos.X += 4
		}
		grid := v.tick(cam.Pos).Grid
		return func() { mustDraw(b, r, cam, grid) }
	})
}

// reportArrivals times 300 frames. For each, tick moves the viewer and returns what draws it.
func reportArrivals(b *testing.B, r *Renderer, tick func(frame int) (draw func())) {
	useScreen(b, benchSize)
	milliseconds := func(draw func()) float64 {
		start := time.Now()
		draw()
		return time.Since(start).Seconds() * 1000
	}
	tick(0)() // the first frame compiles the shader
	var frames, extras, growing []float64
	for frame := range 300 {
		draw := tick(frame)
		memory := graphicsMemory(r)
		first, again := milliseconds(draw), milliseconds(draw)
		frames, extras = append(frames, again), append(extras, first-again)
		if graphicsMemory(r) != memory {
			growing = append(growing, first)
		}
	}
	_, total := r.Cells()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bench.Median(frames), "frame-ms")
	b.ReportMetric(bench.Median(extras), "median-extra-ms")
	b.ReportMetric(slices.Max(extras), "worst-extra-ms")
	b.ReportMetric(float64(len(growing)), "growing-frames")
	b.ReportMetric(slices.Max(growing)/bench.Median(frames), "worst-growing/median")
	b.ReportMetric(float64(total), "cells")
}
