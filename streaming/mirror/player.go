package mirror

import (
	"iter"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming/mirror/internal/link"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/send"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	// A server stops reading from a player while so many messages, or bytes of them, are unread.
	playerInboxMessages = 256
	playerInboxBytes    = 256 << 10
	// playerReadRate is the most bytes a second that are read from a player.
	playerReadRate = 1 << 20
)

// Player is the server's end of one client's connection. It comes from [Server.Join],
// and is safe for concurrent use.
type Player struct {
	link    *link.Link
	sender  *send.Sender
	backlog atomic.Int64
}

func (p *Player) rules() link.Rules {
	return link.Rules{
		Frames: wire.FromClient, ReadRate: playerReadRate,
		InboxMessages: playerInboxMessages, InboxBytes: playerInboxBytes, Handle: p.handle,
	}
}

func (p *Player) handle(kind wire.Kind, body []byte) error {
	switch kind {
	case wire.Message:
		p.link.Inbox.Put(body)
	case wire.Received:
		bytes, err := wire.ParseCount(body)
		if err != nil {
			return err
		}
		if bytes > uint64(p.backlog.Load()) {
			return wire.Malformedf("the client received more messages than were sent")
		}
		p.backlog.Add(-int64(bytes))
	default:
		p.sender.Reply(kind, body)
	}
	return nil
}

// Send queues a copy of a message of up to 1 MiB, which goes ahead of the chunks that
// wait. It never waits itself. A client that falls 4 MiB behind is dropped.
func (p *Player) Send(message []byte) error {
	if err := checkMessage(message, wire.MaxServerMessage); err != nil {
		return err
	}
	p.backlog.Add(int64(len(message)))
	p.sender.CountMessage(len(message))
	return p.link.Send(wire.Message, message)
}

// Backlog returns how many bytes of messages the client is not known to have got. Clients
// report them 4 KiB at a time. While it is large, skip the news that later news replaces.
func (p *Player) Backlog() int { return int(p.backlog.Load()) }

// Messages yields the client's messages that have come, once and in order, also after the
// connection has ended. One loop yields at most 256. The connection pauses while so many are unread.
func (p *Player) Messages() iter.Seq[[]byte] { return p.link.Inbox.Drain() }

// Err returns nil while the connection lasts, and then why it ended. A player that has
// ended needs no Close, but its loader stays until the game removes it.
func (p *Player) Err() error { return p.link.Err() }

// Close ends the connection, and does not wait. Queued messages have two seconds to go.
// It may be called again, and returns nil.
func (p *Player) Close() error {
	p.link.End(errPlayerClosed)
	return nil
}
