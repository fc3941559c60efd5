package world_test

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

type coord = streaming.Coord

// specks is a stamped world of a few single voxels, far apart. Every one of them
// must show at every level, and nothing else may.
type specks struct {
	voxels  map[[3]int64]voxel.Voxel
	stamps  map[int32]int // by chunk X / 16
	loads   atomic.Int64
	onLoad  func(context.Context, coord) error
	regions []streaming.Box
}

func newSpecks() *specks {
	w := &specks{stamps: map[int32]int{}, voxels: map[[3]int64]voxel.Voxel{
		{0, 0, 0}: 1, {-1, -1, -1}: 2, {511, 70, 300}: 3, {-1500, -64, 40}: 4, {2100, 3000, -5}: 5,
	}}
	for p := range w.voxels {
		c, _, _, _ := voxel.Locate(p[0], p[1], p[2])
		w.regions = append(w.regions, streaming.Box{Min: coord{X: c.X &^ 15, Y: c.Y, Z: c.Z &^ 15}, Max: coord{X: c.X | 15, Y: c.Y, Z: c.Z | 15}})
	}
	return w
}

func (w *specks) Load(ctx context.Context, c coord) (*voxel.Chunk, error) {
	w.loads.Add(1)
	if w.onLoad != nil {
		if err := w.onLoad(ctx, c); err != nil {
			return nil, err
		}
	}
	return w.want(lod.Key{Pos: c}), nil
}

func (w *specks) want(k lod.Key) *voxel.Chunk {
	chunk := voxel.Uniform(0)
	for p, v := range w.voxels {
		if c, x, y, z := voxel.Locate(p[0]>>k.Level, p[1]>>k.Level, p[2]>>k.Level); c == k.Pos {
			chunk.Set(x, y, z, v)
		}
	}
	return chunk
}

func (w *specks) Areas() []streaming.Box { return w.regions }
func (w *specks) Stamp(b streaming.Box) (string, error) {
	return fmt.Sprint(w.stamps[b.Min.X>>4]), nil
}

func (*specks) Bounds() (streaming.Box, bool) {
	return streaming.Box{Min: coord{X: -48, Y: -2, Z: -16}, Max: coord{X: 79, Y: 93, Z: 15}}, true
}
func (*specks) Color(voxel.Voxel) color.RGBA { return color.RGBA{A: 255} }
func (*specks) Focus() voxel.Focus           { return voxel.Focus{} }
func (*specks) ID() string                   { return "specks" }
func (*specks) Close() error                 { return nil }

const chunksPerArea = 256

func horizon(tb testing.TB, w world.World, cfg world.HorizonConfig) *world.Horizon {
	tb.Helper()
	h, err := world.NewHorizon(w, cfg)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { h.Close() })
	return h
}

func built(tb testing.TB, w world.World, cache string) *world.Horizon {
	tb.Helper()
	h := horizon(tb, w, world.HorizonConfig{CacheDir: cache, Workers: 2})
	if err := h.Wait(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	return h
}

func sameVoxels(a, b *voxel.Chunk) bool {
	var inA, inB [voxel.ChunkVolume]voxel.Voxel
	a.CopyTo(&inA)
	b.CopyTo(&inB)
	return inA == inB
}

// check compares the chunks at and beside each speck, at every level but 0.
func (w *specks) check(t *testing.T, h *world.Horizon) {
	t.Helper()
	for p := range w.voxels {
		c, _, _, _ := voxel.Locate(p[0], p[1], p[2])
		for level := uint8(1); level < 9; level++ {
			k := lod.Key{Pos: c}.Ancestor(level)
			for _, k := range []lod.Key{k, {Level: level, Pos: coord{X: k.Pos.X + 1, Y: k.Pos.Y, Z: k.Pos.Z}}} {
				if got, err := h.LoadLevel(t.Context(), k); err != nil || !sameVoxels(got, w.want(k)) {
					t.Errorf("chunk %v is wrong; error %v", k, err)
				}
			}
		}
	}
}

func tileFiles(cache string) []string { return must(filepath.Glob(filepath.Join(cache, "*", "*"))) }

func TestHorizonIsRightWhileItIsBuiltAndLoadsNothingFromItsCache(t *testing.T) {
	t.Parallel()
	w, cache := newSpecks(), t.TempDir()
	h := horizon(t, w, world.HorizonConfig{CacheDir: cache, Workers: 2})
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() { w.check(t, h) })
	}
	wg.Wait()
	if done, total := h.Progress(); done != 4 || total != 4 || h.Err() != nil || len(tileFiles(cache)) != 4 {
		t.Errorf("%d of %d, error %v, files %v", done, total, h.Err(), tileFiles(cache))
	}
	again := newSpecks()
	again.check(t, horizon(t, again, world.HorizonConfig{CacheDir: cache, NoWait: true}))
	if n := again.loads.Load(); n > 0 {
		t.Errorf("%d fine chunks were loaded", n)
	}
}

