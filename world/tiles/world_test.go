package tiles_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
)

func load(t testing.TB, w *tiles.World, x, y int32) *tiles.Chunk {
	t.Helper()
	c, err := w.Load(t.Context(), streaming.Coord{X: x, Y: y})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// walls returns a test for a wall at any tile of the world.
func walls(t testing.TB, w *tiles.World) func(x, y int64) bool {
	chunks := map[streaming.Coord]*tiles.Chunk{}
	return func(x, y int64) bool {
		c, tx, ty := tiles.Locate(streaming.Vec3{X: float64(x), Y: float64(y)})
		if chunks[c] == nil {
			chunks[c] = load(t, w, c.X, c.Y)
		}
		return chunks[c].At(tx, ty).Wall()
	}
}

func TestChunkDependsOnSeedAndCoordinateAlone(t *testing.T) {
	w := tiles.New(7)
	first := load(t, w, -3, 2)
	want := slices.Clone(first.Tiles())
	first.Set(0, 0, 200)
	if !slices.Equal(load(t, w, -3, 2).Tiles(), want) || !slices.Equal(load(t, tiles.New(7), -3, 2).Tiles(), want) {
		t.Error("the same seed gave other tiles")
	}
	if other := tiles.New(8); slices.Equal(load(t, other, -3, 2).Tiles(), want) || other.ID() == w.ID() {
		t.Error("another seed gave the same tiles or ID")
	}
}

func TestSpawnIsInOpenSpaceThatLeadsFarAway(t *testing.T) {
	for seed := int64(-15); seed < 15; seed++ {
		w := tiles.New(seed)
		wall, x0, y0 := walls(t, w), int64(w.Spawn().X), int64(w.Spawn().Y)
		for dy := int64(-6); dy <= 6; dy++ {
			for dx := int64(-6); dx <= 6; dx++ {
				if dx*dx+dy*dy <= 36 && wall(x0+dx, y0+dy) {
					t.Fatalf("seed %d: a wall at (%d, %d) from the spawn point", seed, dx, dy)
				}
			}
		}
		seen, stack, far := map[[2]int64]bool{}, [][2]int64{{x0, y0}}, int64(0)
		for len(stack) > 0 && far < 3*size {
			p := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; !seen[p] && !wall(p[0], p[1]) {
				seen[p], far = true, max(far, p[0]-x0, x0-p[0], p[1]-y0, y0-p[1])
				stack = append(stack, [2]int64{p[0] + 1, p[1]}, [2]int64{p[0] - 1, p[1]}, [2]int64{p[0], p[1] + 1}, [2]int64{p[0], p[1] - 1})
			}
		}
		if far < 3*size {
			t.Errorf("seed %d: the cave ends %d tiles from the spawn point", seed, far)
		}
	}
}

func TestCavesCrossChunkBordersWithoutASeam(t *testing.T) {
	// Near the origin, and at both ends of the range of chunks.
	for _, origin := range []int64{-4 * size, (math.MaxInt32 - 8) * size, (math.MinInt32 + 1) * size} {
		wall := walls(t, tiles.New(1))
		var pairs, changes, open int
		for border := origin; border < origin+8*size; border += size {
			for i := origin; i < origin+8*size; i++ {
				for _, pair := range [][2]bool{{wall(border-1, i), wall(border, i)}, {wall(i, border-1), wall(i, border)}} {
					pairs++
					if pair[0] != pair[1] {
						changes++
					}
					if !pair[0] {
						open++
					}
				}
			}
		}
		// Unrelated chunks would disagree at about two tiles in five.
		if changes*100 > pairs*8 || open*100 < pairs*20 || open*100 > pairs*60 {
			t.Errorf("from tile %d: of %d tiles at a border, %d are open and %d differ from the next", origin, pairs, open, changes)
		}
	}
}

func TestLoadRefusesA3DGridAndACancelledContext(t *testing.T) {
	w := tiles.New(1)
	if _, err := w.Load(t.Context(), streaming.Coord{Z: 1}); !errors.Is(err, streaming.ErrInvalid) {
		t.Errorf("with Z = 1: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.Load(ctx, streaming.Coord{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
