package streaming

import "context"

// Source produces the content of chunks.
type Source[T any] interface {
	// Load returns a value that nothing else refers to. With workers it is
	// called from several goroutines at once. It should return soon after ctx
	// is cancelled. An error or a panic fails this chunk alone.
	Load(ctx context.Context, c Coord) (T, error)
}

// SourceFunc makes a [Source] of a function.
type SourceFunc[T any] func(ctx context.Context, c Coord) (T, error)

// Load calls f.
func (f SourceFunc[T]) Load(ctx context.Context, c Coord) (T, error) { return f(ctx, c) }

// Sink mirrors the resident chunks somewhere else, such as a GPU atlas. It is
// called only from [Streamer.Tick] and [Streamer.Close], on their goroutine,
// and may call [Streamer.Get].
type Sink[T any] interface {
	// Put says that slot now holds chunk c. After an edit it is called again
	// for the same slot and chunk, with no Drop between.
	Put(slot int, c Coord, data T)
	// Drop says that chunk c left slot. It precedes the Put of another chunk there.
	Drop(slot int, c Coord)
}

// Codec turns edited chunks into bytes and back.
type Codec[T any] interface {
	// Encode runs on the streamer's goroutine. The result is copied, so it may reuse a buffer.
	// It may call [Streamer.Get], but not edit or flush.
	Encode(T) ([]byte, error)
	// Decode runs where [Source.Load] does, so on several goroutines at once. It
	// returns a value that nothing else refers to.
	Decode([]byte) (T, error)
}

// Record is the saved form of one chunk.
type Record struct {
	Pos  Coord
	Data []byte
}

// Store keeps edited chunks. Its methods are called from several goroutines at once.
type Store interface {
	// Load returns the bytes last saved for c, which the caller then owns, and
	// whether there are any. The error for a damaged record wraps [ErrCorrupt].
	Load(ctx context.Context, c Coord) (data []byte, found bool, err error)
	// Save writes all of the records or none, and returns nil only once they are
	// durable. It must not change the batch, nor keep it after returning.
	Save(ctx context.Context, batch []Record) error
}

// IndexedStore is a [Store] that can say cheaply which chunks it lacks, so that
// unexplored land costs one question for each batch of loads and not one for each chunk.
type IndexedStore interface {
	Store
	// Indexes reports whether s is this very store. A wrapper that embeds a store and
	// overrides Load inherits Lacks, which does not speak for the wrapper. So a streamer
	// uses Lacks only if Indexes(Config.Store) is true.
	Indexes(s Store) bool
	// Lacks sets every element of lacks, which is as long as chunks. True means that a
	// Load made at some moment during the call would have found nothing, without an error.
	// False means that the caller must Load to find out, and is always a right answer.
	// It is quickest when neighbours follow each other. It must keep neither slice.
	Lacks(ctx context.Context, chunks []Coord, lacks []bool) error
}

// GridInfo is the part of the world that the viewer sees.
type GridInfo struct {
	// Box holds the chunks within the viewer's Radius, clipped to the grid's
	// bounds. It is empty when there is no viewer.
	Box Box
	// Center is the viewer's chunk.
	Center Coord
	// Reach is the viewer's Radius along each axis, after its cap and before clipping.
	Reach Coord
	// Round says that the viewer's regions are round. Box is then the box around what it sees.
	Round bool
}
