package mirror

import (
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming/mirror/internal/link"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/receive"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	// A client stops reading while so many messages, or bytes of them, are unread.
	clientInboxMessages = 16 << 10
	clientInboxBytes    = 16 << 20
	// receiptEvery is how many bytes of messages a client gets before it says so.
	receiptEvery = 4 << 10
)

// session is one connection of a client.
type session struct {
	link     *link.Link
	receiver *receive.Receiver
	world    *atomic.Pointer[wire.World] // the client's
	welcomed chan struct{}
	done     chan struct{} // closed once neither it nor an earlier session can change a chunk

	unreported uint64 // bytes of messages; it belongs to the link's reader
}

// startSession starts a session after the one before, which may be nil and must have been ended.
func startSession(running *sync.WaitGroup, l *link.Link, r *receive.Receiver, world *atomic.Pointer[wire.World], before *session) *session {
	s := &session{link: l, receiver: r, world: world, welcomed: make(chan struct{}), done: make(chan struct{})}
	l.Start(running, link.Rules{
		Frames: wire.FromServer, InboxMessages: clientInboxMessages, InboxBytes: clientInboxBytes, Handle: s.handle,
	})
	running.Go(func() {
		defer close(s.done)
		if before != nil {
			<-before.done
			before = nil // or each session would keep all the earlier ones
		}
		select {
		case <-s.welcomed:
			r.Run(world.Load().Levels)
		case <-l.Context().Done():
		}
	})
	return s
}

func (s *session) handle(kind wire.Kind, body []byte) error {
	select {
	case <-s.welcomed:
	default:
		if kind != wire.Welcome {
			return wire.Malformedf("the server did not begin with a welcome")
		}
		return s.welcome(body)
	}
	switch kind {
	case wire.Piece:
		return s.receiver.Put(body)
	case wire.Message:
		return s.message(body)
	}
	return wire.Malformedf("the server sent a second welcome")
}

func (s *session) welcome(body []byte) error {
	world, err := wire.ParseWelcome(body)
	if err != nil {
		return err
	}
	s.world.CompareAndSwap(nil, &world)
	if first := s.world.Load(); world != *first {
		return fmt.Errorf("%w: the server has another world, %v; this client has %v", ErrIncompatible, world, first)
	}
	close(s.welcomed)
	return nil
}

func (s *session) message(body []byte) error {
	s.link.Inbox.Put(body)
	s.unreported += uint64(len(body))
	if s.unreported < receiptEvery {
		return nil
	}
	receipt := binary.AppendUvarint(nil, s.unreported)
	s.unreported = 0
	return s.link.Send(wire.Received, receipt)
}
