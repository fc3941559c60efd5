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
	// silence is how long a consumer may show no sign of health before it is replaced.
	silence = 4 * heartbeat
	// The server removes a consumer that nobody has listened to for this long.
	abandonedAfter = 10 * time.Second
)

var errGap = errors.New("a delivery was lost")

// A Listener hears of a stream's messages, in order and without their bodies.
// It misses one only if a later message on that subject has replaced it.
type Listener interface {
	Hear(subject string, header nats.Header, sequence uint64)
	// Behind reports whether a message is known to exist that it has yet to hear.
	Behind() bool
}

// A Follower feeds a [Listener] from a consumer, which it replaces when in any
// doubt. The client library's ordered consumer does that too, but it can pause
// for ten seconds and more, which is too long for a lease to wait.
type Follower struct {
	stream   *Stream
	listener Listener
	heard    uint64 // the stream's sequence of the last message
	// firstWait is how long a new consumer has to show life. It grows while none does,
	// or a NATS that is only slow would be kept busy making consumers.
	firstWait time.Duration

	inbox     *nats.Subscription
	delivered uint64 // the consumer's own count, which has no gaps unless a delivery is lost
}

// Follow starts a consumer of the messages after the given sequence. Call [Follower.Run] next.
func (s *Stream) Follow(ctx context.Context, after uint64, l Listener) (*Follower, error) {
	f := &Follower{stream: s, listener: l, heard: after, firstWait: silence}
	return f, s.Retry(ctx, f.subscribe)
}

// Run returns when ctx is done or the connection is closed for good.
func (f *Follower) Run(ctx context.Context) {
	for {
		err := f.listen(ctx)
		_ = f.inbox.Unsubscribe()
		if !errors.Is(err, errGap) {
			f.stream.noteTrouble()
		}
		for f.stream.Retry(ctx, f.subscribe) != nil {
			if f.stream.conn.IsClosed() {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeat):
			}
		}
	}
}

func (f *Follower) subscribe(ctx context.Context) error {
	conn := f.stream.conn
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	_, err = f.stream.js.CreatePushConsumer(ctx, f.stream.name, jetstream.ConsumerConfig{
		DeliverSubject:    inbox.Subject,
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       f.heard + 1,
		AckPolicy:         jetstream.AckNonePolicy,
		HeadersOnly:       true,
		FlowControl:       true,
		IdleHeartbeat:     heartbeat,
		InactiveThreshold: abandonedAfter,
		MemoryStorage:     true,
		Replicas:          1,
	})
	if err != nil {
		_ = inbox.Unsubscribe()
		return err
	}
	f.inbox, f.delivered = inbox, 0
	return nil
}

// listen returns when the consumer can no longer be trusted.
func (f *Follower) listen(parent context.Context) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	watchdog := time.AfterFunc(f.firstWait, cancel)
	f.firstWait = min(2*f.firstWait, lastTimeout)
	defer watchdog.Stop()
	for {
		m, err := f.inbox.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		healthy := true
		if m.Header.Get("Status") == "100" && len(m.Data) == 0 && m.Subject == f.inbox.Subject {
			// A replica that is cut off from its leader still sends heartbeats.
			healthy, err = !f.listener.Behind(), f.control(m)
		} else {
			err = f.deliver(m)
		}
		if err != nil {
			return err
		}
		if healthy {
			f.firstWait = silence
			watchdog.Reset(silence)
		}
	}
}

// control handles a heartbeat or a request of the flow control.
func (f *Follower) control(m *nats.Msg) error {
	if last := m.Header.Get("Nats-Last-Consumer"); last != "" && last != strconv.FormatUint(f.delivered, 10) {
		return errGap
	}
	for _, subject := range [...]string{m.Reply, m.Header.Get("Nats-Consumer-Stalled")} {
		if subject != "" {
			return f.stream.conn.Publish(subject, nil)
		}
	}
	return nil
}

func (f *Follower) deliver(m *nats.Msg) error {
	meta, err := m.Metadata()
	if err != nil {
		return err
	}
	if f.delivered++; meta.Sequence.Consumer != f.delivered {
		return errGap
	}
	// A consumer on a replica that is behind starts earlier than it was asked to.
	if meta.Sequence.Stream > f.heard {
		f.heard = meta.Sequence.Stream
		f.listener.Hear(m.Subject, m.Header, f.heard)
	}
	return nil
}
