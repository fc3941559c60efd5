package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

const (
	worldID    = "meadow 1"
	shortLease = 500 * time.Millisecond
)

var (
	grid = streaming.Grid{}
	// here and nextDoor share an area, and there is in another.
	here, nextDoor, there = streaming.Coord{}, streaming.Coord{X: 1}, streaming.Coord{X: -1}
)

// rig is a test's own NATS, with one world called "w".
type rig struct {
	testing.TB
	ctx   context.Context
	nodes []natstest.Node
}

func newRig(t *testing.T, changes ...func(*server.Options)) *rig {
	t.Parallel()
	return &rig{t, natstest.Context(t), natstest.Start(t, 1, changes...)}
}

func (r *rig) connect(options ...nats.Option) *nats.Conn {
	return natstest.Connect(r, natstest.URL(r.nodes...), options...)
}

// open returns a server whose lease outlasts the test, unless an option says otherwise.
func (r *rig) open(options ...cluster.Option) *cluster.DB {
	return r.openOn(r.connect(), "w", options...)
}

func (r *rig) openOn(conn *nats.Conn, name string, options ...cluster.Option) *cluster.DB {
	r.Helper()
	db, err := cluster.Open(r.ctx, conn, name, grid, worldID, append([]cluster.Option{cluster.WithLease(time.Hour)}, options...)...)
	r.ok(err)
	r.Cleanup(func() { db.Close() })
	return db
}

// openLinked returns a server whose network can fail.
func (r *rig) openLinked(options ...cluster.Option) (*cluster.DB, *natstest.Link, *nats.Conn) {
	link := natstest.NewLink(r, r.nodes)
	conn := natstest.Connect(r, link.URL)
	db := r.openOn(conn, "w", options...)
	r.Cleanup(link.Restore)
	return db, link, conn
}

// raw gives the world's stream as an operator sees it.
func (r *rig) raw() (jetstream.JetStream, jetstream.Stream) {
	js, err := jetstream.New(r.connect())
	r.ok(err)
	stream, err := js.Stream(r.ctx, "chunkstream-w")
	r.ok(err)
	return js, stream
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// fails checks the error's kind, and that it has each of the words.
func (r *rig) fails(err, kind error, words ...string) {
	r.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		r.Fatalf("got %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			r.Fatalf("%q does not say %q", err, word)
		}
	}
}

// claim waits for the present owner's lease to run out.
func (r *rig) claim(db *cluster.DB, chunks ...streaming.Coord) {
	r.Helper()
	for _, c := range chunks {
		natstest.Until(r, func() error { return db.Claim(r.ctx, c) })
	}
}

func (r *rig) save(db *cluster.DB, text string, chunks ...streaming.Coord) error {
	return db.Save(r.ctx, records(text, chunks...))
}

func records(text string, chunks ...streaming.Coord) (batch []streaming.Record) {
	for _, c := range chunks {
		batch = append(batch, streaming.Record{Pos: c, Data: []byte(text)})
	}
	return batch
}

// holds checks what is saved for a chunk; "" means nothing.
func (r *rig) holds(db *cluster.DB, c streaming.Coord, want string) {
	r.Helper()
	data, found, err := db.Load(r.ctx, c)
	r.ok(err)
	if string(data) != want || found != (want != "") {
		r.Fatalf("chunk %v holds %.40q (found: %v), want %.40q", c, data, found, want)
	}
}

// lacks waits until the DB says of a chunk that it was never saved, which it does once it has listed the world.
func (r *rig) lacks(db *cluster.DB, c streaming.Coord) {
	r.Helper()
	natstest.Until(r, func() error {
		var lacks [1]bool
		r.ok(db.Lacks(r.ctx, []streaming.Coord{c}, lacks[:]))
		return unless(lacks[0], "chunk %v is not said to be lacking", c)
	})
}

// hears collects from Changed until it has yielded the chunks, and no others.
func (r *rig) hears(db *cluster.DB, chunks ...streaming.Coord) {
	r.Helper()
	missing := map[streaming.Coord]bool{}
	for _, c := range chunks {
		missing[c] = true
	}
	natstest.Until(r, func() error {
		for c := range db.Changed() {
			if !missing[c] {
				r.Fatalf("chunk %v is reported, and should not be", c)
			}
			delete(missing, c)
		}
		return unless(len(missing) == 0, "%d chunks are not reported", len(missing))
	})
}

func unless(done bool, format string, args ...any) error {
	if done {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// noise returns bytes that do not compress.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// text is the codec of chunks that are strings.
type text struct{}

func (text) Encode(s string) ([]byte, error)    { return []byte(s), nil }
func (text) Decode(data []byte) (string, error) { return string(data), nil }
