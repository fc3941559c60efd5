package world_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const foldedLevels = 7

type point = [3]int64

// site keeps the chunks above its edits, and folds them as a pyramid does.
type site struct {
	t      *testing.T
	h      *world.Horizon
	chunks map[lod.Key]*voxel.Chunk
	dirty  map[lod.Key]bool
}

func newSite(t *testing.T, h *world.Horizon) *site {
	return &site{t, h, map[lod.Key]*voxel.Chunk{}, map[lod.Key]bool{}}
}

func (s *site) chunk(k lod.Key) *voxel.Chunk {
	if s.chunks[k] == nil {
		s.chunks[k] = must(s.h.LoadLevel(s.t.Context(), k))
	}
	return s.chunks[k]
}

// at returns the voxel of a level that lies over a fine one.
func (s *site) at(level uint8, p point) voxel.Voxel {
	pos, x, y, z := voxel.Locate(p[0]>>level, p[1]>>level, p[2]>>level)
	return s.chunk(lod.Key{Level: level, Pos: pos}).At(x, y, z)
}

func (s *site) set(p point, v voxel.Voxel) {
	pos, x, y, z := voxel.Locate(p[0], p[1], p[2])
	s.chunk(lod.Key{Pos: pos}).Set(x, y, z, v)
	s.dirty[lod.Key{Pos: pos}] = true
}

func eachPoint(corner, size point, do func(point)) {
	for i := range size[0] * size[1] * size[2] {
		do(point{corner[0] + i%size[0], corner[1] + i/size[0]%size[1], corner[2] + i/size[0]/size[1]})
	}
}

// fill sets a box, and folds.
func (s *site) fill(corner, size point, v voxel.Voxel) {
	eachPoint(corner, size, func(p point) { s.set(p, v) })
	s.fold()
}

func (s *site) fold() {
	for range foldedLevels - 1 {
		parents := map[lod.Key]bool{}
		for k := range s.dirty {
			parent := s.chunk(k.Parent())
			s.h.Fold(&parent, s.chunks[k], k)
			s.chunks[k.Parent()], parents[k.Parent()] = parent, true
		}
		s.dirty = parents
	}
	clear(s.dirty)
}

// changes returns the voxels of each level that are not the world's own, in voxels of that level.
func (s *site) changes() (changed [foldedLevels]map[point]bool) {
	var now, was [voxel.ChunkVolume]voxel.Voxel
	for k, chunk := range s.chunks {
		chunk.CopyTo(&now)
		must(s.h.LoadLevel(s.t.Context(), k)).CopyTo(&was)
		for i := range now {
			if now[i] == was[i] {
				continue
			}
			if changed[k.Level] == nil {
				changed[k.Level] = map[point]bool{}
			}
			changed[k.Level][point{int64(k.Pos.X)*32 + int64(i%32), int64(k.Pos.Y)*32 + int64(i/32%32), int64(k.Pos.Z)*32 + int64(i/1024)}] = true
		}
	}
	return changed
}

func (s *site) changeCounts() (counts [foldedLevels]int) {
	for level, changed := range s.changes() {
		counts[level] = len(changed)
	}
	return counts
}

func TestAnEditThatChangesNothingChangesNoLevel(t *testing.T) {
	t.Parallel()
	s := newSite(t, built(t, terrain.New(7), ""))
	p := point{0, 0, -1}
	s.fill(p, point{1, 1, 1}, s.at(0, p))
	if counts := s.changeCounts(); counts != [foldedLevels]int{} {
		t.Errorf("%v voxels changed at levels 0 to 6", counts)
	}
}

func TestEditsChangeOnlyTheVoxelsAboveThemAndUndoingRestoresThose(t *testing.T) {
	t.Parallel()
	hills := newTiled(4, -2, 1, func(x, y, z int) voxel.Voxel { return layers(int(sand), (x*z)%23-11, int(water), -1)(x, y, z) })
	horizons := []*world.Horizon{built(t, terrain.New(7), ""), built(t, hills, "")}
	properties := gopter.NewProperties(property.Parameters(t, 8))
	properties.Property("any boxes", prop.ForAll(func(seed uint64) string {
		r := rand.New(rand.NewPCG(seed, 0))
		h := horizons[r.IntN(len(horizons))]
		s, before := newSite(t, h), map[point]voxel.Voxel{}
		for range 4 {
			v := []voxel.Voxel{0, 0, brick, water, flower, terrain.Water}[r.IntN(6)]
			corner, size := point{r.Int64N(30) - 10, r.Int64N(30) - 15, r.Int64N(10)}, point{1 + r.Int64N(12), 1 + r.Int64N(12), 1 + r.Int64N(12)}
			eachPoint(corner, size, func(p point) {
				if _, ok := before[p]; !ok {
					before[p] = s.at(0, p)
				}
			})
			s.fill(corner, size, v)
		}

		changed := s.changes()
		for level := 1; level < foldedLevels; level++ {
			above := map[point]bool{}
			for p := range changed[0] {
				above[point{p[0] >> level, p[1] >> level, p[2] >> level}] = true
			}
			for p := range changed[level] {
				if !above[p] {
					return fmt.Sprintf("voxel %v of level %d changed, and none below it", p, level)
				}
			}
		}
		atOnce := newSite(t, h)
		for p := range before {
			atOnce.set(p, s.at(0, p))
		}
		atOnce.fold()
		for k, chunk := range atOnce.chunks {
			if !sameVoxels(chunk, s.chunks[k]) {
				return fmt.Sprintf("%v depends on the order of the edits", k)
			}
		}

		for p, v := range before {
			s.set(p, v)
		}
		s.fold()
		if counts := s.changeCounts(); counts != [foldedLevels]int{} {
			return fmt.Sprintf("%v voxels are not restored", counts)
		}
		return ""
	}, gen.UInt64()))
	properties.TestingRun(t)
}

