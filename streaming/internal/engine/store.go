package engine

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Store is a user's store in the engine's terms.
type Store struct {
	load  func(context.Context, space.Coord) ([]byte, bool, error)
	save  func(context.Context, []persist.Record) error
	lacks func(context.Context, []space.Coord, []bool) error // nil without an index
}

// coord, record and store stand for the types of package streaming, which this one cannot import.
type (
	coord interface {
		~struct {
			X int32 `json:"x"`
			Y int32 `json:"y"`
			Z int32 `json:"z"`
		}
	}
	record[C coord] interface {
		~struct {
			Pos  C
			Data []byte
		}
	}
	store[C coord, R record[C]] interface {
		Load(context.Context, C) ([]byte, bool, error)
		Save(context.Context, []R) error
	}
	index[C coord, S any] interface {
		Indexes(S) bool
		Lacks(context.Context, []C, []bool) error
	}
)

// StoreOf adapts a streaming.Store, which may be nil.
func StoreOf[C coord, R record[C], S store[C, R]](s S) *Store {
	if any(s) == nil {
		return nil
	}
	adapted := &Store{
		load: func(ctx context.Context, c space.Coord) ([]byte, bool, error) { return s.Load(ctx, C(c)) },
		save: func(ctx context.Context, batch []persist.Record) error {
			records := make([]R, len(batch))
			for i, r := range batch {
				records[i] = R{Pos: C(r.Pos), Data: r.Data}
			}
			return s.Save(ctx, records)
		},
	}
	if indexed, ok := any(s).(index[C, S]); ok && indexed.Indexes(s) {
		adapted.lacks = func(ctx context.Context, chunks []space.Coord, lacks []bool) error {
			return indexed.Lacks(ctx, Coords[C](chunks), lacks)
		}
	}
	return adapted
}

// Coords converts between slices of the public coordinate and the internal one, which
// have the same fields. The result shares their storage.
func Coords[To, From coord | space.Coord](chunks []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(chunks))), len(chunks))
}

// loader returns what workers run. It touches nothing that a tick changes.
func (c *Config[T]) loader() fetch.Loader[T] {
	l := fetch.Loader[T]{Generate: c.Source}
	if c.Store == nil {
		return l
	}
	l.Lacks = c.Store.lacks
	l.Read = func(ctx context.Context, pos space.Coord, decode bool) (data T, found bool, err error) {
		saved, found, err := c.Store.load(ctx, pos)
		if err == nil && found && decode {
			data, err = Decode(c.Codec, saved)
		}
		return data, found, err
	}
	return l
}

// Decode decodes a record. Its error, or its panic, means that the record is corrupt.
func Decode[T any](codec Codec[T], saved []byte) (data T, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
	}()
	defer guard.Catch(&err)
	return codec.Decode(saved)
}

func isRefusal(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrLimit) || errors.Is(err, ErrInvalid)
}
