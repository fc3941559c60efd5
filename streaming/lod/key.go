package lod

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// MaxLevels is the most levels that a pyramid can have.
const MaxLevels = 16

// Key names one chunk of one level.
type Key struct {
	// Level is 0 for the finest. A chunk of level n is 2ⁿ base chunks along each divided axis.
	Level uint8 `json:"level"`
	// Pos is counted in chunks of that level.
	Pos streaming.Coord `json:"pos"`
}

// String formats the key as "level 2 (1, 0, -3)".
func (k Key) String() string { return fmt.Sprintf("level %d %v", k.Level, k.Pos) }

// Parent returns the chunk of the next coarser level that holds k.
func (k Key) Parent() Key { return k.Ancestor(k.Level + 1) }

// Ancestor returns the chunk of the given level that holds k. For k's own level or a finer one it returns k.
func (k Key) Ancestor(level uint8) Key {
	if level <= k.Level {
		return k
	}
	return Key{level, streaming.Coord(space.Coord(k.Pos).Coarser(level - k.Level))}
}

// Octant returns which half of its parent k is along each axis: 0 for the lower and 1 for the upper.
func (k Key) Octant() streaming.Coord {
	return streaming.Coord{X: k.Pos.X & 1, Y: k.Pos.Y & 1, Z: k.Pos.Z & 1}
}

func (k Key) address() space.Address { return space.Address{Level: k.Level, Pos: space.Coord(k.Pos)} }

func keyOf(a space.Address) Key { return Key{a.Level, streaming.Coord(a.Pos)} }

// unique sorts keys, and drops those that repeat.
func unique(keys []Key) []Key {
	slices.SortFunc(keys, func(a, b Key) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), space.Coord(a.Pos).Compare(space.Coord(b.Pos)))
	})
	return slices.Compact(keys)
}

// Source produces the content of chunks at every level.
type Source[T any] interface {
	// LoadLevel returns a value that nothing else refers to. With workers it is
	// called from several goroutines at once. It should return soon after ctx
	// is cancelled. An error or a panic fails this chunk alone.
	LoadLevel(ctx context.Context, k Key) (T, error)
}

// SourceFunc makes a [Source] of a function.
type SourceFunc[T any] func(ctx context.Context, k Key) (T, error)

// LoadLevel calls f.
func (f SourceFunc[T]) LoadLevel(ctx context.Context, k Key) (T, error) { return f(ctx, k) }
