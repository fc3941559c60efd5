//go:build unix || windows

package store

import (
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// surfaceChunks returns n terrain chunks that hold a surface. Those are the ones
// that players edit, and by far the most work to save.
func surfaceChunks(b *testing.B, n int) (coords []streaming.Coord, chunks []*voxel.Chunk) {
	world := terrain.New(1)
	for c := range (streaming.Box{Min: streaming.Coord{X: -12, Y: -2, Z: -12}, Max: streaming.Coord{X: 12, Y: 6, Z: 100}}).All() {
		chunk, err := world.Load(b.Context(), c)
		must(b, err)
		if _, uniform := chunk.Uniform(); !uniform {
			if coords, chunks = append(coords, c), append(chunks, chunk); len(chunks) == n {
				return coords, chunks
			}
		}
	}
	b.Fatalf("only %d chunks hold a surface", len(chunks))
	return nil, nil
}

// BenchmarkSave saves 256 encoded chunks durably, in one call. The baseline gives
// each a transaction of its own, straight on bbolt. Both compress and checksum alike.
func BenchmarkSave(b *testing.B) {
	coords, chunks := surfaceChunks(b, 256)
	var batch []streaming.Record
	for i, chunk := range chunks {
		data, err := voxel.Codec{}.Encode(chunk)
		must(b, err)
		batch = append(batch, streaming.Record{Pos: coords[i], Data: data})
	}
	enc, err := compressor()
	must(b, err)
	db, plain := open(b, tempPath(b)), open(b, tempPath(b)).file.bolt
	var baseline, product []float64
	timed := func(rates *[]float64, save func()) func() {
		return func() {
			start := time.Now()
			save()
			*rates = append(*rates, float64(len(batch))/time.Since(start).Seconds())
		}
	}
	bench.Compare(b, timed(&baseline, func() {
		for _, r := range batch {
			key, packed := recordKey("", r.Pos), pack(enc, r.Data)
			packed.seal(key, 1)
			must(b, plain.Update(func(tx *bolt.Tx) error { return tx.Bucket(chunksBucket).Put(key, packed) }))
		}
	}), timed(&product, func() { must(b, db.Save(b.Context(), batch)) }))
	b.ReportMetric(bench.Median(product), "chunks/s")
	b.ReportMetric(bench.Median(baseline), "baseline-chunks/s")
}
