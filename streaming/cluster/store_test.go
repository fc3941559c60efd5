package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
	"github.com/chunkstream/chunkstream/streaming/storetest"
)

func TestTheDBKeepsTheStoresContract(t *testing.T) {
	t.Parallel()
	for _, nodes := range []int{1, 3} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			t.Parallel()
			if nodes > 1 && testing.Short() {
				t.Skip("a cluster is slow to start")
			}
			url := natstest.URL(natstest.Start(t, nodes)...)
			worlds := 0
			open := func(t *testing.T) streaming.Store {
				r := &rig{TB: t, ctx: natstest.Context(t)}
				db := r.openOn(natstest.Connect(t, url), fmt.Sprint("w", worlds), cluster.WithAreaSize(streaming.Coord{}))
				r.claim(db, here) // the one area is the whole world
				r.lacks(db, streaming.Coord{Y: 12345})
				return db
			}
			options := []storetest.Option{
				storetest.WithMaxBatch(999),
				storetest.WithReopen(func(t *testing.T, s streaming.Store) streaming.Store {
					if err := s.(*cluster.DB).Close(); err != nil {
						t.Fatal(err)
					}
					return open(t)
				}),
			}
			if nodes == 1 && !testing.Short() {
				options = append(options, storetest.WithMaxRecordSize(cluster.MaxRecordSize))
			}
			storetest.Run(t, func(t *testing.T) streaming.Store { worlds++; return open(t) }, options...)
		})
	}
}

func smallMessages(o *server.Options) { o.MaxPayload = 4096 }

func (r *rig) partsStored() int {
	_, stream := r.raw()
	info, err := stream.Info(r.ctx, jetstream.WithSubjectFilter("chunkstream.w.part.>"))
	r.ok(err)
	return len(info.State.Subjects)
}

func TestPartsOfLargeRecordsDoNotPileUp(t *testing.T) {
	r := newRig(t, smallMessages)
	a, b := r.open(), r.open()
	want := func(parts int) {
		t.Helper()
		if got := r.partsStored(); got != parts {
			t.Fatalf("%d parts are stored, want %d", got, parts)
		}
	}
	r.claim(a, here)
	r.ok(r.save(a, string(noise(1, 20_000)), here))
	want(10)
	r.ok(r.save(a, string(noise(2, 5_000)), here))
	want(3)
	r.ok(a.Close())

	r.claim(b, here)
	r.holds(b, here, string(noise(2, 5_000)))
	r.ok(r.save(b, "small", here))
	want(0)
	r.holds(b, here, "small")
}

func TestABatchThatNATSRefusesLeavesNothingBehind(t *testing.T) {
	r := newRig(t, smallMessages, func(o *server.Options) { o.JetStreamLimits.MaxBatchSize = 2 })
	db := r.open()
	r.claim(db, here)
	old := string(noise(1, 5_000))
	r.ok(r.save(db, old, here))
	r.fails(r.save(db, string(noise(2, 20_000)), here, nextDoor), streaming.ErrLimit, "2 records in 1 area")
	r.holds(db, here, old)
	r.holds(db, nextDoor, "")
	if got := r.partsStored(); got != 3 {
		t.Errorf("%d parts are stored, want the old record's 3", got)
	}
}

