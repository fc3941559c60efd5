//go:build unix || windows

package store

import (
	"context"
	"errors"
	"slices"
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

// BenchmarkSlowestTickWhileSaving edits 1,000 terrain chunks, has them all saved
// at once, and times every Tick until they are on the disk. Each figure is the
// median of several rounds.
func BenchmarkSlowestTickWhileSaving(b *testing.B) {
	_, chunks := surfaceChunks(b, 1000)
	for _, cause := range []string{"autosave", "unload"} {
		b.Run(cause, func(b *testing.B) {
			var slowest, total []float64
			for range 5 {
				worst, took := timeSaving(b, chunks, cause == "unload")
				slowest, total = append(slowest, worst.Seconds()*1000), append(total, took.Seconds()*1000)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(bench.Median(slowest), "slowest-tick-ms")
			b.ReportMetric(slices.Max(slowest), "worst-round-tick-ms")
			b.ReportMetric(bench.Median(total), "all-saved-ms")
		})
	}
}

func timeSaving(b *testing.B, chunks []*voxel.Chunk, leave bool) (slowest, total time.Duration) {
	box := streaming.Box{Max: streaming.Coord{X: 9, Y: 9, Z: 9}}
	tracker, err := streaming.NewTracker(streaming.Grid{Bounds: &box})
	must(b, err)
	player, err := tracker.Add(streaming.Loader{Radius: 9})
	must(b, err)
	db := open(b, tempPath(b))
	config := streaming.Config[*voxel.Chunk]{
		Source: streaming.SourceFunc[*voxel.Chunk](func(context.Context, streaming.Coord) (*voxel.Chunk, error) {
			return voxel.Uniform(0), nil
		}),
		Codec: voxel.Codec{}, Store: db, Workers: 2, Budget: 256,
	}
	if !leave {
		config.AutosaveTicks = 1
	}
	s, err := streaming.NewStreamer(tracker, config)
	must(b, err)
	for tracker.Update(); s.Tick().Stats.State != streaming.Idle; {
		time.Sleep(time.Millisecond)
	}
	for c := range box.All() {
		must(b, s.Edit(c, func(chunk **voxel.Chunk) { *chunk = chunks[c.X+10*c.Y+100*c.Z] }))
	}
	if leave {
		must(b, tracker.Remove(player))
		tracker.Update()
	}
	for start, unsaved := time.Now(), len(chunks); unsaved > 0; time.Sleep(time.Millisecond) {
		before := time.Now()
		stats := s.Tick().Stats
		slowest, total, unsaved = max(slowest, time.Since(before)), time.Since(start), stats.Unsaved
		must(b, stats.SaveErr)
	}
	must(b, errors.Join(s.Close(), db.Close()))
	return slowest, total
}

// largeFile returns a file with small records for 100×100×100 chunks.
func largeFile(b *testing.B) string {
	db := open(b, tempPath(b))
	for x := range int32(100) {
		var batch []streaming.Record
		for c := range (streaming.Box{Min: streaming.Coord{X: x}, Max: streaming.Coord{X: x, Y: 99, Z: 99}}).All() {
			batch = append(batch, streaming.Record{Pos: c, Data: []byte("hut")})
		}
		must(b, db.Save(b.Context(), batch))
	}
	must(b, db.Close())
	return db.path
}

// BenchmarkIndex works on a file of 1,000,000 chunks. The first baseline is the last release.
// The second only loads, as a streamer does from a store that has no index.
func BenchmarkIndex(b *testing.B) {
	ctx, path := b.Context(), largeFile(b)
	page := func(x int32) []streaming.Coord {
		return slices.Collect(streaming.Box{Min: streaming.Coord{X: x}, Max: streaming.Coord{X: x + 7, Y: 7, Z: 7}}.All())
	}
	b.Run("open until a saved chunk has loaded", func(b *testing.B) {
		bench.Build(b, "testdata/open").Compare(b, path, testWorld)
	})
	b.Run("512 unexplored chunks", func(b *testing.B) {
		db, unexplored, lacks := open(b, path), page(104), make([]bool, 512)
		start := time.Now()
		finishIndex(b, db)
		b.ReportMetric(time.Since(start).Seconds()*1000, "whole-index-ms")
		bench.Compare(b, func() {
			for _, c := range unexplored {
				if _, found, err := db.Load(ctx, c); found || err != nil {
					b.Fatal(found, err)
				}
			}
		}, func() {
			if err := db.Lacks(ctx, unexplored, lacks); err != nil || !lacks[511] {
				b.Fatal(lacks[511], err)
			}
		})
	})
}
