package world_test

import (
	"image/color"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// sight is the first whole, visible voxel from above, and the height of its top in fine voxels.
type sight struct {
	material voxel.Voxel
	top      int64
}

// lookDown adds to seen every shaft of one stack of chunks that is not empty, by its place at that level.
func lookDown(tb testing.TB, w world.Described, h *world.Horizon, level uint8, stack streaming.Box, seen map[[2]int64]sight) {
	var found [32 * 32]bool
	var voxels [voxel.ChunkVolume]voxel.Voxel
	c := stack.Max
	for left := len(found); c.Y >= stack.Min.Y && left > 0; c.Y-- {
		chunk := must(h.LoadLevel(tb.Context(), lod.Key{Level: level, Pos: c}))
		if v, uniform := chunk.Uniform(); uniform && v == 0 {
			continue
		}
		chunk.CopyTo(&voxels)
		for i := range found {
			for y := 31; y >= 0 && !found[i]; y-- {
				v := voxels[voxel.Index(i%32, y, i/32)]
				if v == 0 {
					continue
				}
				if m := w.Material(v); m.Invisible || m.Shape != (voxel.Shape{}) {
					continue
				}
				found[i] = true
				left--
				seen[[2]int64{int64(c.X)*32 + int64(i%32), int64(c.Z)*32 + int64(i/32)}] = sight{v, (int64(c.Y)*32 + int64(y) + 1) << level}
			}
		}
	}
}

// fromAbove looks down on a box of fine chunks at one level.
func fromAbove(tb testing.TB, w world.Described, h *world.Horizon, level uint8, box streaming.Box) map[[2]int64]sight {
	seen := map[[2]int64]sight{}
	lo, hi := lod.Key{Pos: box.Min}.Ancestor(level).Pos, lod.Key{Pos: box.Max}.Ancestor(level).Pos
	for z := lo.Z; z <= hi.Z; z++ {
		for x := lo.X; x <= hi.X; x++ {
			lookDown(tb, w, h, level, streaming.Box{Min: coord{X: x, Y: lo.Y, Z: z}, Max: coord{X: x, Y: hi.Y, Z: z}}, seen)
		}
	}
	return seen
}

// likeness compares a coarse level with the fine shafts under it.
type likeness struct {
	shafts int // coarse ones
	// share is the most by which a colour's share is off, in points. Each coarse shaft counts once.
	share float64
	// rise is the mean of how far a coarse top lies above the mean of the fine
	// ones under it, and scatter the mean of that distance. Both are in coarse voxels.
	rise, scatter float64
}

func compareFromAbove(t *testing.T, w world.World, fine, far map[[2]int64]sight, level uint8) (l likeness) {
	type sum struct{ tops, count float64 }
	under, shares := map[[2]int64]sum{}, map[color.RGBA]float64{}
	for p, s := range fine {
		above := [2]int64{p[0] >> level, p[1] >> level}
		under[above] = sum{under[above].tops + float64(s.top), under[above].count + 1}
		shares[w.Color(s.material)] += 100 / float64(len(fine))
	}
	l.shafts = len(under)
	for p, u := range under {
		s, ok := far[p]
		if !ok {
			t.Fatalf("level %d has a hole at %v", level, p)
		}
		shares[w.Color(s.material)] -= 100 / float64(l.shafts)
		off := (float64(s.top) - u.tops/u.count) / float64(int(1)<<level) / float64(l.shafts)
		l.rise, l.scatter = l.rise+off, l.scatter+math.Abs(off)
	}
	for _, off := range shares {
		l.share = max(l.share, math.Abs(off))
	}
	t.Logf("level %d: %5d shafts, worst share %4.1f points off, rise %+.2f, scatter %.2f", level, l.shafts, l.share, l.rise, l.scatter)
	return l
}

func TestEveryColourOfAMinecraftWorldKeepsItsShareAndTheGroundItsHeight(t *testing.T) {
	kinds := []string{"described"}
	if thorough() {
		kinds = append(kinds, "plain")
	}
	for _, name := range []string{"go-mc-1.18", "prismarine-1.12.2", "prismarine-1.13.2", "prismarine-1.16", "prismarine-1.17.1", "prismarine-1.21.1"} {
		for _, kind := range kinds {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				w := open(t, samples.Path(t, "anvil/"+name)).(world.Described)
				if kind == "described" {
					w = world.Describe(w)
				}
				h := built(t, w, t.TempDir())
				bounds, _ := w.Bounds()
				fine := fromAbove(t, w, h, 0, bounds)
				for level := uint8(1); level <= 5; level++ {
					l := compareFromAbove(t, w, fine, fromAbove(t, w, h, level, bounds), level)
					// A sample of a few coarse shafts cannot be nearer than the share of one.
					// Nor can a thin floor in the void be lower than the voxel that holds it.
					few := l.shafts < 20
					if !few && (l.share > 10 || math.Abs(l.rise) > 0.3 || l.scatter > 0.6) || l.share > max(10, 100/float64(l.shafts)) || l.scatter > 1 {
						t.Errorf("level %d is unlike the land: %+v", level, l)
					}
				}
			})
		}
	}
}

// thorough reports whether the tests may take longer.
func thorough() bool { return os.Getenv("PROPERTY_RUNS") != "" }

// Fine stacks are drawn at random from a square of 16 km.
func TestEveryColourOfTheTerrainKeepsItsShareAndTheGroundItsHeight(t *testing.T) {
	stacks := 60
	if thorough() {
		stacks = 600
	}
	for name, open := range landscapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, r := open(1), rand.New(rand.NewPCG(1, 2))
			h := built(t, w, "")
			var seen [6]map[[2]int64]sight
			for level := range seen {
				seen[level] = map[[2]int64]sight{}
			}
			for range stacks {
				x, z := r.Int32N(512)-256, r.Int32N(512)-256
				for level := range uint8(len(seen)) {
					stack := streaming.Box{Min: coord{Y: -4}, Max: coord{X: x >> level, Y: 75 >> level, Z: z >> level}}
					lookDown(t, w, h, level, stack, seen[level])
				}
			}
			// Shades of one kind count together too, which is the harder test.
			for _, w := range []world.World{w, byKind{w}} {
				for level := uint8(1); level <= 5; level++ {
					if l := compareFromAbove(t, w, seen[0], seen[level], level); l.share > 10 || math.Abs(l.rise) > 0.2 || l.scatter > 0.5 {
						t.Errorf("level %d is unlike the land: %+v", level, l)
					}
				}
			}
		})
	}
}

// byKind gives all the terrain's shades of one kind one colour.
type byKind struct{ world.World }

func (byKind) Color(v voxel.Voxel) color.RGBA { return color.RGBA{R: uint8(terrain.KindOf(v))} }
