package jet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

// leaderLag is how long a leader may take to apply what a replica has already delivered.
const leaderLag = 100 * time.Millisecond

// A Loss says why the stream's sequences no longer mean what this client knows of them.
// From then on nothing is written.
type Loss struct {
	Cause string
	// From is the sequence that the stream had reached, if that is known.
	From uint64
	// Hidden means that this client has written since, so that others may not see it.
	Hidden bool
}

func (l *Loss) Error() string {
	return fmt.Sprintf("%v: %s; restore a backup, or accept the loss with chunksave verify -accept-loss, and open the world again", format.ErrLost, l.Cause)
}

func (l *Loss) Unwrap() error { return format.ErrLost }

// Lost returns nil unless the stream has been found to have lost its end.
func (s *Stream) Lost() *Loss { return s.lost.Load() }

// Lose notes a loss, unless one is known, and returns the first. That one becomes
// Hidden if this one is, since a write may have been on its way when it was found.
func (s *Stream) Lose(l *Loss) *Loss {
	s.lost.CompareAndSwap(nil, l)
	if first := s.lost.Load(); l.Hidden && !first.Hidden {
		s.lost.CompareAndSwap(first, &Loss{first.Cause, first.From, true})
	}
	return s.lost.Load()
}

func (s *Stream) wentBack(from, to uint64, hidden bool) *Loss {
	return s.Lose(&Loss{fmt.Sprintf("it had reached message %d, and has gone back to %d", from, to), from, hidden})
}

// Saw notes that the stream has given out a sequence.
func (s *Stream) Saw(sequence uint64) {
	for high := s.high.Load(); sequence > high && !s.high.CompareAndSwap(high, sequence); {
		high = s.high.Load()
	}
}

// End returns the stream's last sequence, from its leader. It is at least any that
// this client knew before the call. If the stream has gone back, the error is a [Loss].
func (s *Stream) End(ctx context.Context) (uint64, error) {
	if loss := s.Lost(); loss != nil {
		return 0, loss
	}
	high := s.high.Load()
	for waited := false; ; waited = true {
		now, err := s.state(ctx, "", 0)
		switch {
		case err != nil:
			return 0, err
		case now.State.Last >= high:
			s.Saw(now.State.Last)
			return now.State.Last, nil
		case now.Config.Replicas <= 1:
			return 0, s.wentBack(high, now.State.Last, false)
		case waited:
			// The stream has gone back, or this is a former leader that is cut off. Only the first can write.
			return 0, cmp.Or(s.Mark(ctx), ErrAgain)
		}
		if err := Pause(ctx, leaderLag); err != nil {
			return 0, err
		}
	}
}

// Mark writes a message that means nothing, and is soon removed.
func (s *Stream) Mark(ctx context.Context) error {
	m := nats.NewMsg(s.Scratch)
	m.Header.Set(jetstream.MsgTTLHeader, time.Hour.String())
	_, err := s.Publish(ctx, m)
	return err
}

// Pause waits for d, or returns the error of ctx.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
