package streaming

import (
	"context"
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/keep"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// This file connects the user's Source, Store and Codec to the internal parts.

// newLoader returns what workers run. It touches nothing that a tick changes.
func newLoader[T any](source Source[T], store Store, codec Codec[T]) fetch.Loader[space.Coord, T] {
	l := fetch.Loader[space.Coord, T]{
		Generate: func(ctx context.Context, c space.Coord) (T, error) { return source.Load(ctx, Coord(c)) },
	}
	if store == nil {
		return l
	}
	l.Read = func(ctx context.Context, c space.Coord, wanted bool) (data T, found bool, err error) {
		if !wanted {
			ctx = keep.Unmark(ctx)
		}
		saved, found, err := store.Load(ctx, Coord(c))
		if err == nil && found && wanted {
			if data, err = decode(codec, saved); err != nil {
				err = fmt.Errorf("%w: %w", ErrCorrupt, err)
			}
		}
		return data, found, err
	}
	return l
}

func decode[T any](codec Codec[T], saved []byte) (data T, err error) {
	defer guard.Catch(&err)
	return codec.Decode(saved)
}

// encoding is what [Streamer.inside] holds while the codec encodes. An edit made then
// would count as saved, so edits and flushes are refused.
const encoding = "Codec.Encode"

func (s *Streamer[T]) encode(pos space.Coord) ([]byte, error) {
	defer s.leave(s.enter(encoding))
	return s.config.Codec.Encode(*s.chunks.Content(s.chunks.At(pos)))
}

func newEdits[T any](c *Config[T], encode func(space.Coord) ([]byte, error), saved func(space.Coord)) *persist.Edits[space.Coord] {
	config := persist.Config[space.Coord]{Saved: saved, AutosaveTicks: c.AutosaveTicks, BackOff: c.backOff()}
	if store := c.Store; store != nil {
		config.Encode = encode
		config.Save = func(ctx context.Context, batch []persist.Record[space.Coord]) error {
			records := make([]Record, len(batch))
			for i, r := range batch {
				records[i] = Record{Coord(r.Key), r.Data}
			}
			return store.Save(ctx, records)
		}
		config.Refusal = func(err error) bool {
			return errors.Is(err, ErrRefused) || errors.Is(err, ErrLimit) || errors.Is(err, ErrInvalid)
		}
	}
	return persist.New(config)
}
