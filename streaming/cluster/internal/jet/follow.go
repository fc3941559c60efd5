package jet

import (
	"context"
	"errors"
	"time"
)

// silence is how long a consumer may show no sign of health before it is replaced.
const silence = 4 * heartbeat

// A Follower passes on a stream's messages, in order and without their bodies. It misses
// one only if a later message on that subject has replaced it, or it was removed. If the
// last ones were removed, it passes on a message with their sequence and no subject.
//
// It replaces its consumer when in any doubt. The client library's ordered consumer does
// that too, but it can pause for ten seconds and more, which is too long for a lease to wait.
type Follower struct {
	stream   *Stream
	consumer *consumer
	heard    uint64 // the stream's sequence of the last message
	// firstWait is how long a new consumer has to show life. It grows while none does,
	// or a NATS that is only slow would be kept busy making consumers.
	firstWait time.Duration
}

// Follow starts a consumer of the messages after the given sequence. Call [Follower.Run] next.
func (s *Stream) Follow(ctx context.Context, after uint64) (*Follower, error) {
	s.Saw(after)
	f := &Follower{stream: s, heard: after, firstWait: silence}
	return f, s.Retry(ctx, f.subscribe)
}

// Run returns when ctx is done, the connection is closed for good, or the stream is [Stream.Lost].
func (f *Follower) Run(ctx context.Context, hear func(*Message)) {
	for {
		err := f.listen(ctx, hear)
		f.consumer.close()
		if f.stream.Lost() != nil {
			return
		}
		if !errors.Is(err, errGap) {
			f.stream.noteTrouble()
		}
		for f.stream.Retry(ctx, f.subscribe) != nil {
			if f.stream.conn.IsClosed() || Pause(ctx, heartbeat) != nil {
				return
			}
		}
	}
}

func (f *Follower) subscribe(ctx context.Context) (err error) {
	f.consumer, err = f.stream.consume(ctx, f.heard, false)
	return err
}

// listen returns when the consumer can no longer be trusted.
func (f *Follower) listen(parent context.Context, hear func(*Message)) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	watchdog := time.AfterFunc(f.firstWait, cancel)
	f.firstWait = min(2*f.firstWait, lastTimeout)
	defer watchdog.Stop()
	for f.stream.Lost() == nil {
		raw, err := f.consumer.inbox.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		m, err := f.consumer.accept(raw)
		if err != nil {
			return err
		}
		// A consumer on a replica that is behind starts earlier than it was asked to.
		if m.Sequence > f.heard {
			f.heard = m.Sequence
			f.stream.Saw(f.heard)
			hear(m)
		}
		// A replica that is cut off from its leader still sends heartbeats.
		if m.Subject != "" || f.heard >= f.stream.high.Load() {
			f.firstWait = silence
			watchdog.Reset(silence)
		}
	}
	return nil
}
