package mirror

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// origin is what a server needs of a streamer or a pyramid.
type origin[T any] struct {
	tracker *streaming.Tracker // of level 0
	levels  int
	get     func(lod.Key) (T, bool)
	outbox  func(streaming.LoaderID) (outbox[T], error)
}

// outbox is the methods of a pyramid's outbox that a server uses.
type outbox[T any] interface {
	Next() (lod.Delivery[T], bool)
	Versions() (now, had uint64)
	Resend(lod.Key)
	Report(sentBytes int, waiting bool)
	Close()
}

// streamerOutbox presents a streamer's outbox as that of a pyramid with one level.
type streamerOutbox[T any] struct{ *streaming.Outbox[T] }

func (o streamerOutbox[T]) Next() (lod.Delivery[T], bool) {
	d, ok := o.Outbox.Next()
	return lod.Delivery[T]{Kind: d.Kind, Key: lod.Key{Pos: d.Pos}, Data: d.Data}, ok
}

func (o streamerOutbox[T]) Resend(k lod.Key) { o.Outbox.Resend(k.Pos) }

// Serve returns a server for a streamer's chunks.
func Serve[T any](world *streaming.Streamer[T], c Config[T]) (*Server[T], error) {
	if world == nil {
		return nil, invalidf("the streamer is nil")
	}
	return newServer(c, origin[T]{
		tracker: world.Tracker(), levels: 1,
		get: func(k lod.Key) (T, bool) { return world.Get(k.Pos) },
		outbox: func(id streaming.LoaderID) (outbox[T], error) {
			box, err := world.Outbox(id)
			return streamerOutbox[T]{box}, err
		},
	})
}

// ServeLevels returns a server for a pyramid's chunks, at every level.
func ServeLevels[T any](world *lod.Pyramid[T], c Config[T]) (*Server[T], error) {
	if world == nil {
		return nil, invalidf("the pyramid is nil")
	}
	return newServer(c, origin[T]{
		tracker: world.Level(0).Tracker(), levels: world.Levels(), get: world.Get,
		outbox: func(id streaming.LoaderID) (outbox[T], error) { return world.Outbox(id) },
	})
}
