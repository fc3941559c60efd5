package world_test

import (
	"hash/crc32"
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// released holds what the first release gave for each sample that it opened: the
// ID, and a checksum of every chunk and every colour. Saved edits rely on both.
// The checksum is 0 where that release misread the file.
var released = map[string]struct {
	id  string
	sum uint32
}{
	"anvil/go-mc-1.18":                  {"anvil a4beb2a4c92d840b6e4c487cf6f167c8", 0xc5ab3cf3},
	"anvil/prismarine-1.12.2":           {"anvil e354a619a0a34510b734d26e33a0f504", 0x71773f03},
	"anvil/prismarine-1.13.2":           {"anvil cfa4ff12453cdb16061e3bd39bb0f333", 0x326831c0},
	"anvil/prismarine-1.16":             {"anvil 2058f0a84e55120327544d32b045e7a7", 0x143608c9},
	"anvil/prismarine-1.17.1":           {"anvil 9b34318f06e826e0232e692f3ff9cd88", 0x418cf4c3},
	"anvil/prismarine-1.21.1":           {"anvil 8d46545908ab7026059d51cc2a817b84", 0xd464c47e},
	"vox/animation.0.99.7.1.vox":        {"vox 8fa511ea2a5fc361679f65ab5566bdcb", 0xbf8aae35},
	"vox/axes.vox":                      {"vox cd686ce1fd0d66975d4fb97a20fff1fb", 0xc2c0a9ac},
	"vox/cloud.vox":                     {"vox d89b6fc5f931ca599f143b139c100049", 0xd41b1076},
	"vox/metal-material.vox":            {"vox 76dd8be5c3503a1773fd5240e88dd7a8", 0xc1a09ace},
	"vox/scene_house.vox":               {"vox ff3ea0c3a8eadc8508994712af5924e8", 0xac8264ed},
	"vox/scene_sumo.vox":                {"vox 5d397becfa381fcdcd81e83aa99e41f4", 0x2ffaed02},
	"vox/study.vox":                     {"vox 0621406655a756ed302b3159b6a1d72e", 0x86a07284},
	"vox/test-transform.vox":            {"vox 5227eb843509a4c8a5f8cb0849957425", 0xcf51e334},
	"vox/test.vox":                      {"vox ba2dc61bea7023dad8e86058b5b3cddb", 0x438f8fe8},
	"vox/test_multiple_model_scene.vox": {"vox 25f1ecf6502d6308d766409e5240c35c", 0x29857232},
	"odd/retrogen":                      {"anvil 4eb9d52991fffe242261464a4cc83f7a", 0},
	"odd/short-length":                  {"anvil 81a84db7d01f4118f46f483912076463", 0},
	"odd/status-mobs-spawned":           {"anvil 4bc8ad5eef6b373cbc889a4664c3434c", 0},
	"odd/status-spawn":                  {"anvil b94d2a3cfce5e48ca59d7def7eac632c", 0},
	"odd/wide-indexes":                  {"anvil 2a315fb3203de15c2ce0647406306009", 0},
}

func TestIDsVoxelsAndColoursAreThoseOfTheFirstRelease(t *testing.T) {
	for name, want := range released {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := open(t, samples.Path(t, name))
			if w.ID() != want.id || world.Describe(w).ID() != want.id {
				t.Errorf("the ID is %q, want %q", w.ID(), want.id)
			}
			if want.sum == 0 || testing.Short() {
				return
			}
			hash := crc32.NewIEEE()
			bounds, _ := w.Bounds()
			for c := range bounds.All() {
				hash.Write(must(voxel.Codec{}.Encode(must(w.Load(t.Context(), c)))))
			}
			for v := range math.MaxUint16 + 1 {
				c := w.Color(voxel.Voxel(v))
				hash.Write([]byte{c.R, c.G, c.B, c.A})
			}
			if got := hash.Sum32(); got != want.sum {
				t.Errorf("the checksum is %#08x, want %#08x", got, want.sum)
			}
		})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
