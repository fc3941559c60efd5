package store

import (
	"bytes"
	"context"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
)

// Memory is a [streaming.Store] that lasts as long as the program, for tests
// and WebAssembly. The zero Memory is empty and ready. It is safe for
// concurrent use and must not be copied.
type Memory struct {
	mu      sync.RWMutex
	records map[streaming.Coord][]byte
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
	}
	return nil
}

// Len returns the number of chunks saved.
func (m *Memory) Len() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.records)
}
