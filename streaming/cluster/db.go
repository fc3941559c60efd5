package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/catalog"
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
	conn    *nats.Conn
	stream  *jet.Stream
	name    format.Name
	areas   format.AreaSize
	id      string // this server, for as long as the DB is open
	ledger  *ledger.Ledger
	catalog *catalog.Catalog
	lease   *lease

	// turn is held while writing to areas, since each write names the one before it.
	turn       chan struct{}
	unreadable sync.Map // the chunks that NATS could not read when last asked
	hasSaved   atomic.Bool
	// refused is when NATS last refused the write that ends a doubt, as it does when it is full.
	refused atomic.Pointer[time.Time]

	open       context.Context // ends at Close
	stop       context.CancelFunc
	stopNews   func() // the news outlasts open, since Close needs it
	background sync.WaitGroup
	closing    sync.Once
}

// idLength gives 80 random bits. Every saved chunk carries the ID, so it is kept short.
const idLength = 16

func newID() string { return rand.Text()[:idLength] }

func start(ctx context.Context, conn *nats.Conn, name format.Name, at attachment, set settings) (*DB, error) {
	opened := at.info.State.LastSeq
	db := &DB{
		conn: conn, stream: at.stream, name: name, areas: at.world.AreaSize, id: newID(),
		ledger:  ledger.New(at.world.AreaSize, opened),
		catalog: catalog.New(at.stream, at.catalog, at.world, opened, set.log),
		turn:    make(chan struct{}, 1),
	}
	db.lease = &lease{stream: db.stream, name: name, server: db.id, term: set.lease, epoch: time.Now(), ledger: db.ledger}
	if at.catalog.Covered() > opened {
		// Either the catalog was read a moment later, or the stream has gone back and must get no write.
		if err := db.checkEnd(ctx); err != nil && !errors.Is(err, ErrLost) {
			return nil, err
		}
	}
	follower, err := db.stream.Follow(ctx, opened)
	if err != nil {
		return nil, err
	}
	db.open, db.stop = context.WithCancel(context.Background())
	news, stopNews := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { follower.Run(news, db.hear) })
	db.stopNews = func() {
		stopNews()
		following.Wait()
	}
	db.background.Go(func() { db.catalog.Run(db.open) })
	db.background.Go(func() { db.every(set.lease/renewalsPerLease, db.lease.keep) })
	db.background.Go(func() { db.every(min(set.lease, time.Second), db.settleAll) })
	return db, nil
}

// checkEnd returns nil once the leader has all that this server knows of.
func (db *DB) checkEnd(ctx context.Context) error {
	return db.stream.Retry(ctx, func(ctx context.Context) error {
		_, err := db.stream.End(ctx)
		return err
	})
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

// hear enters a message of the stream in the catalog, and then in the ledger. In
// that order, a chunk that the catalog was found to lack is sure to go stale.
func (db *DB) hear(m *jet.Message) {
	own := m.Header.Get(format.ServerHeader) == db.id
	kind, pos := db.name.Parse(m.Subject)
	db.catalog.Hear(m, kind, pos, own)
	switch {
	case kind == format.Chunk:
		db.ledger.HearChunk(pos, m.Sequence, own)
	case kind == format.Area:
		db.ledger.HearArea(pos, m.Sequence, own)
	case kind == format.Lease && own:
		db.ledger.HearLease(db.lease.end(m.Header), m.Sequence)
	default:
		db.ledger.HearOther(m.Sequence)
	}
}

// Changed yields each chunk that other servers have saved since it was last
// yielded, or since Open, in no order. Pass them to the streamer's Invalidate
// before each tick. Saves made while the connection was down are reported once
// it is back. It does no I/O, and a loop that stops early loses nothing.
func (db *DB) Changed() iter.Seq[streaming.Coord] { return db.ledger.Changed }

const closeTimeout = 5 * time.Second

// Close frees this server's areas, and ends the calls that are under way. If
// NATS cannot be told within a few seconds it returns the error, and the areas
// are free after the lease. Later calls fail with [io/fs.ErrClosed], but for
// Close, which does nothing. The connection stays open.
func (db *DB) Close() (err error) {
	db.closing.Do(func() {
		db.stop()
		db.background.Wait()
		db.turn <- struct{}{} // for good
		defer db.stopNews()
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		if db.ledger.HoldsAny() || len(db.ledger.Doubts()) > 0 {
			if err = db.lease.cancel(ctx); err != nil {
				err = inWorld(db.name, fmt.Errorf("its areas stay claimed until the lease runs out: %w", err))
			}
		}
		if db.conn.IsConnected() {
			db.catalog.Finish(ctx, db.hasSaved.Load())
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
