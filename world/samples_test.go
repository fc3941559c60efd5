package world_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/anvil"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func open(t *testing.T, path string) world.World {
	t.Helper()
	w, err := world.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func voxelAt(t *testing.T, w world.World, p [3]int64) voxel.Voxel {
	t.Helper()
	c, x, y, z := voxel.Locate(p[0], p[1], p[2])
	chunk, err := w.Load(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return chunk.At(x, y, z)
}

// fnv continues an FNV-1a hash with a little-endian int32.
func fnv(h uint32, v int64) uint32 {
	for shift := 0; shift < 32; shift += 8 {
		h = (h ^ uint32(byte(v>>shift))) * 16777619
	}
	return h
}

// measure loads every chunk within a world's bounds.
func measure(t *testing.T, w world.World) samples.Values {
	t.Helper()
	got := samples.Values{
		Min: [3]int64{math.MaxInt64, math.MaxInt64, math.MaxInt64},
		Max: [3]int64{math.MinInt64, math.MinInt64, math.MinInt64},
	}
	var shape, colors uint32
	bounds, _ := w.Bounds()
	for c := range bounds.All() {
		chunk, err := w.Load(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		if v, uniform := chunk.Uniform(); uniform && v == 0 {
			continue
		}
		got.Chunks++
		const size = voxel.ChunkSize
		for i := range voxel.ChunkVolume {
			x, y, z := i%size, i/size%size, i/size/size
			v := chunk.At(x, y, z)
			if v == 0 {
				continue
			}
			h := uint32(2166136261)
			for axis, p := range [3]int64{int64(c.X)*size + int64(x), int64(c.Y)*size + int64(y), int64(c.Z)*size + int64(z)} {
				got.Min[axis], got.Max[axis], h = min(got.Min[axis], p), max(got.Max[axis], p), fnv(h, p)
			}
			rgb := w.Color(v)
			got.Voxels, shape, colors = got.Voxels+1, shape+h, colors+(uint32(rgb.R)<<16|uint32(rgb.G)<<8|uint32(rgb.B))
		}
	}
	got.Shape, got.Colors = fmt.Sprintf("%08x", shape), &colors
	return got
}

func TestEverySampleGivesItsExpectedValues(t *testing.T) {
	for name, want := range samples.Expected(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if want.Error != "" {
				if _, err := world.Open(samples.Path(t, name)); err == nil || !strings.Contains(err.Error(), want.Error) {
					t.Fatalf("got error %v, want %q", err, want.Error)
				}
				return
			}
			w := open(t, samples.Path(t, name))
			got := measure(t, w)
			if want.Colors == nil {
				got.Colors = nil
			}
			minecraft, isAnvil := w.(*anvil.World)
			for _, p := range want.Probes {
				v := voxelAt(t, w, p.At)
				if c := w.Color(v); !isAnvil {
					p.Is = fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
				} else if v != anvil.Material(p.Is) || v == anvil.Material("mod:xyzzy") {
					p.Is = fmt.Sprint("material ", v)
				}
				got.Probes = append(got.Probes, p)
			}
			if isAnvil {
				n, err := minecraft.Census(t.Context())
				if err != nil || n.Damaged > 0 {
					t.Errorf("census %+v, %v", n, err)
				}
				got.Columns, got.Unfinished, got.DataVersion = n.Columns, n.Unfinished, n.DataVersion
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestEveryOddFileGivesItsValue(t *testing.T) {
	type value struct {
		voxels int
		is     string // the block or the colour of all of them
	}
	stone := value{4096, "stone"}
	for name, want := range map[string]value{
		"wide-indexes": stone, "status-mobs-spawned": stone, "status-spawn": stone, "retrogen": stone, "short-length": stone,
		"short-palette.vox": {1, "c81e1e"}, "voxel-outside-size.vox": {voxels: 1}, "empty-scene.vox": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := open(t, samples.Path(t, "odd/"+name))
			got := measure(t, w)
			if got.Voxels != want.voxels {
				t.Fatalf("%d voxels, want %d", got.Voxels, want.voxels)
			}
			if want == stone {
				c := w.Color(anvil.Material("stone"))
				if got.Min != [3]int64{} || got.Max != [3]int64{15, 15, 15} || *got.Colors != 4096*(uint32(c.R)<<16|uint32(c.G)<<8|uint32(c.B)) {
					t.Errorf("got %+v", got)
				}
			} else if color := fmt.Sprintf("%06x", *got.Colors); want.is != "" && color != want.is {
				t.Errorf("the colour is %s, want %s", color, want.is)
			}
		})
	}
}

func TestModpackSamplesGiveTheirBlocks(t *testing.T) {
	for name, want := range map[string]struct{ plain, described [2]string }{
		"jeid":        {[2]string{"stone", "unknown"}, [2]string{"stone", "unknown"}},
		"blocks16":    {[2]string{"stone", "unknown"}, [2]string{"stone", "unknown"}},
		"forge-names": {[2]string{"unknown", "unknown"}, [2]string{"water", "oak_leaves"}},
	} {
		plain := open(t, samples.Path(t, "odd/"+name))
		for w, blocks := range map[world.World][2]string{plain: want.plain, world.Describe(plain): want.described} {
			if got := measure(t, w); got.Voxels != 2048 || got.Min != [3]int64{} || got.Max != [3]int64{15, 7, 15} {
				t.Errorf("%s: got %+v", name, got)
			}
			for y := range int64(8) {
				if got := voxelAt(t, w, [3]int64{y, y, 15 - y}); got != anvil.Material(blocks[y/4]) {
					t.Errorf("%s: material %d at y = %d, want %s", name, got, y, blocks[y/4])
				}
			}
		}
	}
}

func TestStudyHasGlassAndLamps(t *testing.T) {
	w := world.Describe(open(t, samples.Path(t, "vox/study.vox")))
	if glass, lamp, wall := w.Material(192), w.Material(194), w.Material(1); glass.Transparency != 0.96 || lamp.Emission != 1 || wall != (voxel.Material{Color: w.Color(1)}) {
		t.Errorf("glass %+v, lamp %+v, wall %+v", glass, lamp, wall)
	}
}

func TestDescribedMinecraftWorldDiffersOnlyInLooks(t *testing.T) {
	for _, name := range []string{"anvil/prismarine-1.12.2", "anvil/prismarine-1.16"} {
		plain := open(t, samples.Path(t, name))
		w, small := world.Describe(plain), 0
		c, _, _, _ := voxel.Locate(int64(w.Focus().Target.X), 0, int64(w.Focus().Target.Z))
		for c := range (streaming.Box{Min: streaming.Coord{X: c.X - 1, Z: c.Z - 1}, Max: streaming.Coord{X: c.X + 1, Y: 2, Z: c.Z + 1}}).All() {
			before := must(plain.Load(t.Context(), c)).Voxels()
			for i, v := range must(w.Load(t.Context(), c)).Voxels() {
				m := w.Material(v)
				if m.Color != plain.Color(before[i]) || m.Color != w.Color(v) {
					t.Fatalf("%s: material %d is %v, and was %v", name, v, m.Color, plain.Color(before[i]))
				}
				if m.Shape != (voxel.Shape{}) {
					small++
				}
			}
		}
		if small == 0 {
			t.Errorf("%s has no grass, flower or torch near its start", name)
		}
	}
}

func TestEverySampleHasItsFocusOnItsVoxels(t *testing.T) {
	corner := func(p [3]int64, add int64) streaming.Vec3 {
		return streaming.Vec3{X: float64(p[0] + add), Y: float64(p[1] + add), Z: float64(p[2] + add)}
	}
	ordered := func(a, b streaming.Vec3) bool { return a.X <= b.X && a.Y <= b.Y && a.Z <= b.Z }
	for name, want := range samples.Expected(t) {
		if want.Error != "" {
			continue
		}
		w := open(t, samples.Path(t, name))
		f, lo, hi := w.Focus(), corner(want.Min, 0), corner(want.Max, 1)
		if !ordered(lo, f.Min) || !ordered(f.Min, f.Target) || !ordered(f.Target, f.Max) || !ordered(f.Max, hi) {
			t.Errorf("%s: focus %+v is not within %v to %v", name, f, lo, hi)
		}
		if f.Object {
			if f.Max != hi || f.Min.X != lo.X || f.Min.Z != lo.Z {
				t.Errorf("%s: focus %+v does not frame %v to %v", name, f, lo, hi)
			}
			continue
		}
		x, y, z := int64(math.Floor(f.Target.X)), int64(f.Target.Y), int64(math.Floor(f.Target.Z))
		if voxelAt(t, w, [3]int64{x, y, z}) != 0 || voxelAt(t, w, [3]int64{x, y - 1, z}) == 0 {
			t.Errorf("%s: target %v is not on the surface", name, f.Target)
		}
	}
}
