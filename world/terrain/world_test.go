package terrain

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func around(reach, low, high int32) streaming.Box {
	return streaming.Box{Min: streaming.Coord{X: -reach, Y: low, Z: -reach}, Max: streaming.Coord{X: reach, Y: high, Z: reach}}
}

func load(w *World, c streaming.Coord) *voxel.Chunk {
	chunk, _ := w.Load(context.Background(), c) // it fails only when cancelled
	return chunk
}

func checksum(c *voxel.Chunk) uint32 {
	data, _ := voxel.Codec{}.Encode(c)
	return crc32.ChecksumIEEE(data)
}

func TestNamedMaterialsKeepTheirNumbersAndLeaveTheRestToAGame(t *testing.T) {
	for i, kind := range []voxel.Voxel{Stone, Dirt, Grass, Sand, Water, Snow, Rock, Wood, Leaves, Needles, AutumnLeaves} {
		if int(kind) != 1+16*i || KindOf(kind) != kind || KindOf(kind+15) != kind || kind+15 >= FirstFree {
			t.Errorf("kind %d is %d, and its last shade is of kind %d", i, kind, KindOf(kind+15))
		}
	}
	for _, v := range []voxel.Voxel{0, 177, FirstFree, FirstFree + 5, math.MaxUint16} {
		if KindOf(v) != v {
			t.Errorf("%d is of kind %d", v, KindOf(v))
		}
	}
}

// Saved edits rely on this. If it fails on purpose, raise the number in the landscape's name.
func TestSeedGivesTheSameVoxelsInEveryRelease(t *testing.T) {
	for want, w := range map[string]*World{
		"terrain/1 seed 1: 4735d8fe": New(1), "terrain/1 seed -9223372036854775808: 547009bd": New(math.MinInt64),
		"highlands/1 seed 1: fd860986": NewHighlands(1),
	} {
		chunks := slices.Collect(around(4, -1, 2).All())
		if w.land.name == highlands.name { // its woods, crags and snow are far from the start
			for z := int32(-200); z < 0; z += 2 {
				chunks = append(chunks, streaming.Coord{Y: int32(w.Height(0, int64(z)*size) / size), Z: z})
			}
		}
		var sum uint32
		for _, c := range chunks {
			sum = sum*31 + checksum(load(w, c))
		}
		if got := fmt.Sprintf("%s: %08x", w.ID(), sum); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChunksDoNotDependOnOrderOrGoroutine(t *testing.T) {
	coords := slices.Collect(around(1, -1, 1).All())
	for _, c := range coords {
		c.X -= cacheSide // the same place in the cache
		coords = append(coords, c)
	}
	want, shared := map[streaming.Coord]uint32{}, New(5)
	for _, c := range coords {
		want[c] = checksum(load(&World{land: shared.land, x0: shared.x0, z0: shared.z0}, c))
	}
	var wg sync.WaitGroup
	for n := range 4 {
		wg.Go(func() {
			for i := range coords {
				c := coords[(i*5+n*13)%len(coords)]
				chunk := load(shared, c)
				if checksum(chunk) != want[c] {
					t.Errorf("chunk %v differs", c)
				}
				chunk.Set(0, 0, 0, 999) // it is the caller's own
			}
		})
	}
	wg.Wait()
}

// A chunk that straddles eight others shows any seam, and any chunk wrongly taken to be uniform.
func TestChunksMeetWithoutSeams(t *testing.T) {
	w := New(1)
	const half = size / 2
	for _, c := range slices.Collect(streaming.Box{Min: streaming.Coord{X: -3, Y: -2, Z: -4}, Max: streaming.Coord{X: -1, Y: 3, Z: 0}}.All()) {
		x0, y0, z0 := int64(c.X)*size+half, int64(c.Y)*size+half, int64(c.Z)*size+half
		var straddling [voxel.ChunkVolume]voxel.Voxel
		w.land.column(w.x0+x0, w.z0+z0).draw(&w.land, y0).CopyTo(&straddling)
		var parts [8]*voxel.Chunk
		for i := range int32(8) {
			parts[i] = load(w, streaming.Coord{X: c.X + i&1, Y: c.Y + i>>1&1, Z: c.Z + i>>2})
		}
		for i, want := range straddling {
			x, y, z := i%size+half, i/size%size+half, i/size/size+half
			if got := parts[x/size+y/size*2+z/size*4].At(x%size, y%size, z%size); got != want {
				t.Fatalf("voxel (%d, %d, %d) from the corner of chunk %v is %d or %d", x, y, z, c, got, want)
			}
		}
	}
}

func TestViewHoldsEveryFeatureInAboutOneChunkInTen(t *testing.T) {
	w, view := New(1), around(8, -7, 9)
	var all, mixed, overhangs int
	var seen [len(tints)]bool
	for c := range view.All() {
		all++
		voxels := load(w, c).Voxels()
		if voxels != nil {
			mixed++
		}
		for i, v := range voxels {
			if v == 0 {
				continue
			}
			seen[(v-1)/shades] = true
			if KindOf(v) == Rock && i/size%size > 0 && voxels[i-size] == 0 {
				overhangs++
			}
		}
	}
	if share := float64(mixed) / float64(all); share < 0.08 || share > 0.125 {
		t.Errorf("%d of %d chunks are mixed", mixed, all)
	}
	if i := slices.Index(seen[:], false); i >= 0 {
		t.Errorf("kind %d is not in view", i)
	}
	if overhangs < 1000 {
		t.Errorf("only %d voxels of rock overhang", overhangs)
	}
}

func TestEverySeedStartsOnDryGround(t *testing.T) {
	for seed := range int64(20) {
		w := New(seed)
		f := w.Focus()
		c, x, y, z := voxel.Locate(0, int64(f.Target.Y)-1, 0)
		if v := load(w, c).At(x, y, z); v == 0 || KindOf(v) == Water || f.Target.Y > f.Max.Y {
			t.Errorf("seed %d: focus %+v is on material %d", seed, f, v)
		}
	}
}

func TestTerrainReachesTheEndsOfTheGrid(t *testing.T) {
	w := New(1)
	for _, far := range []int32{math.MinInt32, math.MaxInt32} {
		if load(w, streaming.Coord{X: far, Y: -1, Z: far}).Voxels() == nil && load(w, streaming.Coord{X: far, Z: far}).Voxels() == nil &&
			load(w, streaming.Coord{X: far, Y: 1, Z: far}).Voxels() == nil {
			t.Errorf("no surface at chunk %d", far)
		}
		if v, uniform := load(w, streaming.Coord{Y: far}).Uniform(); !uniform || (v == 0) != (far > 0) {
			t.Errorf("at height %d: material %d, uniform %t", far, v, uniform)
		}
	}
}

func TestEveryMaterialButAirIsOpaque(t *testing.T) {
	w := New(1)
	for v := range math.MaxUint16 + 1 {
		if c := w.Color(voxel.Voxel(v)); (c.A == 255) != (v != 0) {
			t.Fatalf("material %d is %v", v, c)
		}
	}
}

func TestCancelledLoadFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(1).Load(ctx, streaming.Coord{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkGenerateRadius8(b *testing.B) {
	for b.Loop() {
		w := New(1)
		for c := range around(8, -7, 9).All() {
			load(w, c)
		}
	}
}
