package jet

import (
	"context"
	"time"
)

const (
	// A scan asks for this many messages one by one before it makes a consumer, which costs more.
	singleReads = 8
	// stall is how long a scan waits for its consumer before it asks the leader.
	stall = 500 * time.Millisecond
)

// A Scan reads a stream's messages in order. It passes over those that NATS cannot
// read, and perhaps some after them, so its user must know what to expect.
type Scan struct {
	stream   *Stream
	bodies   bool
	passed   uint64   // all up to here has been returned or passed over
	ahead    *Message // read, and beyond what was asked for
	consumer *consumer
	singles  int // left to read without a consumer
}

// Scan starts after the given sequence. Without bodies, a message's Data may be empty.
func (s *Stream) Scan(after uint64, bodies bool) *Scan {
	return &Scan{stream: s, bodies: bodies, passed: after, singles: singleReads}
}

// Close ends the scan's consumer. A later Next makes another.
func (s *Scan) Close() {
	if s.consumer != nil {
		s.consumer.close()
		s.consumer = nil
	}
}

// Next returns the next message, or nil if there is none up to end, which the
// stream must have reached. It retries by itself.
func (s *Scan) Next(ctx context.Context, end uint64) (m *Message, err error) {
	if s.passed >= end {
		return nil, nil
	}
	m, s.ahead = s.ahead, nil
	if m == nil {
		m = s.delivered(ctx)
	}
	if m == nil {
		if m, err = s.ask(ctx, end); err != nil {
			return nil, err
		}
	}
	if m == nil || m.Sequence > end {
		s.passed, s.ahead = end, m
		return nil, nil
	}
	s.passed = m.Sequence
	return m, nil
}

// delivered returns the consumer's next message, or nil after any trouble with it.
func (s *Scan) delivered(ctx context.Context) *Message {
	if s.singles > 0 {
		s.singles--
		return nil
	}
	if s.consumer == nil {
		_ = s.stream.try(ctx, firstTimeout, func(ctx context.Context) (err error) {
			s.consumer, err = s.stream.consume(ctx, s.passed, s.bodies)
			return err
		})
	}
	for start := time.Now(); s.consumer != nil && ctx.Err() == nil; {
		raw, err := s.consumer.inbox.NextMsg(stall)
		if err != nil {
			break
		}
		m, err := s.consumer.accept(raw)
		if err == nil && m.Subject != "" && m.Sequence > s.passed {
			return m
		}
		if err != nil || time.Since(start) > stall {
			break
		}
	}
	s.Close()
	s.singles = singleReads
	return nil
}

// ask has the leader find the next message. One that is unreadable hides all after
// it, so it asks again from further on, in steps that double.
func (s *Scan) ask(ctx context.Context, end uint64) (m *Message, err error) {
	for skip := uint64(0); s.passed+skip < end; skip = max(1, 2*skip) {
		err = s.stream.Retry(ctx, func(ctx context.Context) (err error) {
			m, err = s.stream.after(ctx, s.passed+skip)
			return err
		})
		if err != nil || m.Sequence != 0 {
			return m, err
		}
	}
	return nil, nil
}
