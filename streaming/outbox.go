package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// Delivery is one message for a client.
type Delivery[T any] struct {
	// Kind is Entered, Updated or Left.
	Kind FeedKind
	// Pos is the chunk.
	Pos Coord
	// Data is the chunk's present content, for Entered and Updated. It is the streamer's
	// own: encode or copy it before the next edit.
	Data T
}

// Outbox is what one player has yet to be sent. Take as much as the connection can
// carry, and the rest waits.
//
// It is a difference and not a log: what is resident within the loader's Radius, less
// what was delivered. So its memory is bounded by the view, a chunk that came and went
// unsent gives nothing, and ten edits give one Updated. Once the streamer is idle and
// the outbox is empty, a client that applied every delivery has the server's content
// for its whole Radius.
//
// It belongs to the streamer's goroutine.
type Outbox[T any] struct {
	streamer *Streamer[T]
	box      watch.Outbox
	loader   *loaderState
	link     container.Link[follower]
}

// Outbox opens an outbox for a loader whose client has no chunk yet. It fails with
// [ErrUnknownLoader] or [ErrClosed].
func (s *Streamer[T]) Outbox(id LoaderID) (*Outbox[T], error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	l, err := s.wants.tracker.loader(id)
	if err != nil {
		return nil, err
	}
	o := &Outbox[T]{streamer: s, loader: l}
	o.link.Value = o
	s.news.post.Open(&o.box)
	l.followers.Push(&o.link)
	o.follow(l.region)
	return o, nil
}

func (o *Outbox[T]) follow(to space.Region) {
	var area *rank.Area
	if s := o.streamer; s.closed {
		to = space.NoRegion
	} else if to != space.NoRegion {
		row, _ := s.wants.tracker.row(o.loader.id)
		area = &s.wants.byRow[row].Area
	}
	o.box.Follow(to, area)
}

// Next returns the next delivery and counts it as sent, or returns false if there is none for now.
//
// Left comes first, since it frees the client's memory: a chunk leaves when it passes
// the UnloadRadius, or the loader is removed. Then new chunks and updates take turns.
// New chunks come in the loader's order of scores, its own chunk first.
func (o *Outbox[T]) Next() (d Delivery[T], ok bool) {
	s := o.streamer
	if s == nil {
		panic(errZeroOutbox)
	}
	if s.closed {
		return d, false
	}
	var c resident.Chunk
	var pos space.Coord
	var kind watch.Kind
	switch kind, pos, c = o.box.Next(); kind {
	case watch.None:
		return d, false
	case watch.Left:
		return Delivery[T]{Kind: Left, Pos: Coord(pos)}, true
	case watch.Entered:
		d.Kind = Entered
	case watch.Updated:
		d.Kind = Updated
	}
	d.Pos, d.Data = Coord(pos), *s.chunks.Content(c)
	return d, true
}

// Close ends the outbox and drops what was not sent. It may be called again. An
// outbox whose loader was removed needs no Close.
func (o *Outbox[T]) Close() {
	if o.streamer == nil {
		panic(errZeroOutbox)
	}
	if o.link.Listed() {
		o.box.Follow(space.NoRegion, nil)
		o.loader.followers.Remove(&o.link)
		o.streamer.news.post.Open(&o.box)
	}
}
