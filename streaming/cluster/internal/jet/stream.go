// Package jet talks to one JetStream stream that keeps the last message of each
// subject. It knows nothing of chunks. Its requests make one attempt each, and
// [Stream.Retry] carries them over a restart or an election.
package jet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Stream is safe for concurrent use.
type Stream struct {
	conn *nats.Conn
	js   jetstream.JetStream
	name string
	Options

	troubled atomic.Pointer[time.Time]
	settings atomic.Pointer[settings]
	account  atomic.Pointer[account]
	high     atomic.Uint64 // the highest sequence that the stream is known to have given out
	lost     atomic.Pointer[Loss]
}

// Options are what a [Stream] needs besides its name.
type Options struct {
	// Scratch is a subject of the stream that nobody reads. [Stream.End] needs it.
	Scratch string
	// Concerns reports whether a complaint of the server about permissions, which
	// comes to the whole connection, is about this stream.
	Concerns func(complaint string) bool
}

// settings are those of the stream that matter to a request, as last seen.
type settings struct {
	Replicas   int   `json:"num_replicas"`
	MaxMsgSize int32 `json:"max_msg_size"`
}

// New does no I/O.
func New(conn *nats.Conn, name string, o Options) (*Stream, error) {
	js, err := jetstream.New(conn)
	s := &Stream{conn: conn, js: js, name: name, Options: o}
	s.settings.Store(&settings{})
	return s, err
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
	info := handle.CachedInfo()
	s.settings.Store(&settings{info.Config.Replicas, info.Config.MaxMsgSize})
	return info, fromLeader(info.Config.Replicas, info.Cluster)
}

// Replicas returns on how many nodes the stream is kept.
func (s *Stream) Replicas() int { return s.settings.Load().Replicas }

// MaxMessage returns the most bytes that a message may have, with its headers.
func (s *Stream) MaxMessage() int64 {
	if limit := s.settings.Load().MaxMsgSize; limit > 0 {
		return min(int64(limit), s.conn.MaxPayload())
	}
	return s.conn.MaxPayload()
}

// reply is what every answer of JetStream has.
type reply struct {
	Error *jetstream.APIError `json:"error"`
}

func (r *reply) failure() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// request calls JetStream's API for the stream. The client library's own calls need
// a request for the stream's handle first, and go to a replica if its settings allow.
func (s *Stream) request(ctx context.Context, verb string, question any, answer interface{ failure() error }) error {
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	m, err := s.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM."+verb+"."+s.name, body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(m.Data, answer); err != nil {
		return fmt.Errorf("the answer of NATS to %s is unreadable: %w", verb, err)
	}
	return answer.failure()
}
