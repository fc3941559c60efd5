package cluster_test

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/internal/worldid"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

func (r *rig) tryOpen(conn *nats.Conn, options ...cluster.Option) error {
	db, err := cluster.Open(r.ctx, conn, "w", grid, worldID, options...)
	if err == nil {
		return db.Close()
	}
	return err
}

func TestAnotherWorldIsRefused(t *testing.T) {
	r := newRig(t)
	conn, area := r.connect(), streaming.Coord{X: 4, Z: 8}
	_, err := cluster.Stat(r.ctx, conn, "w")
	r.fails(err, fs.ErrNotExist, `"w"`)
	r.ok(r.tryOpen(conn, cluster.WithAreaSize(area)))

	_, err = cluster.Open(r.ctx, conn, "w", grid, "caves 7")
	r.fails(err, cluster.ErrWrongWorld, worldID, "caves 7")
	_, err = cluster.Open(r.ctx, conn, "w", streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 16}}, worldID)
	r.fails(err, cluster.ErrWrongWorld, "chunk size", "32", "16")
	r.fails(r.tryOpen(conn, cluster.WithAreaSize(streaming.Coord{X: 5})), cluster.ErrWrongWorld, "area size")

	want := streaming.Box{Min: streaming.Coord{X: -4, Y: math.MinInt32, Z: 8}, Max: streaming.Coord{X: -1, Y: math.MaxInt32, Z: 15}}
	if got := r.open().Area(streaming.Coord{X: -1, Y: 3, Z: 8}); got != want {
		t.Errorf("without the option the area is %v, want the world's own, %v", got, want)
	}
	info, err := cluster.Stat(r.ctx, conn, "w")
	r.ok(err)
	cube := streaming.Grid{ChunkSize: streaming.Vec3{X: 32, Y: 32, Z: 32}}
	if want := (cluster.Info{Grid: cube, WorldID: worldID, AreaSize: area, Replicas: 1, Messages: 1}); info != want {
		t.Errorf("Stat gave %+v, want %+v", info, want)
	}
}

// It asks for the stream, the description, the catalog's head and a consumer.
func TestOpeningAWorldTakesFourRequests(t *testing.T) {
	r := newRig(t)
	db := r.open()
	r.claim(db, here)
	r.ok(r.save(db, "saved", here))
	r.ok(db.Close())
	natstest.Until(t, func() error { // on a slow machine the listing may start before the count is read
		conn := r.connect()
		defer conn.Close()
		db := r.openOn(conn, "w")
		sent := conn.Stats().OutMsgs
		r.ok(db.Close())
		return unless(sent == 4, "%d requests were sent", sent)
	})
}

func TestAWorldOpensUnderItsCorrectedID(t *testing.T) {
	r := newRig(t)
	conn, corrected := r.connect(), worldid.Corrected("b", "a")
	for _, step := range [][2]string{{"old", "a"}, {"old", corrected}, {"new", corrected}, {"new", "b"}} {
		db, err := cluster.Open(r.ctx, conn, step[0], grid, step[1])
		r.ok(err)
		r.ok(db.Close())
	}
	_, err := cluster.Open(r.ctx, conn, "new", grid, "a")
	r.fails(err, cluster.ErrWrongWorld)
}

func TestOfServersThatMakeOneWorldAtOnceOneDecides(t *testing.T) {
	r := newRig(t)
	var opened atomic.Int32
	var all sync.WaitGroup
	for _, id := range []string{"\xff", "\xfe", "c", "d"} {
		conn := r.connect()
		all.Go(func() {
			if db, err := cluster.Open(r.ctx, conn, "w", grid, id); err == nil {
				opened.Add(1)
				db.Close()
			} else if !strings.Contains(err.Error(), "another world") {
				t.Error(err)
			}
		})
	}
	if all.Wait(); opened.Load() != 1 {
		t.Errorf("%d different worlds opened under one name", opened.Load())
	}
}

func TestAWorldThatCannotBeReadIsRefused(t *testing.T) {
	r := newRig(t)
	conn := r.connect()
	r.ok(r.tryOpen(conn))
	js, stream := r.raw()
	for body, kind := range map[string]error{
		`{"format":2,"id":{"all":"new"}}`:  cluster.ErrNewerVersion,
		`junk`:                             streaming.ErrCorrupt,
		`{"format":1,"areaSize":[-1,1,1]}`: streaming.ErrCorrupt,
	} {
		_, err := js.Publish(r.ctx, "chunkstream.w.world", []byte(body))
		r.ok(err)
		r.fails(r.tryOpen(conn), kind)
	}
	r.ok(stream.Purge(r.ctx))
	r.fails(r.tryOpen(conn), cluster.ErrWrongWorld, "purged")
}

