//go:build unix || windows

package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
)

// DB is an open save file, and the [streaming.Store] of its layer named "". It
// is safe for concurrent use, and runs no goroutine between calls.
type DB struct {
	path    string
	header  Header
	file    *file
	changed atomic.Bool
	closing sync.Once
}

// Header says whose edits the file holds.
func (db *DB) Header() Header {
	if db.zero() {
		return Header{}
	}
	return db.header
}

// Load returns the bytes last saved for c, and whether there are any. If the
// record is damaged, the error names the chunk and wraps [streaming.ErrCorrupt].
func (db *DB) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	return layer{db, ""}.Load(ctx, c)
}

// Save writes all of the records or none, and returns nil once they are on the
// disk. Of two for one chunk, the later wins. A damaged record that one of them
// replaces is kept aside. A record over [MaxRecordSize] fails the batch with
// [streaming.ErrLimit], and a file that has lost its name with [ErrReplaced].
// An empty batch writes nothing, and fails if the file cannot take saves at all.
func (db *DB) Save(ctx context.Context, batch []streaming.Record) error {
	return layer{db, ""}.Save(ctx, batch)
}

// Indexes reports whether s is db; see [streaming.IndexedStore].
func (db *DB) Indexes(s streaming.Store) bool { return s == streaming.Store(db) }

// Lacks says which of the chunks have no record; see [streaming.IndexedStore]. A
// damaged record is not lacking. The first calls each read some of the file's keys,
// and once all are read a call touches only memory. So it does not itself notice
// that an open file is cut or overwritten, but fails once another call has.
func (db *DB) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	return layer{db, ""}.Lacks(ctx, chunks, lacks)
}

// Layer returns a store with chunks of its own in the same file, for another
// streamer. The name is any string of up to 255 bytes. Each layer's saves are
// atomic, but not with those of other layers. It is a [streaming.IndexedStore].
func (db *DB) Layer(name string) streaming.Store { return layer{db, name} }

// SetAside gives up the saved form of chunk c in the named layer, so that the
// chunk is generated afresh at its next load, and reports whether it had one.
// It is the way on from [streaming.ErrCorrupt]. The record stays in the file,
// out of use.
func (db *DB) SetAside(ctx context.Context, layerName string, c streaming.Coord) (found bool, err error) {
	if err := (layer{db, layerName}).usable(ctx); err != nil {
		return false, err
	}
	err = db.change(ctx, func(in *contents) (err error) {
		found, err = in.setAside(recordKey(layerName, c))
		return err
	})
	return found && err == nil, inFile(db.path, err)
}

// Delete removes the records of some chunks from the named layer, all of them or
// none, and returns how many there were. Those chunks are generated afresh at their
// next load. A streamer that has one in memory keeps it, and saves it again if it
// is edited. Later saves reuse the space; [DB.Compact] gives it back.
func (db *DB) Delete(ctx context.Context, layerName string, chunks []streaming.Coord) (deleted int, err error) {
	if err := (layer{db, layerName}).usable(ctx); err != nil || len(chunks) == 0 {
		return 0, err
	}
	err = db.change(ctx, func(in *contents) error {
		before := in.tally.count
		for _, c := range chunks {
			if err := in.set(recordKey(layerName, c), nil); err != nil {
				return err
			}
		}
		deleted = int(before - in.tally.count)
		return nil
	})
	if err != nil {
		return 0, inFile(db.path, err)
	}
	return deleted, nil
}

// Close waits for the calls that are using the file, and releases it. Later
// calls fail with [io/fs.ErrClosed], but for Close, which does nothing. It
// returns [ErrReplaced] if the file was saved to and then lost its name.
func (db *DB) Close() (err error) {
	if db.zero() {
		return errZeroDB
	}
	db.closing.Do(func() {
		if db.changed.Load() {
			// Other errors are passed over. This is a precaution: every save is durable already.
			if mirrorErr := mirrorMeta(db.file); errors.Is(mirrorErr, ErrReplaced) {
				err = mirrorErr
			}
		}
		err = inFile(db.path, errors.Join(err, db.file.close()))
	})
	return err
}

func (db *DB) zero() bool { return db == nil || db.file == nil }

func (db *DB) change(ctx context.Context, fn func(*contents) error) error {
	if db.file.readOnly {
		return errReadOnly
	}
	return db.file.change(func(in *contents) error {
		// The wait for another layer's save may have been long.
		if err := ctx.Err(); err != nil {
			return err
		}
		db.changed.Store(true)
		return fn(in)
	})
}

// read runs fn on the file's contents as of now.
func (f *file) read(fn func(*contents) error) error {
	return f.view(func(tx *bolt.Tx) error {
		in, err := openContents(tx)
		if err != nil {
			return f.fail(err)
		}
		return fn(in)
	})
}

// change runs fn as the file's next save.
func (f *file) change(fn func(*contents) error) error {
	return f.update(func(tx *bolt.Tx) error {
		in, err := openContents(tx)
		if err != nil {
			return f.fail(err)
		}
		in.save++
		in.watchers = f.watchers
		if err := fn(in); err != nil {
			return err
		}
		f.index.follow(tx, in)
		return in.writeTally()
	})
}
