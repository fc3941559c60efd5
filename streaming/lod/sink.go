package lod

import "github.com/chunkstream/chunkstream/streaming/internal/space"

// Sink mirrors a pyramid somewhere else, such as a GPU atlas. It is called only at
// the end of [Pyramid.Tick] and from [Pyramid.Close], on their goroutine. It may
// read the pyramid and edit it, but not tick or close it.
//
// A chunk is put before it is shown, and hidden before it is dropped. A tick's hides
// come before its shows. Slots count from 0, over all levels together.
type Sink[T any] interface {
	// PutLevel says that slot now holds chunk k, which is resident. When an edit
	// changes the chunk it is called again, for the same slot and with no drop between.
	PutLevel(slot int, k Key, data T)
	// DropLevel says that chunk k left slot.
	DropLevel(slot int, k Key)
	// Show says that the chunk in slot is to be drawn.
	Show(slot int, k Key)
	// Hide says that it is no longer to be drawn.
	Hide(slot int, k Key)
}

// sinkCalls is the engine's sink. It saves the calls up until the tick's work is over, so
// that the user's sink meets a consistent pyramid and a panic there loses nothing.
type sinkCalls[T any] struct {
	sink      Sink[T] // may be nil
	calls     []call[T]
	delivered int
	due       bool // deliver has begun and not returned
}

type call[T any] struct {
	data T
	key  Key
	slot int32
	kind callKind
}

type callKind uint8

const (
	callPut callKind = iota
	callDrop
	callShow
	callHide
)

func (s *sinkCalls[T]) add(c call[T]) { s.calls = append(s.calls, c) }

func (s *sinkCalls[T]) Put(slot int, at space.Address, data T) {
	s.add(call[T]{data, keyOf(at), int32(slot), callPut})
}

func (s *sinkCalls[T]) Drop(slot int, at space.Address) {
	s.add(call[T]{key: keyOf(at), slot: int32(slot), kind: callDrop})
}

// deliver makes the calls. One that panics is made again the next time.
func (s *sinkCalls[T]) deliver() {
	s.due = true
	for ; s.delivered < len(s.calls); s.delivered++ {
		switch c := &s.calls[s.delivered]; c.kind {
		case callPut:
			s.sink.PutLevel(int(c.slot), c.key, c.data)
		case callDrop:
			s.sink.DropLevel(int(c.slot), c.key)
		case callShow:
			s.sink.Show(int(c.slot), c.key)
		case callHide:
			s.sink.Hide(int(c.slot), c.key)
		}
	}
	s.calls, s.delivered, s.due = emptied(s.calls), 0, false
}
