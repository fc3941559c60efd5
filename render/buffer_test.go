package render

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// memoryDevice keeps its arrays in main memory, and counts the work that it is given.
type memoryDevice struct {
	gpu.Device
	room          int // for one array
	made, written int // in this frame: arrays, and words
	open          int
}

type memoryWords struct {
	gpu.Words
	device *memoryDevice
	words  []uint32
}

func (d *memoryDevice) Limits() gpu.Limits { return gpu.Limits{Words: 1 << 27} }

func (d *memoryDevice) NewWords(n int) (gpu.Words, error) {
	d.made++
	if n > d.room {
		return nil, gpu.ErrNoMemory
	}
	d.open++
	return &memoryWords{device: d, words: make([]uint32, n)}, nil
}

func (w *memoryWords) Put(at int, words []uint32) {
	w.device.written += copy(w.words[at:at+len(words)], words)
}

func (w *memoryWords) Close() { w.device.open-- }

func (b *buffer) holds(h *atlas.Heap) bool {
	for at := 0; at < h.Len(); at += len(h.From(at)) {
		if want := h.From(at); !slices.Equal(b.current.words.(*memoryWords).words[at:][:len(want)], want) {
			return false
		}
	}
	return true
}

// noisy returns a few chunks that each take about 17,000 words of materials.
func noisy(random *rand.Rand) (all []*voxel.Chunk) {
	for range 5 {
		voxels := new([voxel.ChunkVolume]voxel.Voxel)
		for i := range voxels {
			voxels[i] = voxel.Voxel(1 + random.IntN(300))
		}
		all = append(all, voxel.FromVoxels(voxels))
	}
	return all
}

func TestNoFrameUploadsTheAtlasAgainAsItGrows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	d, s, samples := &memoryDevice{room: 1 << 27}, newStore(Config{Color: hashColor}, MaxCells), noisy(random)
	var uploaded textures
	growths := 0
	for slot := range 300 {
		// One chunk arrives, and an older one is edited, also while a larger array is being filled.
		for _, slot := range []int{slot, random.IntN(slot + 1)} {
			s.atlas.Put(slot, atlas.Place{Pos: streaming.Coord{X: int32(slot)}}, samples[random.IntN(len(samples))])
		}
		s.atlas.Build()
		before := uploaded.materials.current.size
		d.made, d.written = 0, 0
		must(t, uploaded.upload(d, s))
		if d.written > fillWords+80_000 || (slot > 0 && d.made > 1) {
			t.Fatalf("with %d chunks, a frame makes %d arrays and writes %d words", slot, d.made, d.written)
		}
		if uploaded.materials.current.size != before {
			growths++
			if !uploaded.materials.holds(s.atlas.Materials()) || !uploaded.blocks.holds(s.atlas.Blocks()) {
				t.Fatalf("with %d chunks, the device has other words than the atlas", slot)
			}
		}
	}
	uploaded.close()
	if words := s.atlas.Materials().Len(); growths < 5 || words < 4*fillWords || d.open != 0 {
		t.Errorf("the atlas grew %d times, to %d words, and left %d arrays open", growths, words, d.open)
	}
}

func TestLackOfMemoryFailsOnlyTheFramesThatNeedItAndLosesNothing(t *testing.T) {
	d, s := &memoryDevice{room: 600_000}, newStore(Config{Color: hashColor}, MaxCells)
	samples := noisy(rand.New(rand.NewPCG(3, 4)))
	var uploaded textures
	var err error
	for slot := 0; err == nil; slot++ {
		s.atlas.Put(slot, atlas.Place{Pos: streaming.Coord{X: int32(slot)}}, samples[slot%len(samples)])
		s.atlas.Build()
		err = uploaded.upload(d, s)
	}
	if !errors.Is(err, ErrTooLarge) || s.atlas.Materials().Len() <= uploaded.materials.current.size {
		t.Fatalf("with %d words in an array of %d: %v", s.atlas.Materials().Len(), uploaded.materials.current.size, err)
	}
	d.room *= 2
	must(t, uploaded.upload(d, s))
	if !uploaded.materials.holds(s.atlas.Materials()) {
		t.Error("the device has other words than the atlas")
	}
}
