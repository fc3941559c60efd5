package world_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
)

// The unit of work is to start a horizon with one worker on a world that was just
// opened, and to load every coarse chunk that a loader of radius 8 at the start asks for.
// The world is side² copies of the four regions of a sample.
func BenchmarkHorizonFromItsCache(b *testing.B) {
	for _, side := range []int{1, 2} {
		b.Run(fmt.Sprint(4*side*side, "regions"), func(b *testing.B) {
			dir := b.TempDir()
			for i := range 4 * side * side {
				x, z := i%(2*side), i/(2*side)
				region := must(os.ReadFile(samples.Path(b, fmt.Sprintf("anvil/go-mc-1.18/region/r.%d.%d.mca", x%2-1, z%2-1))))
				if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("r.%d.%d.mca", x-side, z-side)), region, 0o644); err != nil {
					b.Fatal(err)
				}
			}
			// Opening the world is not part of the work, but each run needs one that has read nothing more.
			var opened []world.World
			for range 26 {
				opened = append(opened, world.Describe(must(world.Open(dir))))
			}
			warm, next := b.TempDir(), 0
			built(b, opened[0], warm)
			run := func(cache string) {
				next++
				w := opened[next]
				h := horizon(b, w, world.HorizonConfig{CacheDir: cache, Workers: 1})
				if err := h.Wait(b.Context()); err != nil {
					b.Fatal(err)
				}
				bounds, _ := w.Bounds()
				centre := lod.Key{Pos: streaming.Grid{}.ChunkAt(w.Focus().Target)}
				for level := uint8(1); level < 7; level++ {
					c := centre.Ancestor(level).Pos
					view := streaming.Box{Min: coord{X: c.X - 8, Y: c.Y - 8, Z: c.Z - 8}, Max: coord{X: c.X + 8, Y: c.Y + 8, Z: c.Z + 8}}
					within := streaming.Box{Min: lod.Key{Pos: bounds.Min}.Ancestor(level).Pos, Max: lod.Key{Pos: bounds.Max}.Ancestor(level).Pos}
					for pos := range view.Intersect(within).All() {
						must(h.LoadLevel(b.Context(), lod.Key{Level: level, Pos: pos}))
					}
				}
				h.Close()
				w.Close()
			}
			bench.Compare(b, func() { run(b.TempDir()) }, func() { run(warm) })
		})
	}
}
