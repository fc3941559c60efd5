package cluster_test

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
)

// streamDump is a stream's settings and its messages, in order.
type streamDump struct {
	Config   jetstream.StreamConfig
	Messages []struct {
		Subject string
		Header  nats.Header `json:",omitempty"`
		Data    []byte      `json:",omitempty"`
	}
}

var (
	fixtureGrid   = streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 0.5}}
	fixtureID     = "fixture wörld \xff"
	fixtureCorner = streaming.Coord{X: math.MinInt32, Y: -1, Z: math.MaxInt32}
	fixtureChunks = map[streaming.Coord]string{
		here:          "saved by a server that still holds the area",
		there:         strings.Repeat("grass ", 1000),
		{X: -2}:       "",
		fixtureCorner: string(noise(7, 1200)), // in three parts
	}
)

// The fixture was read out of a real stream when format 1 was released. Never write it anew.
func TestAWorldOfFormat1Opens(t *testing.T) {
	r := newRig(t)
	text, err := os.ReadFile("testdata/v1.json")
	r.ok(err)
	var dump streamDump
	r.ok(json.Unmarshal(text, &dump))
	js, err := jetstream.New(r.connect())
	r.ok(err)
	_, err = js.CreateStream(r.ctx, dump.Config)
	r.ok(err)
	for _, m := range dump.Messages {
		// NATS would act on its own headers again.
		maps.DeleteFunc(m.Header, func(key string, _ []string) bool { return strings.HasPrefix(key, "Nats-") })
		_, err := js.PublishMsg(r.ctx, &nats.Msg{Subject: m.Subject, Header: m.Header, Data: m.Data})
		r.ok(err)
	}

	db, err := cluster.Open(r.ctx, r.connect(), "w", fixtureGrid, fixtureID, cluster.WithAreaSize(streaming.Coord{X: 4, Z: 8}))
	r.ok(err)
	defer db.Close()
	got := map[streaming.Coord]string{}
	for record, err := range db.Records(r.ctx) {
		r.ok(err)
		got[record.Pos] = string(record.Data)
	}
	if !maps.Equal(got, fixtureChunks) {
		t.Errorf("the world holds %.50q", got)
	}
	r.holds(db, fixtureCorner, fixtureChunks[fixtureCorner])
	r.fails(db.Claim(r.ctx, streaming.Coord{X: 3, Y: 99, Z: 7}), cluster.ErrOwned)
	r.ok(db.Claim(r.ctx, there))         // released
	r.ok(db.Claim(r.ctx, fixtureCorner)) // its owner has closed
	r.ok(r.save(db, "new", there, fixtureCorner))
}
