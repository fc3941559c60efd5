// Package jet talks to one JetStream stream that keeps the last message of each
// subject. It knows nothing of chunks. Its requests make one attempt each, and
// [Stream.Retry] carries them over a restart or an election.
package jet

import (
	"context"
	"errors"
	"iter"
	"maps"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

// Stream is safe for concurrent use once [Stream.Attach] has succeeded.
type Stream struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	name     string
	handle   jetstream.Stream
	troubled atomic.Pointer[time.Time]
}

// Message is a stored message. Its Sequence is 0 if there is none.
type Message = jetstream.RawStreamMsg

// New does no I/O.
func New(conn *nats.Conn, name string) (*Stream, error) {
	js, err := jetstream.New(conn)
	return &Stream{conn: conn, js: js, name: name}, err
}

// Enabled returns nil if the connection's account can use JetStream.
func (s *Stream) Enabled(ctx context.Context) error {
	_, err := s.js.AccountInfo(ctx)
	return err
}

// Attach finds the stream. If there is none it makes one from create, or
// returns no information if create is nil.
func (s *Stream) Attach(ctx context.Context, create *jetstream.StreamConfig) (*jetstream.StreamInfo, error) {
	handle, err := s.js.Stream(ctx, s.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if create == nil {
			return nil, nil
		}
		handle, err = s.js.CreateStream(ctx, *create)
	}
	switch {
	case errors.Is(err, jetstream.ErrStreamNameAlreadyInUse):
		return nil, ErrAgain
	case err != nil:
		return nil, err
	}
	s.handle = handle
	return handle.CachedInfo(), nil
}

// Now returns the time on the clock that stamps the stream's messages.
func (s *Stream) Now(ctx context.Context) (time.Time, error) {
	handle, err := s.js.Stream(ctx, s.name)
	if err != nil {
		return time.Time{}, err
	}
	return handle.CachedInfo().TimeStamp, nil
}

// Subjects returns the subjects that match filter and have a message.
func (s *Stream) Subjects(ctx context.Context, filter string) (iter.Seq[string], error) {
	info, err := s.handle.Info(ctx, jetstream.WithSubjectFilter(filter))
	switch {
	case err != nil:
		return nil, err
	case info.Cluster != nil && info.Config.Replicas > 1 && info.Cluster.Leader == "":
		return nil, nats.ErrNoResponders // a replica has answered, and it may be behind
	}
	return maps.Keys(info.State.Subjects), nil
}

// Last returns the message of a subject. The stream's leader answers, as long
// as the stream does not allow direct gets.
func (s *Stream) Last(ctx context.Context, subject string) (*Message, error) {
	return orNone(s.handle.GetLastMsgForSubject(ctx, subject))
}

// After returns the first message after the given sequence that matches filter.
func (s *Stream) After(ctx context.Context, sequence uint64, filter string) (*Message, error) {
	return orNone(s.handle.GetMsg(ctx, sequence+1, jetstream.WithGetMsgSubject(filter)))
}

func orNone(m *Message, err error) (*Message, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return &Message{}, nil
	}
	return m, err
}

// Fence makes the server refuse m, and any batch that it is in, unless the last
// message of its subject has the given sequence, or 0 for none.
func Fence(m *nats.Msg, sequence uint64) *nats.Msg {
	m.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(sequence, 10))
	return m
}

// Publish stores one message and returns its sequence.
func (s *Stream) Publish(ctx context.Context, m *nats.Msg) (uint64, error) {
	ack, err := s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Commit stores all of the messages or none. They get consecutive sequences, of
// which it returns the first. There is no flow control, so keep a batch to a few megabytes.
func (s *Stream) Commit(ctx context.Context, batch []*nats.Msg) (first uint64, err error) {
	ack, err := jetstreamext.PublishMsgBatch(ctx, s.js, batch, jetstreamext.BatchFlowControl{AckFirst: false})
	if err != nil {
		return 0, err
	}
	return ack.Sequence - uint64(len(batch)) + 1, nil
}

// Purge removes the messages that match filter and come before the given sequence.
func (s *Stream) Purge(ctx context.Context, filter string, before uint64) error {
	return s.handle.Purge(ctx, jetstream.WithPurgeSubject(filter), jetstream.WithPurgeSequence(before))
}