func TestALargeRecordIsReadWholeWhileItIsReplaced(t *testing.T) {
	r := newRig(t, smallMessages)
	writer, reader := r.open(), r.open()
	r.claim(writer, here)
	versions := []string{string(noise(1, 9_000)), string(noise(2, 7_000)), "small"}
	r.ok(r.save(writer, versions[0], here))
	ctx, stop := context.WithCancel(r.ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer stop()
	reading.Go(func() {
		for ctx.Err() == nil {
			data, _, err := reader.Load(r.ctx, here)
			if got := string(data); err != nil || got != versions[0] && got != versions[1] && got != versions[2] {
				t.Errorf("read %d bytes that nobody saved, error %v", len(data), err)
				return
			}
		}
	})
	for i := range 30 {
		r.ok(r.save(writer, versions[i%3], here))
	}
}

func TestADamagedRecordFailsItsOwnChunk(t *testing.T) {
	r := newRig(t, smallMessages)
	db := r.open()
	js, stream := r.raw()
	r.claim(db, here)
	r.ok(r.save(db, "sound", nextDoor))
	const subject = "chunkstream.w.chunk.0.0.0"
	put := func(m *nats.Msg) {
		_, err := js.PublishMsg(r.ctx, m)
		r.ok(err)
	}
	for name, damage := range map[string]func(){
		"junk":  func() { put(&nats.Msg{Subject: subject, Data: []byte("junk")}) },
		"empty": func() { put(&nats.Msg{Subject: subject}) },
		"a flipped bit": func() {
			r.ok(r.save(db, string(noise(1, 100)), here))
			m, err := stream.GetLastMsgForSubject(r.ctx, subject)
			r.ok(err)
			m.Data[50] ^= 1
			put(&nats.Msg{Subject: subject, Data: m.Data})
		},
		"a bad list of parts": func() { put(&nats.Msg{Subject: subject, Header: nats.Header{"Chunkstream-Parts": {"> 1"}}}) },
		"a missing part": func() {
			r.ok(r.save(db, string(noise(1, 9_000)), here))
			r.ok(stream.Purge(r.ctx, jetstream.WithPurgeSubject("chunkstream.w.part.0.0.0.*.2")))
		},
	} {
		t.Log(name)
		damage()
		r.ok(db.Close())
		db = r.open()
		_, _, err := db.Load(r.ctx, here)
		r.fails(err, streaming.ErrCorrupt, "(0, 0, 0)")
		sound, corrupt := 0, 0
		for _, err := range db.Records(r.ctx) {
			if errors.Is(err, streaming.ErrCorrupt) {
				corrupt++
				continue
			}
			r.ok(err)
			sound++
		}
		if sound != 1 || corrupt != 1 {
			t.Fatalf("Records gave %d sound and %d corrupt", sound, corrupt)
		}
		r.claim(db, here)
		r.ok(r.save(db, "mended", here))
		r.holds(db, here, "mended")
	}
}

func TestRecordsEndAtOneMomentWhileServersSave(t *testing.T) {
	r := newRig(t)
	writer, reader := r.open(), r.open()
	r.claim(writer, here, there)
	r.ok(r.save(writer, "1", here, there, nextDoor))
	got, saves := map[streaming.Coord]string{}, 1
	for record, err := range reader.Records(r.ctx) {
		r.ok(err)
		if got[record.Pos] = string(record.Data); saves < 4 {
			saves++
			r.ok(r.save(writer, fmt.Sprint(saves), here, there))
		}
	}
	if want := map[streaming.Coord]string{here: "4", there: "4", nextDoor: "1"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for c, err := range reader.List(r.ctx) {
		if r.ok(err); got[c] == "" {
			t.Errorf("List gave %v, which is not saved or came before", c)
		}
		delete(got, c)
	}
	if len(got) > 0 {
		t.Errorf("List left out %v", got)
	}
}

func TestCloseEndsTheCallsThatWaitForNATS(t *testing.T) {
	r := newRig(t)
	db, link, _ := r.openLinked()
	link.Cut()
	soon, cancel := context.WithTimeout(r.ctx, 50*time.Millisecond)
	defer cancel()
	r.fails(db.Save(soon, nil), context.DeadlineExceeded)

	waiting := make(chan error)
	go func() { waiting <- db.Claim(r.ctx, here) }()
	r.ok(db.Close())
	r.fails(<-waiting, fs.ErrClosed)
	_, _, err := db.Load(r.ctx, here)
	for _, err := range []error{err, r.save(db, "x", here), db.Owns(here), db.Release(r.ctx, here)} {
		r.fails(err, fs.ErrClosed)
	}
	r.ok(db.Close())
}

func TestAClosedConnectionFailsCallsAtOnce(t *testing.T) {
	r := newRig(t)
	conn := r.connect()
	db := r.openOn(conn, "w")
	r.claim(db, here)
	conn.Close()
	r.fails(r.save(db, "x", here), nats.ErrConnectionClosed)
	r.fails(db.Close(), nats.ErrConnectionClosed, "until the lease runs out")
}
