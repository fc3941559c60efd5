package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

const (
	// generatorSilence is how long a generator may say nothing before another is asked.
	generatorSilence = 4 * workingEvery
	generatorTries   = 3
)

var errSilent = errors.New("the generator stopped answering")

// Remote returns a source that has each chunk made by a [Generator] with the
// same name and worldID. A load may take any time. If its generator dies,
// another is asked after 4 seconds. With none running, the load fails with
// [ErrNoGenerator], and the streamer tries again later.
//
// Requests are spread at random, so to keep every generator busy, give the
// streamer many more Workers than the generators have together.
func Remote[T any](conn *nats.Conn, name, worldID string, codec streaming.Codec[T]) (streaming.Source[T], error) {
	n, subject, err := generateSubject(conn, name, worldID)
	if err != nil {
		return nil, err
	}
	if codec == nil {
		return nil, fmt.Errorf("%w: Remote needs a codec", streaming.ErrInvalid)
	}
	return streaming.SourceFunc[T](func(ctx context.Context, c streaming.Coord) (chunk T, err error) {
		var data []byte
		for range generatorTries {
			if data, err = request(ctx, conn, subject, c); !errors.Is(err, errSilent) {
				break
			}
		}
		if errors.Is(err, nats.ErrNoResponders) {
			err = fmt.Errorf("%w for the ID %q; start one with Serve", ErrNoGenerator, worldID)
		}
		if err == nil {
			chunk, err = codec.Decode(data)
		}
		return chunk, inWorld(n, atChunk(c, err))
	}), nil
}

// request asks one generator for a chunk.
func request(ctx context.Context, conn *nats.Conn, subject string, c streaming.Coord) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	if err := conn.PublishRequest(subject, inbox.Subject, fmt.Appendf(nil, requestFormat, c.X, c.Y, c.Z)); err != nil {
		return nil, err
	}
	var frame []byte
	for {
		m, err := nextReply(ctx, inbox)
		if err != nil {
			return nil, err
		}
		kind := m.Header.Get(replyHeader)
		if kind == replyError {
			return nil, fmt.Errorf("the generator failed: %s", m.Data)
		}
		if frame = append(frame, m.Data...); len(frame) > format.MaxFrameSize {
			return nil, fmt.Errorf("%w: the generator sends more than %d bytes", streaming.ErrLimit, MaxRecordSize)
		}
		if kind == replyLast {
			return format.Unpack(frame)
		}
		if err := m.Respond(nil); err != nil {
			return nil, err
		}
	}
}

func nextReply(ctx context.Context, inbox *nats.Subscription) (*nats.Msg, error) {
	wait, cancel := context.WithTimeout(ctx, generatorSilence)
	defer cancel()
	m, err := inbox.NextMsgWithContext(wait)
	if err != nil && wait.Err() != nil && ctx.Err() == nil {
		err = errSilent
	}
	return m, err
}
