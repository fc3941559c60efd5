package terrain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var landscapes = map[string]func(int64) *World{"lowlands": New, "highlands": NewHighlands}

func loadLevel(w *World, level uint8, c streaming.Coord) *voxel.Chunk {
	chunk, _ := w.LoadLevel(context.Background(), lod.Key{Level: level, Pos: c}) // it fails only when cancelled
	return chunk
}

// fromAbove calls see with the top voxel of each shaft of a column of chunks, and its height in voxels of that level.
func fromAbove(w *World, level uint8, cx, cz int32, see func(x, y, z int, v voxel.Voxel)) {
	var seen [size * size]bool
	for cy, left := int32(w.land.ceiling>>level/size), len(seen); left > 0; cy-- {
		chunk := loadLevel(w, level, streaming.Coord{X: cx, Y: cy, Z: cz})
		if v, uniform := chunk.Uniform(); uniform && v == 0 {
			continue
		}
		for i := range seen {
			for y := size - 1; y >= 0 && !seen[i]; y-- {
				if v := chunk.At(i%size, y, i/size); v != 0 {
					seen[i], left = true, left-1
					see(i%size, int(cy)*size+y, i/size, v)
				}
			}
		}
	}
}

// A column that straddles four others shows any seam, and any chunk wrongly taken to be uniform.
func TestCoarseChunksMeetWithoutSeams(t *testing.T) {
	t.Parallel()
	const half = size / 2
	for name, open := range landscapes {
		w := open(1)
		for _, level := range []uint8{1, 2, 3, 6} {
			c := streaming.Coord{X: -2, Z: -3}
			col := w.land.coarseColumn(lattice{w.x0 + (int64(c.X)*size+half)<<level, w.z0 + (int64(c.Z)*size+half)<<level, level})
			for c.Y = int32(col.low/size) - 2; int64(c.Y)*size <= col.high; c.Y++ {
				var parts [4]*voxel.Chunk
				for i := range int32(4) {
					parts[i] = loadLevel(w, level, streaming.Coord{X: c.X + i%2, Y: c.Y, Z: c.Z + i/2})
				}
				var straddling [voxel.ChunkVolume]voxel.Voxel
				col.draw(&w.land, int64(c.Y)*size).CopyTo(&straddling)
				for i, want := range straddling {
					x, y, z := i%size+half, i/size%size, i/size/size+half
					if got := parts[x/size+z/size*2].At(x%size, y, z%size); got != want {
						t.Fatalf("%s, level %d: voxel (%d, %d, %d) from the corner of chunk %v is %d or %d", name, level, x, y, z, c, got, want)
					}
				}
			}
		}
	}
}

func TestEveryLevelHasGroundBelowTheSeaAndAnErrorPastTheLast(t *testing.T) {
	t.Parallel()
	w := NewHighlands(2)
	for level := range uint8(lod.MaxLevels) {
		for _, far := range []int32{0, math.MinInt32, math.MaxInt32} {
			chunk := loadLevel(w, level, streaming.Coord{X: far, Y: -1, Z: far})
			for i := range voxel.ChunkVolume {
				if chunk.At(i%size, i/size%size, i/size/size) == 0 {
					t.Fatalf("level %d has air below y = 0 at chunk %d", level, far)
				}
			}
		}
	}
	if _, err := w.LoadLevel(t.Context(), lod.Key{Level: lod.MaxLevels}); err == nil {
		t.Error("a level past the last loads")
	}
}

func TestHighlandsStartOnAShoreWithinSightOfAHighRange(t *testing.T) {
	t.Parallel()
	for seed := range int64(8) {
		w := NewHighlands(seed)
		var highest int64
		for i := range int64(100 * 100) {
			highest = max(highest, w.Height(i%100*160-8000, i/100*160-8000))
		}
		if start := w.Height(0, 0); start < 1 || start > 13 || highest < 1000 || highest > 2400 {
			t.Errorf("seed %d starts at height %d, and its highest ground nearby is at %d", seed, start, highest)
		}
	}
}

func TestHeightIsJustAboveTheGround(t *testing.T) {
	t.Parallel()
	w := New(1)
	for c := range around(3, 0, 0).All() {
		fromAbove(w, 0, c.X, c.Z-3, func(x, y, z int, v voxel.Voxel) {
			gap := w.Height(int64(c.X)*size+int64(x), int64(c.Z-3)*size+int64(z)) - int64(y+1)
			if kind := KindOf(v); kind < Wood && (gap < 0 || gap > 32 || kind == Water && gap > 0) {
				t.Fatalf("Height is %d above material %d at (%d, %d) in column %v", gap, v, x, z, c)
			}
		})
	}
}

func TestOnlyWaterIsTranslucentAndLiquid(t *testing.T) {
	w := New(1)
	for v := voxel.Voxel(1); v < 400; v++ {
		if m, isWater := w.Material(v), KindOf(v) == Water; m.Color != w.Color(v) || m.Solid() == isWater || (m.Transparency > 0) != isWater {
			t.Errorf("material %d is %+v", v, m)
		}
	}
}

// The unit of work is a chunk with a surface, at a place where nothing is cached.
// The columns are spread over the same land at each level, and the time for all of
// a column's chunks is divided among those that are not uniform.
func BenchmarkCoarseChunkAgainstFine(b *testing.B) {
	for _, name := range []string{"lowlands", "highlands"} {
		for level := uint8(1); level < 7; level++ {
			b.Run(fmt.Sprint(name, "/level", level), func(b *testing.B) {
				w := landscapes[name](1)
				surfaces := func(level uint8) func() {
					r, owed := rand.New(rand.NewPCG(1, 2)), 0
					return func() {
						for owed += 16; owed > 0; {
							c := streaming.Coord{X: r.Int32N(1<<16) >> level, Z: r.Int32N(1<<16) >> level}
							for c.Y = -3; int64(c.Y)*size<<level < w.land.ceiling; c.Y++ {
								owed -= int(voxel.Cost(loadLevel(w, level, c)))
							}
						}
					}
				}
				bench.Compare(b, surfaces(0), surfaces(level))
			})
		}
	}
}
