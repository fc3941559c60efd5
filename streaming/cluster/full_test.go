package cluster_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

// configure changes the world's stream as an operator would.
func (r *rig) configure(change func(*jetstream.StreamConfig)) {
	js, stream := r.raw()
	config := stream.CachedInfo().Config
	change(&config)
	_, err := js.UpdateStream(r.ctx, config)
	r.ok(err)
}

func TestAFullStreamRefusesSavesAndLosesNoChunk(t *testing.T) {
	r := newRig(t)
	db := r.open()
	r.claim(db, here)
	r.ok(r.save(db, "kept", here))
	r.configure(func(c *jetstream.StreamConfig) { c.MaxBytes = 8_000 })
	r.fails(r.save(db, string(noise(1, 5_000)), here, nextDoor), nil, "maximum bytes")
	r.holds(db, here, "kept")
	r.holds(db, nextDoor, "")
}

// fillUp saves pairs of chunks until one fails, and returns that pair and its error.
func (r *rig) fillUp(db *cluster.DB) ([]streaming.Coord, error) {
	r.claim(db, here)
	for i := 0; ; i += 2 {
		pair := []streaming.Coord{row(i), row(i + 1)}
		if err := r.save(db, string(noise(1, 30_000)), pair...); err != nil {
			return pair, err
		}
	}
}

func TestWhenTheAccountIsFullSavesFailWholeAndLoadsWork(t *testing.T) {
	d := newDisk(t)
	limit := func(bytes int64) {
		d.ok(d.node.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": {MaxStore: bytes, MaxMemory: -1}}))
	}
	limit(220_000) // the fourth pair would fit in half
	db := d.open(oneArea)
	pair, err := d.fillUp(db)
	d.fails(err, nil, "is full", "220000")
	for _, reader := range []*cluster.DB{db, d.open()} {
		d.holds(reader, row(0), string(noise(1, 30_000)))
		d.holds(reader, pair[0], "")
		d.holds(reader, pair[1], "")
	}
	limit(1 << 20)
	d.ok(d.save(db, "room again", pair...))
}

func TestWhenTheNodeIsFullSavesFailWithTheCauseAndLoadsWork(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.JetStreamMaxStore = 200_000 })
	db := r.open(oneArea, quiet)
	pair, err := r.fillUp(db)
	r.fails(err, nil, "is full", "insufficient resources")
	reader := r.open(quiet)
	for _, db := range []*cluster.DB{db, reader} {
		r.holds(db, row(0), string(noise(1, 30_000)))
		r.holds(db, pair[1], "")
	}
	// The node has kept the part of the batch that fitted, and no backup may have that.
	for _, err = range reader.Records(r.ctx) {
		continue
	}
	r.fails(err, cluster.ErrLost, "inside a batch")
}

func TestALoadWorksOnAStreamThatTakesNoWritesAfterASaveThatTimedOut(t *testing.T) {
	r := newRig(t)
	db, link, _ := r.openLinked()
	r.claim(db, here)
	r.ok(r.save(db, "kept", here))
	link.Stall(natstest.ToServer)
	soon, cancel := context.WithTimeout(r.ctx, 100*time.Millisecond)
	defer cancel()
	r.fails(db.Save(soon, records("late", nextDoor)), context.DeadlineExceeded)
	r.configure(func(c *jetstream.StreamConfig) { c.Sealed = true })
	link.Restore()
	r.holds(db, here, "kept")
	r.holds(db, nextDoor, "")
}

func TestARecordOverTheStreamsMessageSizeIsSavedInParts(t *testing.T) {
	r := newRig(t)
	before := r.open()
	r.configure(func(c *jetstream.StreamConfig) { c.MaxMsgSize = 64 << 10 })
	for i, db := range []*cluster.DB{r.open(), before} {
		r.claim(db, here)
		record := string(noise(byte(i), 100_000))
		r.ok(r.save(db, record, here, nextDoor))
		r.holds(db, here, record)
		r.ok(db.Close())
	}
}