func TestAStreamThatWouldLoseChunksIsRefused(t *testing.T) {
	r := newRig(t)
	conn := r.connect()
	r.ok(r.tryOpen(conn))
	js, stream := r.raw()
	for setting, change := range map[string]func(*jetstream.StreamConfig){
		"max_age":      func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"allow_direct": func(c *jetstream.StreamConfig) { c.AllowDirect = true },
		"allow_atomic": func(c *jetstream.StreamConfig) { c.AllowAtomicPublish = false },
		"discard":      func(c *jetstream.StreamConfig) { c.Discard = jetstream.DiscardOld },
		"no_ack":       func(c *jetstream.StreamConfig) { c.NoAck = true },
		"max_msg_size": func(c *jetstream.StreamConfig) { c.MaxMsgSize = 300 },
		"the subject":  func(c *jetstream.StreamConfig) { c.Subjects = []string{"chunkstream.w.world"} },
		"sources":      func(c *jetstream.StreamConfig) { c.Sources = []*jetstream.StreamSource{{Name: "other"}} },
		"subject_transform": func(c *jetstream.StreamConfig) {
			c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: "chunkstream.w.chunk.>", Destination: "chunkstream.w.old.>"}
		},
		"max_msgs_per": func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 2 },
	} {
		config := stream.CachedInfo().Config
		change(&config)
		_, err := js.UpdateStream(r.ctx, config)
		r.ok(err)
		r.fails(r.tryOpen(conn), cluster.ErrUnsupported, setting)
	}
}

func TestAStreamInMemoryOrWrittenLateIsRefused(t *testing.T) {
	r := newRig(t)
	conn := r.connect()
	r.ok(r.tryOpen(conn))
	js, stream := r.raw()
	for setting, change := range map[string]func(*jetstream.StreamConfig){
		"in memory": func(c *jetstream.StreamConfig) { c.Storage = jetstream.MemoryStorage },
		"persist_mode": func(c *jetstream.StreamConfig) {
			c.PersistMode, c.AllowAtomicPublish = jetstream.AsyncPersistMode, false
		},
	} {
		config := stream.CachedInfo().Config
		change(&config)
		r.ok(js.DeleteStream(r.ctx, config.Name))
		_, err := js.CreateStream(r.ctx, config)
		r.ok(err)
		r.fails(r.tryOpen(conn), cluster.ErrUnsupported, setting)
	}
}

func TestAServerWithoutJetStreamIsNamed(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.JetStream = false })
	r.fails(r.tryOpen(r.connect()), cluster.ErrUnsupported, "no JetStream")
}

func TestAServerTooOldForAtomicBatchesIsNamed(t *testing.T) {
	r := newRig(t)
	link := natstest.NewLink(t, r.nodes)
	link.Replace(`"version":"`+server.VERSION, `"version":"2.11.9`)
	r.fails(r.tryOpen(natstest.Connect(t, link.URL)), cluster.ErrUnsupported, "2.11.9", "2.12")
}

func TestMoreReplicasThanNodesIsNamed(t *testing.T) {
	r := newRig(t)
	r.fails(r.tryOpen(r.connect(), cluster.WithReplicas(3)), cluster.ErrUnsupported, "3 nodes")
}

