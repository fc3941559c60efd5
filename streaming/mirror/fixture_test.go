package mirror_test

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/google/go-cmp/cmp"
)

// The files in testdata never change. The server's has every kind of frame and record that a server sends.
var (
	fixtureWorld = mirror.WorldInfo{ID: "meadow", Levels: 3, Grid: streaming.Grid{
		ChunkSize: streaming.Vec3{X: 16, Z: 16},
		Bounds:    &streaming.Box{Min: streaming.Coord{X: -4000, Z: -8}, Max: streaming.Coord{X: 4000, Z: 8}},
	}}
	grass = strings.Repeat("grass ", 50)
	// fixtureChunks are the chunks that are live at the end.
	fixtureChunks = map[lod.Key]string{
		{}:                                  grass[:120] + "tower" + grass[125:], // compressed, and then edited
		{Pos: streaming.Coord{X: -1, Z: 1}}: grass,                               // a copy
		{Level: 2, Pos: streaming.Coord{X: -700, Z: 2}}: "sea", // it left, and came back as a spare
	}
	fixtureBroken = lod.Key{Pos: streaming.Coord{X: 1}}
)

func liveChunks(t *testing.T, client *mirror.Client[[]byte]) map[lod.Key]string {
	chunks := map[lod.Key]string{}
	for k := range client.Changed() {
		if data, err := client.LoadLevel(t.Context(), k); err == nil {
			chunks[k] = string(data)
		}
	}
	return chunks
}

func TestVersion1OfTheProtocolIsUnderstoodAndAnswered(t *testing.T) {
	sent, want := must(os.ReadFile("testdata/server-v1.bin"))(t), must(os.ReadFile("testdata/client-v1.bin"))(t)
	inBubble(t, func(t *testing.T) {
		client := must(mirror.NewClient(mirror.ClientConfig[[]byte]{Codec: &bytesCodec{}}))(t)
		defer client.Close()
		serverEnd, clientEnd := new(line).ends()
		check(t, client.Connect(clientEnd))
		check(t, client.Send([]byte("hello")))
		for i := range sent {
			synctest.Wait()
			must(serverEnd.Write(sent[i : i+1]))(t)
		}
		if diff := cmp.Diff(want, must(io.ReadAll(serverEnd))(t)); diff != "" {
			t.Error(diff)
		}
		wantError(t, client.Err(), io.EOF, `"the server was closed"`)
		_, err := client.LoadLevel(t.Context(), fixtureBroken)
		wantError(t, err, nil, "could not encode")
		if diff := cmp.Diff(fixtureWorld, must(client.World(t.Context()))(t)) +
			cmp.Diff(fixtureChunks, liveChunks(t, client)) +
			cmp.Diff([][]byte{[]byte(strings.Repeat("news", 1024))}, slices.Collect(client.Messages())); diff != "" {
			t.Error(diff)
		}
	})
}

func TestVersion1OfTheCacheIsRead(t *testing.T) {
	var records []streaming.Record
	check(t, json.Unmarshal(must(os.ReadFile("testdata/cache-v1.json"))(t), &records))
	inBubble(t, func(t *testing.T) {
		cache := newCacheStore()
		check(t, cache.Save(t.Context(), records))
		var digests, keys []byte
		for k, content := range fixtureChunks {
			digests = append(digests, digestOf([]byte(content))...)
			keys = append(keys, farKey(k.Level, int64(k.Pos.X), 0, int64(k.Pos.Z))...)
		}
		client := hear(t, mirror.ClientConfig[[]byte]{Cache: cache}, welcome(3, ""), pieces(frame(offerRecord, digestOf(digests), keys)))
		if diff := cmp.Diff(fixtureChunks, liveChunks(t, client)); diff != "" {
			t.Error(diff)
		}
	})
}
