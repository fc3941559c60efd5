package jet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

const (
	// Patience is how long a call without a deadline waits for NATS. It outlasts
	// the election of a stream's leader, which takes up to 9 seconds.
	Patience = 20 * time.Second

	firstTimeout = 2 * time.Second
	lastTimeout  = 16 * time.Second
	firstPause   = 5 * time.Millisecond
	lastPause    = 250 * time.Millisecond
	// complaintTime is ample for the server to say that a subject is forbidden.
	complaintTime = 100 * time.Millisecond
)

// Codes that the client library has no name for.
const (
	codeAccountFull        jetstream.ErrorCode = 10002
	codeClusterUnavailable jetstream.ErrorCode = 10008
	codeNotLeader          jetstream.ErrorCode = 10009
	codeNodeFull           jetstream.ErrorCode = 10023
	codeTooLarge           jetstream.ErrorCode = 10054
	codeStoreFailed        jetstream.ErrorCode = 10077 // max_bytes or max_msgs; a failing disk gives no answer
	codeSealed             jetstream.ErrorCode = 10109
	codeStreamOffline      jetstream.ErrorCode = 10118
	codeFenceNotReady      jetstream.ErrorCode = 10163
	codeTooManyRequests    jetstream.ErrorCode = 10167
)

var (
	// ErrAgain makes [Stream.Retry] try again although NATS is well.
	ErrAgain = errors.New("the stream changed meanwhile")

	errDisconnected = errors.New("not connected")
	errNoLeader     = errors.New("the stream has no leader")
)

// Retry calls attempt until it succeeds, fails in a way that waiting cannot
// mend, or time is up: at the deadline of ctx, or else after [Patience].
func (s *Stream) Retry(ctx context.Context, attempt func(context.Context) error) error {
	_, hasDeadline := ctx.Deadline()
	start, timeout := time.Now(), firstTimeout
	for wait := firstPause; ; wait = min(2*wait, lastPause) {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := s.try(ctx, timeout, attempt)
		switch {
		case errors.Is(err, ErrAgain):
		case !passing(err):
			return err
		case ctx.Err() == nil:
			s.noteTrouble()
		}
		if errors.Is(err, context.DeadlineExceeded) {
			timeout = min(2*timeout, lastTimeout)
			err = nats.ErrTimeout // the deadline was ours, and not the caller's
		}
		if !hasDeadline && time.Since(start) >= Patience {
			return fmt.Errorf("%w after %v of waiting for NATS: %w", context.DeadlineExceeded, Patience, err)
		}
		if !hasDeadline {
			timeout = min(timeout, max(Patience-time.Since(start), firstTimeout))
		}
		if Pause(ctx, wait) != nil {
			return fmt.Errorf("%w while waiting for NATS: %w", ctx.Err(), err)
		}
	}
}

func (s *Stream) try(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	before := s.conn.LastError()
	switch {
	case s.conn.IsClosed():
		return because(nats.ErrConnectionClosed, before)
	case !s.conn.IsConnected():
		// The client would buffer the request, and send it when nobody waits for it.
		return because(errDisconnected, before)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// A request that is forbidden gets no answer, so there is no need to wait for one.
	defer time.AfterFunc(complaintTime, func() {
		if s.forbidden(before) != nil {
			cancel()
		}
	}).Stop()
	err := attempt(ctx)
	if passing(err) || errors.Is(err, context.Canceled) {
		return cmp.Or(s.forbidden(before), err)
	}
	return err
}

func (s *Stream) forbidden(before error) error {
	if err := Forbidden(s.conn, before); err != nil && s.Concerns(err.Error()) {
		return err
	}
	return nil
}

// Forbidden returns the server's complaint about a subject that the user may not
// use, if there has been one since the connection's last error was before. The
// request itself gets no answer.
func Forbidden(conn *nats.Conn, before error) error {
	if last := conn.LastError(); errors.Is(last, nats.ErrPermissionViolation) && !errors.Is(last, before) {
		return fmt.Errorf("%w; allow this user the subjects that docs/cluster.md lists", last)
	}
	return nil
}

func because(err, cause error) error {
	if cause == nil {
		return err
	}
	return fmt.Errorf("%w: %w", err, cause)
}

// passing reports whether err is what a restart, an election or a cut connection causes.
func passing(err error) bool {
	switch Code(err) {
	case codeClusterUnavailable, codeNotLeader, codeStreamOffline, codeFenceNotReady, codeTooManyRequests, jetstream.JSErrCodeStreamNotFound,
		jetstreamext.JSErrCodeBatchPublishIncomplete, jetstreamext.JSErrCodeAtomicPublishTooManyInflight:
		return true
	}
	for _, kind := range []error{
		context.DeadlineExceeded, errDisconnected, errNoLeader, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected,
		nats.ErrConnectionReconnecting, nats.ErrReconnectBufExceeded, jetstream.ErrNoStreamResponse,
	} {
		if errors.Is(err, kind) {
			return true
		}
	}
	_, broken := errors.AsType[interface {
		error
		Timeout() bool
	}](err)
	return broken // a write to a socket that has just been cut
}

// Code returns JetStream's code for err, or 0.
func Code(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}

func (s *Stream) noteTrouble() { s.troubled.Store(new(time.Now())) }

// WellFor reports whether NATS has given this client no trouble for the last d.
func (s *Stream) WellFor(d time.Duration) bool {
	at := s.troubled.Load()
	return at == nil || time.Since(*at) >= d
}
