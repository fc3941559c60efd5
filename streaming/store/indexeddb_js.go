package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"sync"
	"syscall"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/idb"
)

// A reloaded page may start before the old one's worker has ended, so a lock is tried for a while.
const lockTries, lockPause = 30, 100 * time.Millisecond

var errZeroIndexedDB = fmt.Errorf("%w: a store.IndexedDB must come from store.OpenIndexedDB", fs.ErrInvalid)

// IndexedDB is a database in the browser, and the [streaming.Store] of its layer named "".
// It works in a page and in a worker, and is safe for concurrent use.
//
// Its methods wait for the browser's event loop, so never call them from a [syscall/js.Func].
type IndexedDB struct {
	name     string
	conn     *idb.Database
	unlock   func()
	contents *webContents
	closing  sync.Once
}

// OpenIndexedDB opens the origin's database of that name, or creates it. It remembers and checks
// the grid and worldID as a save file does, and refuses a database for the same reasons; see
// [ErrNotSaveFile] and the errors beside it. If another tab has it open, and still has after
// three seconds, the error wraps [ErrInUse]. If the browser has no IndexedDB or forbids it, the
// error wraps [errors.ErrUnsupported].
//
// The caller closes the database, after the streamers that use it.
func OpenIndexedDB(ctx context.Context, name string, grid streaming.Grid, worldID string) (*IndexedDB, error) {
	db := &IndexedDB{name: name}
	if err := db.open(ctx, grid, worldID); err != nil {
		return nil, db.explain(err)
	}
	return db, nil
}

func (db *IndexedDB) open(ctx context.Context, grid streaming.Grid, worldID string) error {
	h, err := newHeader(grid, worldID)
	if err != nil {
		return err
	}
	if db.unlock, err = lock(ctx, "chunkstream.store "+db.name); err != nil {
		return err
	}
	db.conn, err = idb.Open(ctx, db.name, objectStores, func(t *idb.Transaction) { createWebContents(t, h.current()) })
	if err != nil {
		db.unlock()
		return err
	}
	if db.contents, err = openWebContents(ctx, db.conn, h); err != nil {
		db.conn.Close()
		db.unlock()
	}
	return err
}

func lock(ctx context.Context, name string) (unlock func(), err error) {
	for range lockTries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if unlock, ok := idb.TryLock(name); ok {
			return unlock, nil
		}
		time.Sleep(lockPause)
	}
	return nil, fmt.Errorf("%w; close the other tab that has it open", ErrInUse)
}

// Load returns the bytes last saved for c, and whether there are any. If the record is damaged,
// or has vanished, the error names the chunk and wraps [streaming.ErrCorrupt].
func (db *IndexedDB) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	return webLayer{db, ""}.Load(ctx, c)
}

// Save writes all of the records or none, and returns nil once the browser has them on the disk.
// Of two for one chunk, the later wins. A record over [MaxRecordSize] fails the batch with
// [streaming.ErrLimit], and the end of the site's quota with [syscall.ENOSPC].
func (db *IndexedDB) Save(ctx context.Context, batch []streaming.Record) error {
	return webLayer{db, ""}.Save(ctx, batch)
}

// Indexes reports whether s is db; see [streaming.IndexedStore].
func (db *IndexedDB) Indexes(s streaming.Store) bool { return s == streaming.Store(db) }

// Lacks says which of the chunks have no record, from memory; see [streaming.IndexedStore].
func (db *IndexedDB) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	return webLayer{db, ""}.Lacks(ctx, chunks, lacks)
}

// List yields each chunk that had a record when the loop began, in order of X, then Y, then Z.
func (db *IndexedDB) List(ctx context.Context) iter.Seq2[streaming.Coord, error] {
	return webLayer{db, ""}.List(ctx)
}

// Layer returns a store with chunks of its own in the same database, for another streamer
// or a cache. The name is any string of up to 255 bytes. It is a [streaming.IndexedStore].
func (db *IndexedDB) Layer(name string) streaming.Store { return webLayer{db, name} }

// Close waits for a save that is under way, and lets another tab have the database.
// Later calls fail with [io/fs.ErrClosed], but for Close, which does nothing.
func (db *IndexedDB) Close() error {
	if db.zero() {
		return errZeroIndexedDB
	}
	db.closing.Do(func() {
		db.contents.close()
		db.conn.Close()
		db.unlock()
	})
	return nil
}

func (db *IndexedDB) zero() bool { return db == nil || db.contents == nil }

// explain names the database, and turns the browser's errors into Go's.
func (db *IndexedDB) explain(err error) error {
	exception, _ := errors.AsType[idb.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, idb.ErrWiped):
		err = fmt.Errorf("%w: %w; it opens empty from now on", ErrDamaged, err)
	case exception.Name == "QuotaExceededError":
		err = fmt.Errorf("%w: the browser's storage for this site is full; free some space on the disk", syscall.ENOSPC)
	case exception.Name == "InvalidStateError" && !db.zero():
		err = fmt.Errorf("%w: the browser closed it, as when a site's data is cleared; reload the page", fs.ErrClosed)
	}
	return fmt.Errorf("IndexedDB %q: %w", db.name, err)
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; to start afresh, clear the site's data", ErrDamaged, fmt.Sprintf(format, args...))
}
