package cluster

import (
	"context"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/keep"
)

var _ streaming.IndexedStore = (*DB)(nil)

// Indexes reports whether s is this DB, and not a wrapper; see [streaming.IndexedStore].
func (db *DB) Indexes(s streaming.Store) bool { return s == streaming.Store(db) }

// Lacks sets lacks[i] if no server has saved chunks[i]. It makes one request, however many
// chunks there are. It sets none until the world is listed, or while the news is late.
// A chunk that it sets counts as loaded, and so goes stale when another server saves it.
func (db *DB) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	clear(lacks)
	return db.call(ctx, func(ctx context.Context) error {
		doubts := db.ledger.Doubts()
		db.ledger.Handle(keep.Marked(ctx), chunks...)
		if err := db.catalog.Lacks(ctx, chunks, lacks); err != nil {
			return err
		}
		// A save that timed out may yet land there, which Load sees to.
		for _, area := range doubts {
			box := db.areas.Box(area)
			for i, c := range chunks {
				lacks[i] = lacks[i] && !box.Contains(c)
			}
		}
		return nil
	})
}
