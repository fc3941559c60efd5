package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/ledger"
)

// DB is one server's view of a shared world, and its [streaming.Store]. It is
// safe for concurrent use. Give each streamer a DB of its own.
//
// Calls that talk to NATS wait out a restart or an election: until their
// context's deadline, or for 20 seconds if it has none.
type DB struct {
	conn   *nats.Conn
	stream *jet.Stream
	name   format.Name
	areas  format.AreaSize
	id     string // this server, for as long as the DB is open
	ledger *ledger.Ledger
	lease  *lease

	// turn is held while writing to areas, since each write names the one before it.
	turn chan struct{}

	open       context.Context // ends at Close
	stop       context.CancelFunc
	background sync.WaitGroup
	closing    sync.Once
}

// idLength gives 80 random bits. Every saved chunk carries the ID, so it is kept short.
const idLength = 16

func newID() string { return rand.Text()[:idLength] }

func start(ctx context.Context, conn *nats.Conn, name format.Name, at attachment, term time.Duration) (*DB, error) {
	db := &DB{
		conn: conn, stream: at.stream, name: name, areas: at.world.AreaSize, id: newID(),
		ledger: ledger.New(at.world.AreaSize, at.info.State.LastSeq),
		turn:   make(chan struct{}, 1),
	}
	db.lease = &lease{stream: db.stream, name: name, server: db.id, term: term, epoch: time.Now(), ledger: db.ledger}
	follower, err := db.stream.Follow(ctx, at.info.State.LastSeq, listener{db})
	if err != nil {
		return nil, err
	}
	db.open, db.stop = context.WithCancel(context.Background())
	db.background.Go(func() { follower.Run(db.open) })
	db.background.Go(func() { db.every(term/renewalsPerLease, db.lease.keep) })
	db.background.Go(func() { db.every(min(term, time.Second), db.settleAll) })
	return db, nil
}

func (db *DB) every(period time.Duration, work func(context.Context)) {
	ticks := time.NewTicker(period)
	defer ticks.Stop()
	for {
		select {
		case <-db.open.Done():
			return
		case <-ticks.C:
			work(db.open)
		}
	}
}

// listener enters the stream's messages in the ledger.
type listener struct{ db *DB }

func (l listener) Behind() bool { return l.db.ledger.Behind() }

func (l listener) Hear(subject string, header nats.Header, sequence uint64) {
	db := l.db
	own := header.Get(format.ServerHeader) == db.id
	switch kind, pos := db.name.Parse(subject); {
	case kind == format.Chunk:
		db.ledger.HearChunk(pos, sequence, own)
	case kind == format.Area:
		db.ledger.HearArea(pos, sequence, own)
	case kind == format.Lease && own:
		db.ledger.HearLease(db.lease.end(header), sequence)
	default:
		db.ledger.HearOther(sequence)
	}
}

// Changed yields each chunk that other servers have saved since it was last
// yielded, or since Open, in no order. Pass them to the streamer's Invalidate
// before each tick. Saves made while the connection was down are reported once
// it is back. It does no I/O, and a loop that stops early loses nothing.
func (db *DB) Changed() iter.Seq[streaming.Coord] { return db.ledger.Changed }

// Close frees this server's areas, and ends the calls that are under way. If
// NATS cannot be told within a few seconds it returns the error, and the areas
// are free after the lease. Later calls fail with [io/fs.ErrClosed], but for
// Close, which does nothing. The connection stays open.
func (db *DB) Close() (err error) {
	db.closing.Do(func() {
		db.stop()
		db.background.Wait()
		db.turn <- struct{}{} // for good
		if db.ledger.HoldsAny() || len(db.ledger.Doubts()) > 0 {
			if err = db.lease.cancel(); err != nil {
				err = inWorld(db.name, fmt.Errorf("its areas stay claimed until the lease runs out: %w", err))
			}
		}
	})
	return err
}

// call runs one public method, under a context that Close also ends.
func (db *DB) call(ctx context.Context, method func(context.Context) error) error {
	err := ctx.Err()
	if err == nil && db.open.Err() == nil {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(db.open, cancel)()
		if err = method(ctx); err == nil {
			return nil
		}
	}
	if db.open.Err() != nil {
		err = errClosed
	}
	return inWorld(db.name, err)
}

// inTurn runs write while no other write to an area is under way.
func (db *DB) inTurn(ctx context.Context, write func() error) error {
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
		return write()
	case <-ctx.Done():
		return ctx.Err()
	}
}
