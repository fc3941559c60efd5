package cluster

import (
	"context"
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/catalog"
)

// List yields each saved chunk once, in no order and as of one moment, or else one
// error. It includes the chunks that are damaged or lost. It holds the whole list in memory.
func (db *DB) List(ctx context.Context) iter.Seq2[streaming.Coord, error] {
	return func(yield func(streaming.Coord, error) bool) {
		var chunks []streaming.Coord
		err := db.call(ctx, func(ctx context.Context) error {
			_, err := db.catalog.Moment(ctx, func(t *catalog.Table) {
				chunks = make([]streaming.Coord, 0, t.Len())
				for c := range t.All() {
					chunks = append(chunks, c)
				}
			})
			return err
		})
		if err != nil {
			yield(streaming.Coord{}, err)
			return
		}
		for _, c := range chunks {
			if !yield(c, nil) {
				return
			}
		}
	}
}