func TestWhatIsBuiltShowsAtEveryLevelAndWhatIsDugKeepsItsSize(t *testing.T) {
	t.Parallel()
	plain := built(t, newTiled(4, -2, 2, layers(int(sand), 64)), "")
	sea := built(t, newTiled(4, -2, 2, layers(int(sand), 0, int(water), 63)), "")
	for name, c := range map[string]struct {
		h            *world.Horizon
		corner, size point
		v            voxel.Voxel
		probe        point
		lastLevel    uint8 // at which the probe shows the edit; above that nothing changes
	}{
		"a tower of 8 × 8 × 200": {plain, point{12, 64, 20}, point{8, 200, 8}, brick, point{12, 263, 20}, 6},
		"a pier in the sea":      {sea, point{3, 0, 3}, point{1, 64, 1}, brick, point{3, 62, 3}, 6},
		"a paved square":         {plain, point{0, 63, 0}, point{16, 1, 16}, brick, point{5, 63, 5}, 4},
		"one paving stone":       {plain, point{0, 63, 0}, point{1, 1, 1}, brick, point{0, 63, 0}, 0},
		"a flower":               {plain, point{0, 64, 0}, point{9, 1, 9}, flower, point{0, 64, 0}, 0},
		"one dug voxel":          {plain, point{0, 63, 0}, point{1, 1, 1}, 0, point{0, 63, 0}, 0},
		"a wide scrape":          {plain, point{0, 63, 0}, point{40, 1, 40}, 0, point{0, 63, 0}, 0},
		"a pit of 32³":           {plain, point{0, 32, 0}, point{32, 32, 32}, 0, point{16, 40, 16}, 5},
	} {
		s := newSite(t, c.h)
		s.fill(c.corner, c.size, c.v)
		for level, n := range s.changeCounts() {
			if got, shows := s.at(uint8(level), c.probe), uint8(level) <= c.lastLevel; shows && got != c.v || !shows && n > 0 {
				t.Errorf("%s: level %d has material %d, and %d changes", name, level, got, n)
			}
		}
	}
}

func TestClearingAWoodLeavesNothingFloating(t *testing.T) {
	t.Parallel()
	s, corner, size := newSite(t, built(t, terrain.New(1), "")), point{0, 0, 64}, point{64, 32, 64}
	foliage := 0
	eachPoint(corner, size, func(p point) {
		if terrain.KindOf(s.at(0, p)) >= terrain.Leaves {
			foliage++
		}
	})
	s.fill(corner, size, 0)
	for level := uint8(1); level <= 5; level++ {
		left := 0
		eachPoint(point{}, point{size[0] >> level, size[1] >> level, size[2] >> level}, func(p point) {
			if s.at(level, point{corner[0] + p[0]<<level, corner[1] + p[1]<<level, corner[2] + p[2]<<level}) != 0 {
				left++
			}
		})
		if left > 0 || foliage == 0 {
			t.Errorf("after clearing %d voxels of foliage, %d voxels are left at level %d", foliage, left, level)
		}
	}
}

func TestARunOfEditsLoadsTheUneditedChunkOnceAndSeesTheWorldChange(t *testing.T) {
	t.Parallel()
	w := newSpecks()
	s := newSite(t, built(t, bare{w, &streaming.Box{Max: coord{X: 1, Y: 1, Z: 1}}}, ""))
	s.fill(point{9, 9, 9}, point{1, 1, 1}, brick)
	before := w.loads.Load()
	s.fill(point{9, 10, 9}, point{1, 1, 1}, brick)
	if n := w.loads.Load() - before; n != 0 {
		t.Errorf("the second edit loaded %d chunks", n)
	}

	// The world gains just what the player built, and the parent is loaded anew.
	w.voxels[point{9, 9, 9}], w.voxels[point{9, 10, 9}] = brick, brick
	parent := must(s.h.LoadLevel(t.Context(), lod.Key{Level: 1}))
	unedited := parent.Clone()
	s.h.Fold(&parent, s.chunks[lod.Key{}], lod.Key{})
	if !sameVoxels(parent, unedited) {
		t.Error("the fold compares with the world as it was")
	}
}

func TestAnEditStillShowsIfTheUneditedChunkFailsToLoad(t *testing.T) {
	t.Parallel()
	w := newSpecks()
	h := built(t, bare{w, &streaming.Box{Max: coord{X: 1, Y: 1, Z: 1}}}, "")
	w.onLoad = func(context.Context, coord) error { return errors.New("bad sector") }
	var parent *voxel.Chunk
	h.Fold(&parent, voxel.Uniform(brick), lod.Key{})
	if parent.At(15, 15, 15) != brick || parent.At(16, 0, 0) != 0 || !strings.Contains(fmt.Sprint(h.Err()), "bad sector") {
		t.Errorf("the parent has material %d, and the warning is %v", parent.At(15, 15, 15), h.Err())
	}
}
