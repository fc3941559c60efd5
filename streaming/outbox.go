package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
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
	l, err := s.Tracker().loader(id)
	if err != nil {
		return nil, err
	}
	o := &Outbox[T]{streamer: s, loader: l}
	o.link.Value = o
	s.engine.Post().Open(&o.box, uint64(id))
	l.followers.Push(&o.link)
	o.follow(&l.region)
	return o, nil
}

func (o *Outbox[T]) follow(to *space.Region) {
	var area *rank.Area
	if s := o.streamer; s.engine.Closed() {
		to = &space.NoRegion
	} else if *to != space.NoRegion {
		row, _ := s.front.tracker.row(o.loader.id)
		area = &s.front.byRow[row].Area
	}
	o.box.Follow(0, &to.Load, &to.Unload, area)
}

// Next returns the next delivery and counts it as sent, or returns false if there is none for now.
//
// Left comes first, since it frees the client's memory: a chunk leaves when it passes
// the UnloadRadius, or the loader is removed. Then new chunks and updates take turns.
// New chunks come in the loader's order of scores, its own chunk first.
func (o *Outbox[T]) Next() (d Delivery[T], ok bool) {
	if !o.made().HasNews() || o.streamer.engine.Closed() {
		return d, false
	}
	c, ok := o.box.Next()
	if !ok {
		return d, false
	}
	d.Kind, d.Pos = FeedKind(o.box.Last.Kind), Coord(o.box.Last.At.Pos)
	if c.Known() {
		d.Data = o.streamer.engine.Content(c)
	}
	return d, true
}

// Versions returns the [Streamer.Version] of the last delivery's content, and the version that the
// client had before: 0 for Entered, and after [Outbox.Resend]. Both are 0 for Left. So a server
// can send its own log of the changes since had. Call it before the next Update.
func (o *Outbox[T]) Versions() (now, had uint64) { return o.made().Versions() }

// Has reports whether a chunk has been delivered, and has not yet Left.
func (o *Outbox[T]) Has(c Coord) bool { return o.made().Has(space.Address{Pos: space.Coord(c)}) }

// Len returns how many deliveries Next would give now. It looks at each page of the view.
func (o *Outbox[T]) Len() int {
	if !o.made().HasNews() || o.streamer.engine.Closed() {
		return 0
	}
	return o.box.Len()
}

// Resend has a chunk that the client has delivered again, as Updated. Otherwise no version is delivered twice.
func (o *Outbox[T]) Resend(c Coord) { o.made().Resend(space.Address{Pos: space.Coord(c)}) }

// Report tells the stats what the connection has sent since the last call, and whether it is
// holding deliveries back. It is optional; see [Traffic] and [Streamer.Throttled].
func (o *Outbox[T]) Report(sentBytes int, throttled bool) { o.made().Report(sentBytes, throttled) }

// Close ends the outbox and drops what was not sent. It may be called again. An
// outbox whose loader was removed needs no Close.
func (o *Outbox[T]) Close() {
	o.made().Close()
	if o.link.Listed() {
		o.loader.followers.Remove(&o.link)
	}
}

func (o *Outbox[T]) made() *watch.Outbox {
	if o.streamer == nil {
		panic(errZeroOutbox)
	}
	return &o.box
}