func TestOnlyTheStalePartOfACacheIsRebuilt(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	built(t, newSpecks(), cache)
	w := newSpecks()
	w.voxels[[3]int64{-1500, -64, 40}], w.stamps[-3] = 9, 1
	w.check(t, built(t, w, cache))
	if n := w.loads.Load(); n != chunksPerArea {
		t.Errorf("%d fine chunks were loaded", n)
	}
}

// ghostly makes one of the specks invisible.
type ghostly struct{ *specks }

func (ghostly) Material(v voxel.Voxel) voxel.Material { return voxel.Material{Invisible: v == 1} }

func TestCacheIsNotUsedForOtherMaterials(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	built(t, world.Describe(newSpecks()), cache)
	if len(tileFiles(cache)) == 0 {
		t.Error("Describe hides that the world is stamped")
	}
	if v := must(built(t, ghostly{newSpecks()}, cache).LoadLevel(t.Context(), lod.Key{Level: 3})).At(0, 0, 0); v != 0 {
		t.Errorf("the invisible voxel is %d", v)
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"empty":  func([]byte) []byte { return nil },
		"cut":    func(b []byte) []byte { return b[:len(b)-1] },
		"header": func(b []byte) []byte { b[50]++; return b },
		"record": func(b []byte) []byte { b[len(b)-3]++; return b },
	} {
		t.Run(name, func(t *testing.T) {
			cache := t.TempDir()
			built(t, newSpecks(), cache)
			for _, path := range tileFiles(cache) {
				if err := os.WriteFile(path, damage(must(os.ReadFile(path))), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			first, second := newSpecks(), newSpecks()
			first.check(t, built(t, first, cache))
			if second.check(t, built(t, second, cache)); second.loads.Load() > 0 {
				t.Error("the cache was not mended")
			}
		})
	}
}

func TestCacheThatIsDeletedAgainAndAgainIsGivenUp(t *testing.T) {
	t.Parallel()
	w, cache := newSpecks(), filepath.Join(t.TempDir(), "cache")
	h := built(t, w, cache)
	for range 2 {
		if err := os.RemoveAll(cache); err != nil {
			t.Fatal(err)
		}
		w.check(t, h)
	}
	if files := tileFiles(cache); len(files) > 0 {
		t.Errorf("it still writes %v", files)
	}
}

func TestUnwritableCacheOnlyCostsTime(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file") // permissions would not stop root
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	w := newSpecks()
	h := built(t, w, file)
	if w.check(t, h); !strings.Contains(fmt.Sprint(h.Err()), "cannot be cached") {
		t.Errorf("the warning is %v", h.Err())
	}
}

func TestFineChunkThatFailsIsAHoleAndIsNotCached(t *testing.T) {
	t.Parallel()
	cache, w := t.TempDir(), newSpecks()
	w.onLoad = func(_ context.Context, c coord) error {
		switch c {
		case coord{}:
			return errors.New("bad sector")
		case coord{X: 5}:
			panic("bug")
		}
		return nil
	}
	h := built(t, w, cache)
	delete(w.voxels, [3]int64{})
	if w.check(t, h); !strings.Contains(fmt.Sprint(h.Err()), "bad sector") {
		t.Errorf("the warning is %v", h.Err())
	}
	mended := newSpecks()
	mended.check(t, built(t, mended, cache))
}

func TestNoWaitSaysNotReadyAndTheNearestPartIsBuiltFirst(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w, gate := newSpecks(), make(chan struct{})
		var order []int32
		w.onLoad = func(_ context.Context, c coord) error {
			if c.Y != 2 && c.X&15 == 15 && c.Z&15 == 15 { // one chunk of each part
				<-gate
				order = append(order, c.X>>4)
			}
			return nil
		}
		h := horizon(t, w, world.HorizonConfig{CacheDir: t.TempDir(), Workers: 1, NoWait: true})
		synctest.Wait()
		if _, err := h.LoadLevel(t.Context(), lod.Key{Level: 6}); !errors.Is(err, lod.ErrNotReady) {
			t.Errorf("level 6: %v", err)
		}
		if chunk, err := h.LoadLevel(t.Context(), lod.Key{Level: 1}); err != nil || chunk.At(0, 0, 0) != 1 {
			t.Errorf("level 1: %v", err)
		}
		if done, total := h.Progress(); done != 0 || total != 4 {
			t.Errorf("%d of %d", done, total)
		}
		h.Prefer(streaming.Vec3{X: -2000})
		close(gate)
		if err := h.Wait(t.Context()); err != nil || !slices.Equal(order, []int32{0, -3, -1, 4}) {
			t.Errorf("order %v, error %v", order, err)
		}
		w.check(t, h)
	})
}

