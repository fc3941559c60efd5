package mirror_test

import (
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/streaming/store"
	worlds "github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
	"github.com/klauspost/compress/zstd"
)

var (
	terrainShape = shape{streaming.Grid{ChunkSize: streaming.Vec3{X: 32, Y: 32, Z: 32}}, 5}
	terrainSpawn = streaming.Loader{Pos: streaming.Vec3{X: 16, Y: 16, Z: 16}, Radius: 4, UnloadRadius: 5}
)

// newTerrain returns five levels of terrain, with the spawn in memory.
func newTerrain(t testing.TB, c lod.Config[*voxel.Chunk]) (*lod.Pyramid[*voxel.Chunk], streaming.LoaderID) {
	horizon := must(worlds.NewHorizon(terrain.New(7), worlds.HorizonConfig{}))(t)
	c.Levels, c.Source, c.Fold, c.Cost, c.Budget = terrainShape.levels, horizon, horizon.Fold, voxel.Cost, 256
	land := must(lod.New(c))(t)
	t.Cleanup(func() {
		check(t, land.Close())
		check(t, horizon.Close())
	})
	spawn := must(land.Add(terrainSpawn))(t)
	for land.Tick().Stats.State != streaming.Idle {
		time.Sleep(time.Millisecond)
	}
	return land, spawn
}

// packAlone is the baseline: it encodes and compresses one chunk, with no framing and no checksum.
func packAlone(t testing.TB) func(*voxel.Chunk) []byte {
	encoder := must(zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1)))(t)
	var buffer []byte
	return func(c *voxel.Chunk) []byte {
		buffer = encoder.EncodeAll(must(voxel.Codec{}.Encode(c))(t), buffer[:0])
		return buffer
	}
}

// digTop removes the topmost voxel of the column at (x, z) that is in memory.
func digTop(land *lod.Pyramid[*voxel.Chunk], x, z int) error {
	for y := 127; y >= -128; y-- {
		pos := streaming.Coord{X: int32(x >> 5), Y: int32(y >> 5), Z: int32(z >> 5)}
		if c, ok := land.Get(lod.Key{Pos: pos}); ok && c.At(x&31, y&31, z&31) != 0 {
			return land.Edit(pos, func(c **voxel.Chunk) { (*c).Set(x&31, y&31, z&31, 0) })
		}
	}
	return streaming.ErrNotResident
}

func TestTerrainCostsFewBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("it generates five levels of terrain")
	}
	inBubble(t, func(t *testing.T) {
		land, spawn := newTerrain(t, lod.Config[*voxel.Chunk]{})
		server := must(mirror.ServeLevels(land, mirror.Config[*voxel.Chunk]{Codec: voxel.Codec{}}))(t)
		defer server.Close()
		config := mirror.ClientConfig[*voxel.Chunk]{Codec: voxel.Codec{}, Cache: &store.Memory{}}
		client := must(mirror.NewClient(config))(t)
		defer func() { check(t, client.Close()) }()
		var l *line
		// cost ticks until the line is quiet, and returns its bytes so far and how many chunks changed.
		cost := func() (bytes, changed int) {
			for bytes != l.bytes() || bytes == 0 {
				bytes = l.bytes()
				for range 4 {
					land.Tick()
					server.Tick()
					time.Sleep(tickTime)
				}
			}
			for range client.Changed() {
				changed++
			}
			return bytes, changed
		}
		connect := func() (bytes, changed int) {
			l = &line{delay: 25 * time.Millisecond}
			serverEnd, clientEnd := l.ends()
			must(server.Join(serverEnd, spawn))(t)
			check(t, client.Connect(clientEnd))
			return cost()
		}

		alone, chunks, pack := 0, 0, packAlone(t)
		for k := range terrainShape.around(terrainSpawn.Pos, terrainSpawn.Radius) {
			c, _ := land.Get(k)
			alone += len(pack(c))
			chunks++
		}
		join, changed := connect()
		t.Logf("a join: %d chunks in %d bytes, %.3f times the %d of each compressed alone", changed, join, float64(join)/float64(alone), alone)
		if changed != chunks || join > alone*105/100 {
			t.Errorf("want %d chunks in 1.05 times at most", chunks)
		}

		// Most digs change few levels. A voxel in the open sky is there to change all of them.
		worst, levels := 0, 0
		for i := range 20 {
			before := l.bytes()
			if i%2 == 0 {
				check(t, digTop(land, 7*i-70, 3*i))
			} else {
				check(t, land.Edit(streaming.Coord{X: int32(i%4 - 2), Y: 3}, func(c **voxel.Chunk) { (*c).Set(i, 5, 31-i, 1) }))
			}
			after, changed := cost()
			worst, levels = max(worst, after-before), max(levels, changed)
		}
		t.Logf("one voxel: up to %d levels, and %d bytes at most", levels, worst)
		if worst > 200 || levels != terrainShape.levels {
			t.Error("want every level in 200 at most")
		}

		reconnect, _ := connect()
		check(t, client.Close())
		client = must(mirror.NewClient(config))(t)
		restart, changed := connect()
		t.Logf("a reconnect: %d bytes, %.2f%% of a join; a restart with a cache: %d, %.2f%%",
			reconnect, 100*float64(reconnect)/float64(join), restart, 100*float64(restart)/float64(join))
		if changed != chunks || max(reconnect, restart) > join*3/100 {
			t.Errorf("%d chunks came; want %d in 3%% at most", changed, chunks)
		}
	})
}
