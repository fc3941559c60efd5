package world_test

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func liveHeap() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// reportHeap compares the heap that chunks have added with 64 KiB for each that is not uniform.
func reportHeap(b *testing.B, chunks []*voxel.Chunk, heap float64) {
	var mixed float64
	for _, c := range chunks {
		mixed += voxel.Cost(c)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(mixed, "chunks")
	b.ReportMetric(heap/(1<<20), "MiB")
	b.ReportMetric(mixed*2*voxel.ChunkVolume/heap, "x-smaller")
}

// The heap is that of every chunk within radius 8 at each level, and of the terrain that made them.
func BenchmarkHeapOfSevenLevels(b *testing.B) {
	for name, open := range landscapes {
		b.Run(name, func(b *testing.B) {
			before := liveHeap()
			w := open(1)
			var chunks []*voxel.Chunk
			for level := range uint8(7) {
				for c := range (streaming.Box{Min: coord{X: -8, Y: -8, Z: -8}, Max: coord{X: 9, Y: 9, Z: 9}}).All() {
					chunks = append(chunks, must(w.LoadLevel(b.Context(), lod.Key{Level: level, Pos: c})))
				}
			}
			reportHeap(b, chunks, liveHeap()-before)
			runtime.KeepAlive(w)
		})
	}
}

var landscapes = map[string]func(int64) *terrain.World{"lowlands": terrain.New, "highlands": terrain.NewHighlands}

// The world is closed before the heap is read, since its cache of columns has a size of its own.
func BenchmarkHeapOfAMinecraftWorld(b *testing.B) {
	for _, name := range []string{"go-mc-1.18", "prismarine-1.12.2", "prismarine-1.16", "prismarine-1.21.1"} {
		b.Run(name, func(b *testing.B) {
			before := liveHeap()
			w := world.Describe(must(world.Open(samples.Path(b, "anvil/"+name))))
			bounds, _ := w.Bounds()
			var chunks []*voxel.Chunk
			for c := range bounds.All() {
				chunks = append(chunks, must(w.Load(b.Context(), c)))
			}
			w.Close()
			reportHeap(b, chunks, liveHeap()-before)
		})
	}
}

// The baseline is the same terrain in dense chunks.
func BenchmarkQueriesOnPackedChunks(b *testing.B) {
	type getter = func(coord) (*voxel.Chunk, bool)
	type vec = streaming.Vec3
	w, box := terrain.New(1), streaming.Box{Min: coord{X: -4, Y: -2, Z: -4}, Max: coord{X: 3, Y: 5, Z: 3}}
	var packed, dense [8][8][8]*voxel.Chunk
	for c := range box.All() {
		chunk := must(w.Load(b.Context(), c))
		packed[c.X+4][c.Y+2][c.Z+4], dense[c.X+4][c.Y+2][c.Z+4] = chunk, chunk.Clone()
		dense[c.X+4][c.Y+2][c.Z+4].Voxels()
	}
	from := func(chunks *[8][8][8]*voxel.Chunk) getter {
		return func(c coord) (*voxel.Chunk, bool) {
			if !box.Contains(c) {
				return nil, false
			}
			return chunks[c.X+4][c.Y+2][c.Z+4], true
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	var feet, ways [1000]vec
	for i := range feet {
		x, z := r.Int64N(200)-100, r.Int64N(200)-100
		feet[i] = vec{X: float64(x) + r.Float64(), Y: float64(w.Height(x, z)), Z: float64(z) + r.Float64()}
		ways[i] = vec{X: r.NormFloat64(), Y: r.NormFloat64()/4 - 0.1, Z: r.NormFloat64()}
	}
	for name, query := range map[string]func(get getter, at, way vec){
		"Raycast": func(get getter, at, way vec) { voxel.Raycast(get, at.Add(vec{Y: 1.6}), way, 64, nil) },
		"Slide": func(get getter, at, way vec) {
			voxel.Slide(get, at.Sub(vec{X: 0.3, Z: 0.3}), at.Add(vec{X: 0.3, Y: 1.8, Z: 0.3}), way, nil)
		},
	} {
		on := func(get getter) func() {
			return func() {
				for i := range feet {
					query(get, feet[i], ways[i])
				}
			}
		}
		b.Run(name, func(b *testing.B) { bench.Compare(b, on(from(&dense)), on(from(&packed))) })
	}
}
