//go:build unix || windows

package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
)

// layer is the records of a file whose keys start with one name.
type layer struct {
	db   *DB
	name string
}

func (l layer) usable(ctx context.Context) error {
	if l.db.zero() {
		return errZeroDB
	}
	if err := checkLayerName(l.name); err != nil {
		return fmt.Errorf("%s: %w", l.db.path, err)
	}
	return ctx.Err()
}

// chunk names one chunk in a message.
func (l layer) chunk(c streaming.Coord) string { return l.db.path + ": " + chunkName(l.name, c) }

func (l layer) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	if err := l.usable(ctx); err != nil {
		return nil, false, err
	}
	dec, err := decompressor()
	if err != nil {
		return nil, false, err
	}
	key := recordKey(l.name, c)
	err = l.db.file.view(func(tx *bolt.Tx) (err error) {
		r := record(tx.Bucket(chunksBucket).Get(key))
		if found = r != nil; !found {
			return nil
		}
		if data, err = r.unpack(dec, key); err != nil {
			return fmt.Errorf("%w: %w; restore a backup, or give the chunk up with SetAside", streaming.ErrCorrupt, err)
		}
		return nil
	})
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", l.chunk(c), err)
	}
	return data, found, nil
}

func (l layer) Indexes(s streaming.Store) bool { return s == streaming.Store(l) }

func (l layer) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	if err := errors.Join(l.usable(ctx), sameLength(chunks, lacks)); err != nil {
		return err
	}
	return inFile(l.db.path, l.db.file.index.lacks(ctx, l.db.file, l.name, chunks, lacks))
}

// entry is a record ready to be written.
type entry struct {
	key    []byte
	record record
}

func (l layer) Save(ctx context.Context, batch []streaming.Record) error {
	if err := l.usable(ctx); err != nil {
		return err
	}
	if len(batch) == 0 {
		return inFile(l.db.path, l.db.file.writable())
	}
	entries, err := l.pack(ctx, batch)
	if err != nil {
		return err
	}
	return inFile(l.db.path, l.db.change(ctx, func(in *contents) error { return in.putAll(entries) }))
}

// pack compresses a batch. It runs outside the transaction, so layers do it side by side.
func (l layer) pack(ctx context.Context, batch []streaming.Record) ([]entry, error) {
	enc, err := compressor()
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(batch))
	for i, r := range batch {
		if err := checkRecordSize(r.Data); err != nil {
			return nil, fmt.Errorf("%s: %w", l.chunk(r.Pos), err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entries[i] = entry{recordKey(l.name, r.Pos), pack(enc, r.Data)}
	}
	return entries, nil
}

// putAll writes in key order, since bbolt splits pages only at the commit and
// any other order costs it quadratic time. Entries with one key keep their order.
func (c *contents) putAll(entries []entry) error {
	slices.SortStableFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	for _, e := range entries {
		if err := c.put(e.key, e.record); err != nil {
			return err
		}
	}
	return nil
}
