package world_test

import (
	"context"
	"image/color"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	sand voxel.Voxel = 1 + iota
	cactus
	water
	flower
	brick
)

// tiled is a landscape whose every stack of chunks is the same.
type tiled struct {
	bounds streaming.Box
	chunks map[int32]*voxel.Chunk
}

// newTiled makes one of side² stacks, which reach from chunk y0 to y1.
func newTiled(side, y0, y1 int32, at func(x, y, z int) voxel.Voxel) *tiled {
	w := &tiled{streaming.Box{Min: coord{X: -side / 2, Y: y0, Z: -side / 2}, Max: coord{X: side/2 - 1, Y: y1, Z: side/2 - 1}}, map[int32]*voxel.Chunk{}}
	for cy := y0; cy <= y1; cy++ {
		var voxels [voxel.ChunkVolume]voxel.Voxel
		for i := range voxels {
			voxels[i] = at(i%32, int(cy)*32+i/32%32, i/1024)
		}
		w.chunks[cy] = voxel.Pack(&voxels)
	}
	return w
}

func (w *tiled) Load(_ context.Context, c coord) (*voxel.Chunk, error) {
	if !w.bounds.Contains(c) {
		return voxel.Uniform(0), nil
	}
	return w.chunks[c.Y].Clone(), nil
}

func (*tiled) Material(v voxel.Voxel) voxel.Material {
	return map[voxel.Voxel]voxel.Material{water: {Transparency: 0.8, Liquid: true}, flower: {Shape: voxel.Shape{Width: 0.5, Height: 0.5}}}[v]
}
func (w *tiled) Bounds() (streaming.Box, bool) { return w.bounds, true }
func (*tiled) Color(v voxel.Voxel) color.RGBA  { return color.RGBA{R: uint8(v), A: 255} }
func (*tiled) Focus() voxel.Focus              { return voxel.Focus{} }
func (*tiled) ID() string                      { return "tiled" }
func (*tiled) Close() error                    { return nil }

// layers gives each material up to, and not including, its height.
func layers(materialsAndTops ...int) func(x, y, z int) voxel.Voxel {
	return func(_, y, _ int) voxel.Voxel {
		for i := 0; i < len(materialsAndTops); i += 2 {
			if y < materialsAndTops[i+1] {
				return voxel.Voxel(materialsAndTops[i])
			}
		}
		return 0
	}
}

// voxelOver returns the voxel of a level that lies over a fine one.
func voxelOver(tb testing.TB, h *world.Horizon, level uint8, x, y, z int64) voxel.Voxel {
	pos, lx, ly, lz := voxel.Locate(x>>level, y>>level, z>>level)
	return must(h.LoadLevel(tb.Context(), lod.Key{Level: level, Pos: pos})).At(lx, ly, lz)
}

func TestScatteredCactiLeaveADesertSandyAtEveryLevel(t *testing.T) {
	t.Parallel()
	for _, at := range []int{0, 8, 15} {
		w := newTiled(8, 0, 2, func(x, y, z int) voxel.Voxel {
			if x%16 == at && z%16 == at {
				return layers(int(sand), 64, int(cactus), 67)(x, y, z)
			}
			return layers(int(sand), 64)(x, y, z)
		})
		h := built(t, w, "")
		for level := uint8(1); level <= 7; level++ {
			seen, sandy := fromAbove(t, w, h, level, w.bounds), 0
			for _, s := range seen {
				if s.material == sand {
					sandy++
				}
			}
			if side := 256 >> level; len(seen) != side*side || sandy*100 < 99*len(seen) || level <= 3 && sandy == len(seen) {
				t.Errorf("with cacti at %d, level %d has sand in %d of %d places", at, level, sandy, len(seen))
			}
		}
	}
}

func TestFlatLandEndsAtTheNearestFaceOfEveryLevel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		y0, y1 int32
		at     func(x, y, z int) voxel.Voxel
		top    voxel.Voxel
		want   [6]int64 // at levels 1 to 6
	}{
		"ground at 65":          {0, 2, layers(int(brick), 64, int(sand), 65), sand, [...]int64{64, 64, 64, 64, 64, 64}},
		"ground at 75":          {0, 2, layers(int(sand), 75), sand, [...]int64{76, 76, 72, 80, 64, 64}},
		"ground below zero":     {-4, 0, layers(int(sand), -45), sand, [...]int64{-44, -44, -48, -48, -32, -64}},
		"a shallow sea at 63":   {0, 2, layers(int(sand), 62, int(water), 63), water, [...]int64{64, 64, 64, 64, 64, 64}},
		"flowers do not count":  {0, 2, layers(int(sand), 71, int(flower), 74), sand, [...]int64{72, 72, 72, 64, 64, 64}},
		"a floor over the void": {-2, -1, layers(int(sand), -61), sand, [...]int64{-60, -60, -56, -48, -32, 0}},
		"a roof far above":      {-1, 16, layers(int(sand), -20, 0, 512, int(brick), 513), brick, [...]int64{512, 512, 512, 512, 512, 512}},
		"across two parts":      {62, 65, layers(int(sand), 2070), sand, [...]int64{2070, 2072, 2072, 2064, 2080, 2048}},
	} {
		w := newTiled(2, c.y0, c.y1, c.at)
		h := built(t, w, "")
		for i, want := range c.want {
			seen := fromAbove(t, w, h, uint8(i+1), w.bounds)
			if len(seen) == 0 {
				t.Errorf("%s: level %d is empty", name, i+1)
			}
			for _, s := range seen {
				if s != (sight{c.top, want}) {
					t.Errorf("%s: level %d shows material %d at %d, want %d at %d", name, i+1, s.material, s.top, c.top, want)
					break
				}
			}
		}
	}
}

func TestASeaKeepsItsDepthAndItsBed(t *testing.T) {
	t.Parallel()
	h := built(t, newTiled(2, -1, 2, layers(int(brick), 32, int(sand), 33, int(water), 63)), "")
	for level := uint8(1); level <= 5; level++ {
		if bed, above := voxelOver(t, h, level, 0, 31, 0), voxelOver(t, h, level, 0, 32, 0); bed != sand || above != water {
			t.Errorf("level %d has material %d under y = 32, and %d over it", level, bed, above)
		}
	}
}

func TestAStackIsReducedOnceForAllItsChunks(t *testing.T) {
	t.Parallel()
	w := newSpecks()
	tall := streaming.Box{Min: coord{Y: -8}, Max: coord{X: 1, Y: 7, Z: 1}}
	h := built(t, bare{w, &tall}, "")
	before := w.loads.Load()
	for y := int32(-4); y < 4; y++ {
		must(h.LoadLevel(t.Context(), lod.Key{Level: 1, Pos: coord{Y: y}}))
	}
	if n := w.loads.Load() - before; n != 4*16 {
		t.Errorf("%d fine chunks were loaded", n)
	}
}