func TestWaitingEndsWithItsContextOrWithClose(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := newSpecks()
		w.onLoad = func(ctx context.Context, _ coord) error { <-ctx.Done(); return ctx.Err() }
		h := horizon(t, w, world.HorizonConfig{CacheDir: t.TempDir(), Workers: 1})
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := h.LoadLevel(ctx, lod.Key{Level: 5}); !errors.Is(err, context.DeadlineExceeded) || !errors.Is(h.Wait(ctx), context.DeadlineExceeded) {
			t.Errorf("past the deadline: %v", err)
		}
		time.AfterFunc(time.Second, func() { h.Close() })
		_, err := h.LoadLevel(t.Context(), lod.Key{Level: 5, Pos: coord{X: -1, Y: -1, Z: -1}})
		if !errors.Is(err, fs.ErrClosed) || !errors.Is(h.Wait(t.Context()), fs.ErrClosed) || h.Err() != nil {
			t.Errorf("closed: %v, warning %v", err, h.Err())
		}
	})
}

// bare hides all but the methods of World, and can give other bounds.
type bare struct {
	world.World
	bounds *streaming.Box
}

func (b bare) Bounds() (streaming.Box, bool) {
	if b.bounds != nil {
		return *b.bounds, true
	}
	return b.World.Bounds()
}

func TestWorldWithoutStampsIsReducedInMemory(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	h := built(t, bare{newSpecks(), &streaming.Box{Min: coord{X: -9, Y: -2, Z: -9}, Max: coord{X: 9, Y: 2, Z: 9}}}, cache)
	if v := must(h.LoadLevel(t.Context(), lod.Key{Level: 7, Pos: coord{X: -1, Y: -1, Z: -1}})).At(31, 31, 31); v != 2 || len(tileFiles(cache)) > 0 {
		t.Errorf("material %d, files %v", v, tileFiles(cache))
	}
	for _, k := range []lod.Key{{Level: 1, Pos: coord{X: math.MaxInt32}}, {Level: 15, Pos: coord{Y: math.MinInt32}}} {
		if !sameVoxels(must(h.LoadLevel(t.Context(), k)), voxel.Uniform(0)) {
			t.Errorf("chunk %v is not empty", k)
		}
	}
	if _, err := h.LoadLevel(t.Context(), lod.Key{Level: 200}); err == nil {
		t.Error("level 200 loads")
	}
	if _, err := world.NewHorizon(bare{World: terrain.New(1)}, world.HorizonConfig{}); !strings.Contains(fmt.Sprint(err), "endless") {
		t.Errorf("an endless world: %v", err)
	}
}

func TestTerrainPassesThroughAndATowerFoldsIntoEveryLevel(t *testing.T) {
	t.Parallel()
	w := terrain.New(1)
	h := built(t, world.Describe(w), t.TempDir())
	k := lod.Key{Pos: coord{X: -1, Y: 7, Z: 2}}
	child := must(h.LoadLevel(t.Context(), k))
	child.Set(5, 5, 5, 999)
	for ; k.Level < 6; k = k.Parent() {
		parent := must(h.LoadLevel(t.Context(), k.Parent()))
		if !sameVoxels(parent, must(w.LoadLevel(t.Context(), k.Parent()))) {
			t.Errorf("chunk %v is not the terrain's", k.Parent())
		}
		h.Fold(&parent, child, k)
		n := k.Level + 1
		if _, x, y, z := voxel.Locate(-27>>n, 229>>n, 69>>n); parent.At(x, y, z) != 999 {
			t.Fatalf("the edit is gone at level %d", n)
		}
		child = parent
	}
}

