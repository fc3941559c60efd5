package cluster_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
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

// fixtureDisk starts a node on the files of an embedded one. Its world has 3,000 chunks, of which 100 were saved twice.
func fixtureDisk(t *testing.T, archive string) *disk {
	t.Parallel()
	files, err := zip.OpenReader(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	d := startDisk(t, files)
	for i := range 3000 {
		d.saved[row(i)] = fmt.Sprintf("<chunk %d of the fixture, and its first save, at some length>", i)
	}
	for i := range 100 {
		d.saved[row(i)] = fmt.Sprintf("<chunk %d of the fixture, now saved again, at some length>", i)
	}
	return d
}

func (d *disk) flipSubject(c streaming.Coord) {
	path, offset := d.files.Find(worldStream, fmt.Appendf(nil, "chunk.%d.%d.%d", c.X, c.Y, c.Z))
	d.files.Flip(path, offset+60, 0)
}

// Release 98b4cab wrote these files, and knew no catalog. Never write them anew.
func TestAWorldWithoutACatalogOpensWholeAndGainsTheProtection(t *testing.T) {
	d := fixtureDisk(t, "testdata/v1-node.zip")
	d.start()
	db := d.open()
	d.ok(errors.Join(d.backup(db)...))
	d.ok(db.Close())
	d.restart(func() {
		d.flipSubject(row(2990))
		d.files.DropIndex(worldStream)
	})
	if errs := d.backup(d.open(quiet)); len(errs) != 10+100+1 { // the second saves came last
		t.Fatalf("Records gives %d errors", len(errs))
	}
}

func TestARecordThatWasDamagedBeforeThereWasACatalogIsAnError(t *testing.T) {
	d := fixtureDisk(t, "testdata/v1-node.zip")
	d.flipSubject(row(2990))
	d.start()
	db := d.open()
	for range 2 { // before the listing, and after
		_, _, err := db.Load(d.ctx, row(2990))
		d.fails(err, streaming.ErrCorrupt)
		d.lacks(db, there)
	}
	if errs := d.backup(db); len(errs) != 1 {
		t.Fatalf("Records gives %v", errs)
	}
}

// These files were written when catalogs of format 1 were new. Never write them anew.
func TestACatalogOfFormat1IsRead(t *testing.T) {
	d := fixtureDisk(t, "testdata/catalog1-node.zip")
	d.flipSubject(row(2990))
	d.files.DropIndex(worldStream)
	d.start()
	var log strings.Builder
	db := d.open(cluster.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	errs := d.backup(db)
	d.ok(db.Close())
	if len(errs) != 10+100+1 || strings.Contains(log.String(), "incomplete") {
		t.Fatalf("Records gives %d errors; the log is %q", len(errs), &log)
	}
}