func TestWrongCredentialsAreNamed(t *testing.T) {
	allow := func(subjects ...string) *server.SubjectPermission { return &server.SubjectPermission{Allow: subjects} }
	r := newRig(t, func(o *server.Options) {
		o.Users = []*server.User{
			{Username: "guest", Password: "secret", Permissions: &server.Permissions{Publish: allow("chat"), Subscribe: allow("_INBOX.>")}},
			// These were enough before there were catalogs.
			{Username: "game", Password: "secret", Permissions: &server.Permissions{
				Publish: allow("chunkstream.w.>", "$JS.API.INFO", "$JS.API.STREAM.*.chunkstream-w", "$JS.API.STREAM.MSG.GET.chunkstream-w",
					"$JS.API.CONSUMER.CREATE.chunkstream-w.*", "$JS.FC.>"),
				Subscribe: allow("_INBOX.>"),
			}},
		}
	})
	r.fails(r.tryOpen(r.connect(nats.UserInfo("game", "wrong"), nats.RetryOnFailedConnect(true))), nil, "uthorization")

	guest := r.connect(nats.UserInfo("guest", "secret"))
	r.fails(r.tryOpen(guest), nats.ErrPermissionViolation, "$JS.API.")
	_, err := cluster.Serve(guest, "w", worldID, describe, text{}, 1)
	r.fails(err, nats.ErrPermissionViolation, "chunkstream-generate.w")

	var log strings.Builder
	db := r.openOn(r.connect(nats.UserInfo("game", "secret")), "w", cluster.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	r.claim(db, here)
	r.ok(r.save(db, "allowed", here))
	r.holds(db, here, "allowed")
	r.lacks(db, there)
	r.ok(db.Close())
	if !strings.Contains(log.String(), "can go unnoticed") || !strings.Contains(log.String(), catalogStream) {
		t.Errorf("the log is %q", &log)
	}
}

func TestTheDocumentedPermissionsAreEnough(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cluster.md")
	if err != nil {
		t.Fatal(err)
	}
	var publish []string
	for line := range strings.Lines(string(manual)) {
		if strings.HasPrefix(line, "| A server | ") || strings.HasPrefix(line, "| Whoever makes the world") {
			for _, subject := range regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(strings.Split(line, "|")[2], -1) {
				publish = append(publish, strings.ReplaceAll(subject[1], "W", "w"))
			}
		}
	}
	r := newRig(t, smallMessages, func(o *server.Options) {
		o.Users = []*server.User{{Username: "game", Password: "secret", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Allow: publish}, Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>"}},
		}}}
	})
	conn := r.connect(nats.UserInfo("game", "secret"))
	for range 2 {
		db := r.openOn(conn, "w", oneArea)
		r.claim(db, here)
		r.ok(r.save(db, string(noise(1, 9000)), here))
		r.ok(r.save(db, "on many pages", slices.Collect(streaming.Box{Max: streaming.Coord{X: 500}}.All())...))
		for _, err := range db.Records(r.ctx) {
			r.ok(err)
		}
		r.ok(db.Close())
	}
	_, err = cluster.AcceptLoss(r.ctx, conn, "w")
	r.ok(errors.Join(err, conn.LastError()))
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(100*time.Millisecond))
	r.ok(err)
	r.fails(js.DeleteStream(context.Background(), worldStream), nil)
	natstest.Until(t, func() error {
		return unless(errors.Is(conn.LastError(), nats.ErrPermissionViolation), "deleting is allowed")
	})
}

func TestBadArgumentsAreRefusedBeforeAnyRequest(t *testing.T) {
	r := newRig(t)
	conn := r.connect()
	for _, name := range []string{"", "a.b", "*", ">", "a b", "a\r\nPUB", "../a", "é", "a\n", strings.Repeat("a", 65)} {
		_, err := cluster.Open(r.ctx, conn, name, grid, worldID)
		r.fails(err, streaming.ErrInvalid, "name")
		_, err = cluster.Stat(r.ctx, conn, name)
		r.fails(err, streaming.ErrInvalid, "name")
		_, err = cluster.Remote(conn, name, worldID, text{})
		r.fails(err, streaming.ErrInvalid, "name")
		_, err = cluster.Serve(conn, name, worldID, describe, text{}, 1)
		r.fails(err, streaming.ErrInvalid, "name")
	}
	r.fails(r.tryOpen(nil), streaming.ErrInvalid, "nil")
	r.fails(r.tryOpen(conn, cluster.WithLease(0)), streaming.ErrInvalid, "lease")
	r.fails(r.tryOpen(conn, cluster.WithReplicas(6)), streaming.ErrInvalid, "replicas")
	r.fails(r.tryOpen(conn, cluster.WithAreaSize(streaming.Coord{Y: -1})), streaming.ErrInvalid, "area size")
	_, err := cluster.Open(r.ctx, conn, "w", streaming.Grid{ChunkSize: streaming.Vec3{X: math.NaN()}}, worldID)
	r.fails(err, streaming.ErrInvalid, "chunk size")
	_, err = cluster.Open(r.ctx, conn, "w", grid, strings.Repeat("x", 5000))
	r.fails(err, streaming.ErrLimit, "ID")
	_, err = cluster.Serve(conn, "w", worldID, describe, text{}, -1)
	r.fails(err, streaming.ErrInvalid, "workers")
	_, err = cluster.Remote[string](conn, "w", worldID, nil)
	r.fails(err, streaming.ErrInvalid, "codec")
	if sent := conn.Stats().OutMsgs; sent != 0 {
		t.Errorf("%d requests were sent", sent)
	}
}
