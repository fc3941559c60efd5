package mirror_test

import (
	"net"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// threadTime returns the processor time that f takes on this goroutine's thread, which must be locked.
func threadTime(f func()) time.Duration {
	start := bench.ThreadTime()
	f()
	return bench.ThreadTime() - start
}

// BenchmarkFiftyJoin compares the processor time of the ticks, the pyramid's included,
// while 50 players join a spawn that is in memory.
func BenchmarkFiftyJoin(b *testing.B) {
	const players, rounds = 50, 3
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	land, _ := newTerrain(b, lod.Config[*voxel.Chunk]{})
	chunks := len(slices.Collect(terrainShape.around(terrainSpawn.Pos, terrainSpawn.Radius)))
	var base, product, ratio []float64
	for range rounds {
		var times [2]time.Duration
		for i, join := range []func(*testing.B, *lod.Pyramid[*voxel.Chunk], []streaming.LoaderID, int) time.Duration{joinAlone, joinMirror} {
			var loaders []streaming.LoaderID
			for range players {
				loaders = append(loaders, must(land.Add(terrainSpawn))(b))
			}
			times[i] = join(b, land, loaders, chunks)
			for _, id := range loaders {
				check(b, land.Remove(id))
			}
			land.Tick()
		}
		base, product = append(base, float64(times[0])), append(product, float64(times[1]))
		ratio = append(ratio, float64(times[0])/float64(times[1]))
	}
	b.ReportMetric(bench.Median(product), "ns/op")
	b.ReportMetric(bench.Median(base), "baseline-ns/op")
	b.ReportMetric(bench.Median(ratio), "x-faster")
}

// joinAlone encodes and compresses each chunk for each player, and sends nothing.
func joinAlone(b *testing.B, land *lod.Pyramid[*voxel.Chunk], loaders []streaming.LoaderID, chunks int) time.Duration {
	pack, packed := packAlone(b), 0
	took := threadTime(func() {
		land.Tick()
		for _, id := range loaders {
			outbox := must(land.Outbox(id))(b)
			for d, ok := outbox.Next(); ok; d, ok = outbox.Next() {
				pack(d.Data)
				packed++
			}
			outbox.Close()
		}
	})
	if packed != chunks*len(loaders) {
		b.Fatalf("the baseline packed %d chunks", packed)
	}
	return took
}

// joinMirror ticks a new server 20 times a second, until each client has every chunk.
func joinMirror(b *testing.B, land *lod.Pyramid[*voxel.Chunk], loaders []streaming.LoaderID, chunks int) (took time.Duration) {
	server := must(mirror.ServeLevels(land, mirror.Config[*voxel.Chunk]{Codec: voxel.Codec{}}))(b)
	defer server.Close()
	var clients []*mirror.Client[*voxel.Chunk]
	for _, id := range loaders {
		client := must(mirror.NewClient(mirror.ClientConfig[*voxel.Chunk]{Codec: voxel.Codec{}}))(b)
		defer client.Close()
		serverEnd, clientEnd := net.Pipe()
		check(b, client.Connect(clientEnd))
		took += threadTime(func() { must(server.Join(serverEnd, id))(b) })
		clients = append(clients, client)
	}
	for missing := chunks * len(clients); missing > 0; {
		took += threadTime(func() {
			land.Tick()
			server.Tick()
		})
		time.Sleep(tickTime)
		for _, client := range clients {
			check(b, client.Err())
			for range client.Changed() {
				missing--
			}
		}
	}
	return took
}
