package jet

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	heartbeat = 500 * time.Millisecond
	// The server removes a consumer that nobody has listened to for this long.
	abandonedAfter = 10 * time.Second
)

var errGap = errors.New("a delivery was lost")

// A consumer has one of the stream's nodes send its messages, in order. It stops
// without a word at a message that the node cannot read.
type consumer struct {
	conn      *nats.Conn
	inbox     *nats.Subscription
	delivered uint64 // the consumer's own count, which has no gaps unless a delivery is lost
}

func (s *Stream) consume(ctx context.Context, after uint64, bodies bool) (*consumer, error) {
	inbox, err := s.conn.SubscribeSync(s.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	c := &consumer{conn: s.conn, inbox: inbox}
	_, err = s.js.CreatePushConsumer(ctx, s.name, jetstream.ConsumerConfig{
		DeliverSubject:    inbox.Subject,
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       after + 1,
		AckPolicy:         jetstream.AckNonePolicy,
		HeadersOnly:       !bodies,
		FlowControl:       true,
		IdleHeartbeat:     heartbeat,
		InactiveThreshold: abandonedAfter,
		MemoryStorage:     true,
		Replicas:          1,
	})
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *consumer) close() { _ = c.inbox.Unsubscribe() }

// accept takes what came to the inbox. For a heartbeat the message has no subject,
// and its sequence is the one up to which the node has nothing more to send.
func (c *consumer) accept(m *nats.Msg) (*Message, error) {
	if m.Header.Get("Status") == "100" && len(m.Data) == 0 && m.Subject == c.inbox.Subject {
		passed, _ := strconv.ParseUint(m.Header.Get("Nats-Last-Stream"), 10, 64) // flow control has none
		return &Message{Sequence: passed}, c.control(m)
	}
	meta, err := m.Metadata()
	if err != nil {
		return nil, err
	}
	c.delivered++
	if meta.Sequence.Consumer != c.delivered {
		return nil, errGap
	}
	return &Message{Subject: m.Subject, Sequence: meta.Sequence.Stream, Header: m.Header, Data: m.Data}, nil
}

// control handles a heartbeat or a request of the flow control.
func (c *consumer) control(m *nats.Msg) error {
	if last := m.Header.Get("Nats-Last-Consumer"); last != "" && last != strconv.FormatUint(c.delivered, 10) {
		return errGap
	}
	for _, subject := range [...]string{m.Reply, m.Header.Get("Nats-Consumer-Stalled")} {
		if subject != "" {
			return c.conn.Publish(subject, nil)
		}
	}
	return nil
}
