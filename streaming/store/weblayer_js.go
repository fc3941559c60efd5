package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/idb"
)

// webLayer is the records of an IndexedDB whose keys start with one name.
type webLayer struct {
	db   *IndexedDB
	name string
}

func (l webLayer) usable(ctx context.Context) error {
	if l.db.zero() {
		return errZeroIndexedDB
	}
	return l.db.explain(errors.Join(checkLayerName(l.name), l.db.contents.usable(), ctx.Err()))
}

func (l webLayer) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	if err := l.usable(ctx); err != nil {
		return nil, false, err
	}
	key := recordKey(l.name, c)
	r, found, err := l.db.contents.get(ctx, key)
	var damage error
	switch exception, _ := errors.AsType[idb.Error](err); {
	case exception.Name == "NotReadableError": // a large value has a file of its own, which can be lost
		damage = err
	case err != nil || !found:
		return nil, false, l.db.explain(err)
	default:
		data, damage = r.unwrap(key)
	}
	if damage != nil {
		return nil, false, l.db.explain(fmt.Errorf("%s: %w: %w", chunkName(l.name, c), streaming.ErrCorrupt, damage))
	}
	return data, true, nil
}

func (l webLayer) Save(ctx context.Context, batch []streaming.Record) error {
	if err := l.usable(ctx); err != nil {
		return err
	}
	records := make(map[string]record, len(batch))
	for _, r := range batch {
		if err := checkRecordSize(r.Data); err != nil {
			return l.db.explain(fmt.Errorf("%s: %w", chunkName(l.name, r.Pos), err))
		}
		records[string(recordKey(l.name, r.Pos))] = wrap(r.Data)
	}
	return l.db.explain(l.db.contents.putAll(ctx, records))
}

func (l webLayer) Indexes(s streaming.Store) bool { return s == streaming.Store(l) }

func (l webLayer) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	if err := errors.Join(l.usable(ctx), sameLength(chunks, lacks)); err != nil {
		return err
	}
	for i, c := range chunks {
		lacks[i] = l.db.contents.lacks(recordKey(l.name, c))
	}
	return nil
}

func (l webLayer) List(ctx context.Context) iter.Seq2[streaming.Coord, error] {
	return func(yield func(streaming.Coord, error) bool) {
		if err := l.usable(ctx); err != nil {
			yield(streaming.Coord{}, err)
			return
		}
		keys := l.db.contents.saved()
		slices.Sort(keys)
		for _, key := range keys {
			if name, c := splitKey([]byte(key)); string(name) == l.name && !yield(c, nil) {
				return
			}
		}
	}
}

// wrap makes a record that has yet to be sealed. It is not compressed: browsers do that
// themselves, and zstd would add to every page's download.
func wrap(data []byte) record {
	r := append(make(record, atPayload, atPayload+len(data)), data...)
	r[atMethod] = methodRaw
	binary.BigEndian.PutUint32(r[atSize:], uint32(len(data)))
	return r
}

// unwrap returns the data, in the record's own memory.
func (r record) unwrap(key []byte) ([]byte, error) {
	if len(r) == 0 {
		return nil, errors.New("its record is gone")
	}
	if err := r.check(key); err != nil {
		return nil, err
	}
	if r[atMethod] != methodRaw || len(r)-atPayload != int(r.size()) {
		return nil, fmt.Errorf("it is not the %d raw bytes that it should be", r.size())
	}
	return r[atPayload:], nil
}
