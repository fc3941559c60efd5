//go:build unix || windows

package store

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
)

// Summary is what a save file holds.
type Summary struct {
	// Layers lists those that have a record, by name.
	Layers []LayerSummary
	// SetAside counts the records that are kept out of use; see [DB.SetAside].
	SetAside int
}

// LayerSummary counts the records of one layer.
type LayerSummary struct {
	Name   string
	Chunks int
	// Bytes is their size as the codec wrote them, and StoredBytes their size in the file.
	Bytes, StoredBytes int64
}

// Summary counts the file's records. It reads the head of each, and checks none.
// Saves made meanwhile may or may not be counted.
func (db *DB) Summary(ctx context.Context) (Summary, error) {
	if db.zero() {
		return Summary{}, errZeroDB
	}
	var s Summary
	layers := map[string]LayerSummary{}
	err := db.file.view(func(tx *bolt.Tx) error {
		return tx.Bucket(asideBucket).ForEach(func(_, _ []byte) error { s.SetAside++; return nil })
	})
	for w := (walk{file: db.file}); err == nil && !w.ended; {
		err = w.step(ctx, func(key []byte, r record) {
			name, _ := splitKey(key)
			l := layers[string(name)]
			l.Name, l.Chunks, l.StoredBytes = string(name), l.Chunks+1, l.StoredBytes+int64(len(r))
			if len(r) >= atPayload {
				l.Bytes += int64(r.size())
			}
			layers[l.Name] = l
		})
	}
	if err != nil {
		return Summary{}, inFile(db.path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(layers)) {
		s.Layers = append(s.Layers, layers[name])
	}
	return s, nil
}

// List yields each chunk that has a record in the DB's own layer, in order of X,
// then Y, then Z. An error is the last thing yielded. The loop's body may use the
// DB; chunks that are added or deleted meanwhile may or may not be listed.
func (db *DB) List(ctx context.Context) iter.Seq2[streaming.Coord, error] {
	return db.ListLayer(ctx, "")
}

func (l layer) List(ctx context.Context) iter.Seq2[streaming.Coord, error] {
	return l.db.ListLayer(ctx, l.name)
}

// ListLayer is [DB.List] for the named layer. The store that [DB.Layer] returns
// has it too, as a List method.
func (db *DB) ListLayer(ctx context.Context, layerName string) iter.Seq2[streaming.Coord, error] {
	return func(yield func(streaming.Coord, error) bool) {
		if err := (layer{db, layerName}).usable(ctx); err != nil {
			yield(streaming.Coord{}, err)
			return
		}
		var found []streaming.Coord
		for w := (walk{file: db.file, prefix: []byte(layerName)}); !w.ended; found = found[:0] {
			err := w.step(ctx, func(key []byte, _ record) {
				// Keys of layers with longer names begin the same way.
				if name, c := splitKey(key); string(name) == layerName {
					found = append(found, c)
				}
			})
			if err != nil {
				yield(streaming.Coord{}, inFile(db.path, err))
				return
			}
			for _, c := range found {
				if !yield(c, nil) {
					return
				}
			}
		}
	}
}

// The most that one step of a walk visits.
const (
	stepRecords = 4096
	stepBytes   = 4 << 20
)

// A walk visits the records whose keys begin with prefix, in short transactions.
// A long one would hold up any save that grows the file, and the loads behind it.
type walk struct {
	file   *file
	prefix []byte
	next   []byte // the key to go on from; nil at first
	ended  bool
}

// step visits the next few records. Their memory is bbolt's, and valid only during the visit.
func (w *walk) step(ctx context.Context, visit func(key []byte, r record)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.next == nil {
		w.next = w.prefix
	}
	return w.file.view(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(chunksBucket).Cursor()
		records, size := 0, 0
		for key, value := cursor.Seek(w.next); key != nil && bytes.HasPrefix(key, w.prefix); key, value = cursor.Next() {
			if records == stepRecords || size >= stepBytes {
				w.next = bytes.Clone(key)
				return nil
			}
			if value != nil && len(key) >= coordSize {
				visit(key, value)
			}
			records, size = records+1, size+len(value)
		}
		w.ended = true
		return nil
	})
}
