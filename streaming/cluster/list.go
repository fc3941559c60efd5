package cluster

import (
	"context"
	"errors"
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

// List yields each saved chunk once, in no order, or else one error. It holds
// the whole list in memory.
func (db *DB) List(ctx context.Context) iter.Seq2[streaming.Coord, error] {
	return func(yield func(streaming.Coord, error) bool) {
		var subjects iter.Seq[string]
		err := db.call(ctx, func(ctx context.Context) error {
			return db.stream.Retry(ctx, func(ctx context.Context) (err error) {
				subjects, err = db.stream.Subjects(ctx, db.name.Chunks())
				return err
			})
		})
		if err != nil {
			yield(streaming.Coord{}, err)
			return
		}
		for subject := range subjects {
			if kind, c := db.name.Parse(subject); kind == format.Chunk && !yield(c, nil) {
				return
			}
		}
	}
}

// Records yields every saved chunk, in the order of saving. A chunk that is
// saved again meanwhile is yielded again, and the loop ends when it has caught
// up. So the last records of all chunks are the world at one moment, with no
// batch torn, even while servers are saving.
//
// After an error that wraps [streaming.ErrCorrupt] it goes on, and after any
// other it ends.
func (db *DB) Records(ctx context.Context) iter.Seq2[streaming.Record, error] {
	return func(yield func(streaming.Record, error) bool) {
		for after := uint64(0); ; {
			var r streaming.Record
			var kind format.Kind
			err := db.call(ctx, func(ctx context.Context) error {
				m, err := db.get(ctx, func(ctx context.Context) (*jet.Message, error) {
					return db.stream.After(ctx, after, db.name.Chunks())
				})
				if err != nil {
					return err
				}
				after = m.Sequence
				if kind, r.Pos = db.name.Parse(m.Subject); kind == format.Chunk {
					r.Data, err = db.unpack(ctx, r.Pos, m)
				}
				return atChunk(r.Pos, err)
			})
			switch {
			case err == nil && after == 0:
				return
			case err == nil && kind != format.Chunk, errors.Is(err, errReplaced):
			case !yield(r, err), err != nil && !errors.Is(err, streaming.ErrCorrupt):
				return
			}
		}
	}
}
