package cluster_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

// largeWorld returns a node with a square of so many chunks. It syncs nothing, since only reads are timed.
func largeWorld(b *testing.B, chunks int) *rig {
	r := &rig{b, b.Context(), natstest.Start(b, 1, func(o *server.Options) { o.SyncAlways = false })}
	db := r.open(oneArea)
	r.square(db, chunks)
	r.ok(db.Close())
	return r
}

// The baseline is the last release, which asks about each chunk.
func BenchmarkClusterFill(b *testing.B) {
	client := bench.Build(b, "testdata/client")
	eachTopology(b, func(b *testing.B, r *rig) {
		r.square(r.open(oneArea), 20_000)
		client.Compare(b, "fill", natstest.URL(r.nodes...))
	})
}

// The baseline is the last release, which reads no catalog. It also reports how long the listing then takes.
func BenchmarkClusterOpen(b *testing.B) {
	client := bench.Build(b, "testdata/client")
	r := largeWorld(b, 1_000_000)
	client.Compare(b, "open", natstest.URL(r.nodes...))
	b.ReportMetric(r.listTime(), "list-s")
}

// listTime returns the seconds that a new server takes to list the world.
func (r *rig) listTime() float64 {
	var watch stopwatch
	for range 5 {
		db := r.open()
		watch.time(func() {
			for _, err := range db.List(r.ctx) {
				r.ok(err)
			}
		})()
		r.ok(db.Close())
	}
	return bench.Median(watch)
}

// A new server lists and reads a world while 20 new chunks are saved each second.
func BenchmarkClusterList(b *testing.B) {
	for name, chunks := range map[string]int{"11000": 11_000, "110000": 110_000} {
		b.Run("chunks="+name, func(b *testing.B) {
			r := largeWorld(b, chunks)
			writer := r.open()
			r.claim(writer, here)
			defer r.keepSaving(writer, func(n int) []streaming.Record {
				time.Sleep(50 * time.Millisecond)
				return records("new", streaming.Coord{X: int32(n), Y: 1})
			})()
			b.ReportMetric(1000*r.listTime(), "list-ms")
			var watch stopwatch
			for range 3 {
				watch.time(func() { r.ok(drain(r.ctx, r.open())) })()
			}
			b.ReportMetric(1000*bench.Median(watch), "records-ms")
		})
	}
}

func drain(ctx context.Context, db *cluster.DB) error {
	for _, err := range db.Records(ctx) {
		if err != nil {
			return err
		}
	}
	return db.Close()
}
