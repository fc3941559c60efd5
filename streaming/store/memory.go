package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/chunkset"
)

// Memory is a [streaming.Store] that lasts as long as the program, for tests.
// The zero Memory is empty and ready. It is safe for
// concurrent use and must not be copied.
type Memory struct {
	mu      sync.RWMutex
	records map[streaming.Coord][]byte
	saved   chunkset.Set // the keys of records
}

// Load returns a copy of the bytes last saved for c, and whether there are any.
func (m *Memory) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	data, found = m.records[c]
	return bytes.Clone(data), found, nil
}

// Save keeps a copy of every record. Of two for one chunk, the later wins.
func (m *Memory) Save(ctx context.Context, batch []streaming.Record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records == nil {
		m.records = make(map[streaming.Coord][]byte)
	}
	for _, r := range batch {
		m.records[r.Pos] = bytes.Clone(r.Data)
		m.saved.Add(r.Pos)
	}
	return nil
}

// Indexes reports whether s is m; see [streaming.IndexedStore].
func (m *Memory) Indexes(s streaming.Store) bool { return s == streaming.Store(m) }

// Lacks says which of the chunks have no record; see [streaming.IndexedStore].
func (m *Memory) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	if err := errors.Join(ctx.Err(), sameLength(chunks, lacks)); err != nil {
		return err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	m.saved.Lacks(chunks, lacks)
	return nil
}

func sameLength(chunks []streaming.Coord, lacks []bool) error {
	if len(lacks) != len(chunks) {
		return fmt.Errorf("%w: Lacks was given %d chunks, and room for %d answers", streaming.ErrInvalid, len(chunks), len(lacks))
	}
	return nil
}

// List yields each chunk that had a record when the loop began, in order of X,
// then Y, then Z. It yields an error only if ctx is done by then.
func (m *Memory) List(ctx context.Context) iter.Seq2[streaming.Coord, error] {
	return func(yield func(streaming.Coord, error) bool) {
		if err := ctx.Err(); err != nil {
			yield(streaming.Coord{}, err)
			return
		}
		m.mu.RLock()
		chunks := slices.Collect(maps.Keys(m.records))
		m.mu.RUnlock()
		slices.SortFunc(chunks, func(a, b streaming.Coord) int {
			return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y), cmp.Compare(a.Z, b.Z))
		})
		for _, c := range chunks {
			if !yield(c, nil) {
				return
			}
		}
	}
}

// Len returns the number of chunks saved.
func (m *Memory) Len() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.records)
}