func TestEveryVoxelOfASceneShowsAtEveryLevel(t *testing.T) {
	for _, name := range []string{"vox/study.vox", "vox/test-transform.vox"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := open(t, samples.Path(t, name))
			h, described := built(t, w, t.TempDir()), w.(world.Described)
			bounds, _ := w.Bounds()
			coarse := map[lod.Key]*voxel.Chunk{}
			for c := range bounds.All() {
				voxels := must(w.Load(t.Context(), c)).Voxels()
				for i := 0; i < len(voxels); i += 37 {
					if voxels[i] == 0 || described.Material(voxels[i]).Shape != (voxel.Shape{}) {
						continue
					}
					for level := uint8(1); level < 7; level++ {
						pos, x, y, z := voxel.Locate((int64(c.X)*32+int64(i%32))>>level, (int64(c.Y)*32+int64(i/32%32))>>level, (int64(c.Z)*32+int64(i/1024))>>level)
						k := lod.Key{Level: level, Pos: pos}
						if coarse[k] == nil {
							coarse[k] = must(h.LoadLevel(t.Context(), k))
						}
						if coarse[k].At(x, y, z) == 0 {
							t.Fatalf("voxel %d of chunk %v is gone from %v", i, c, k)
						}
					}
				}
			}
			if len(coarse) < 6 {
				t.Errorf("only %d chunks were looked at", len(coarse))
			}
		})
	}
}

func TestChangedRegionFileIsNoticedAndTheWorldsFolderIsNotWritten(t *testing.T) {
	home, dir := t.TempDir(), t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	region := must(os.ReadFile(samples.Path(t, "anvil/prismarine-1.12.2/region/r.0.-1.mca")))
	path, stamp := filepath.Join(dir, "r.0.-1.mca"), time.Unix(1e9, 0)
	top := func(data []byte) *voxel.Chunk {
		// The size and the time stay the same, and so does the ID, which comes from the other file.
		if err := errors.Join(os.WriteFile(path, data, 0o644), os.Chtimes(path, stamp, stamp)); err != nil {
			t.Fatal(err)
		}
		return must(built(t, open(t, dir), "").LoadLevel(t.Context(), lod.Key{Level: 4, Pos: coord{Z: -1}}))
	}
	if err := os.WriteFile(filepath.Join(dir, "r.0.0.mca"), region, 0o644); err != nil {
		t.Fatal(err)
	}
	before := top(region)
	clear(region[4*32*30 : 4*32*31]) // a row of columns
	if sameVoxels(before, top(region)) {
		t.Error("the columns that were removed still show")
	}
	cache := filepath.Join(must(os.UserCacheDir()), "chunkstream", "levels")
	if len(must(os.ReadDir(dir))) != 2 || len(tileFiles(cache)) != 2 {
		t.Errorf("the world has %v, and the cache %v", must(os.ReadDir(dir)), tileFiles(cache))
	}
}

func TestLevelsCoverTheWorld(t *testing.T) {
	t.Parallel()
	wide := func(chunks int32) world.World {
		return bare{newSpecks(), &streaming.Box{Min: coord{X: -5, Y: -64}, Max: coord{X: chunks - 6, Y: 63}}}
	}
	study := open(t, samples.Path(t, "vox/study.vox"))
	for i, c := range []struct {
		w            world.World
		radius, want int
	}{
		{terrain.New(1), 8, 7}, {bare{World: terrain.New(1)}, 8, 1},
		{wide(9), 8, 1}, {wide(10), 8, 2}, {wide(320), 8, 7}, {wide(320), 20, 5}, {wide(math.MaxInt32), 0, lod.MaxLevels},
		{study, 8, 1}, {study, 4, 2},
	} {
		if got := world.Levels(c.w, c.radius); got != c.want {
			t.Errorf("case %d: %d levels, want %d", i, got, c.want)
		}
	}
}
