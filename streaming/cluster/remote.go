package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

const (
	// generatorSilence is how long a generator may say nothing before another is asked.
	generatorSilence = 4 * workingEvery
	maxSilences      = 3
	// A load that finds this many generators busy waits, but no longer than busyPause.
	maxBusy   = 3
	busyPause = 200 * time.Millisecond
)

var (
	errSilent = errors.New("the generator stopped answering")
	errBusy   = errors.New("the generator is busy")
)

// Remote returns a source that has each chunk made by a [Generator] with the
// same name and worldID. A load may take any time. If its generator dies,
// another is asked after 4 seconds. With none running, the load fails with
// [ErrNoGenerator], and the streamer tries again later.
//
// To keep every generator busy, give the streamer three times as many Workers
// as the generators have together.
func Remote[T any](conn *nats.Conn, name, worldID string, codec streaming.Codec[T]) (streaming.Source[T], error) {
	n, subject, err := generateSubject(conn, name, worldID)
	if err != nil {
		return nil, err
	}
	if codec == nil {
		return nil, fmt.Errorf("%w: Remote needs a codec", streaming.ErrInvalid)
	}
	r := &remote{conn: conn, anyone: subject, vacant: make(chan string)}
	return streaming.SourceFunc[T](func(ctx context.Context, c streaming.Coord) (chunk T, err error) {
		data, err := r.load(ctx, c)
		if errors.Is(err, nats.ErrNoResponders) {
			err = fmt.Errorf("%w for the ID %q; start one with Serve", ErrNoGenerator, worldID)
		}
		if err == nil {
			chunk, err = codec.Decode(data)
		}
		return chunk, inWorld(n, atChunk(c, err))
	}), nil
}

// remote spreads loads over the generators. NATS picks one at random, which
// alone would give a slow generator as much work as a fast one. So a load that
// finds no room waits, and takes the place of the next load that ends.
type remote struct {
	conn    *nats.Conn
	anyone  string      // the subject of the queue group
	vacant  chan string // the subject of a generator that has just finished a load
	waiting atomic.Int32
}

func (r *remote) load(ctx context.Context, c streaming.Coord) ([]byte, error) {
	for subject, silences, busy := r.anyone, 0, 0; ; {
		data, err := r.request(ctx, subject, c)
		alone := subject != r.anyone
		subject = r.anyone
		switch {
		case errors.Is(err, errBusy):
			if busy++; busy >= maxBusy || r.waiting.Load() > 0 {
				subject = r.wait(ctx)
			}
		case errors.Is(err, errSilent) && silences+1 < maxSilences:
			silences++
		case errors.Is(err, nats.ErrNoResponders) && alone:
		default:
			return data, err
		}
	}
}

// wait returns the subject to ask next.
func (r *remote) wait(ctx context.Context) string {
	r.waiting.Add(1)
	defer r.waiting.Add(-1)
	select {
	case subject := <-r.vacant:
		return subject
	case <-time.After(busyPause):
	case <-ctx.Done():
	}
	return r.anyone
}

// offer passes the place that a last reply has freed to a load that waits, if there is one.
func (r *remote) offer(last *nats.Msg) {
	select {
	case r.vacant <- r.anyone + "." + last.Header.Get(nameHeader):
	default:
	}
}

// request asks one generator for a chunk.
func (r *remote) request(ctx context.Context, subject string, c streaming.Coord) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	before := r.conn.LastError()
	// SubscribeSync would allocate half a megabyte, and replies come one or two at a time.
	replies := make(chan *nats.Msg, 16)
	inbox, err := r.conn.ChanSubscribe(r.conn.NewInbox(), replies)
	if err != nil {
		return nil, err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	if err := r.conn.PublishRequest(subject, inbox.Subject, fmt.Appendf(nil, requestFormat, c.X, c.Y, c.Z)); err != nil {
		return nil, err
	}
	var frame []byte
	for {
		m, err := nextReply(ctx, replies)
		if err != nil {
			return nil, cmp.Or(jet.Forbidden(r.conn, before), err)
		}
		if frame = append(frame, m.Data...); len(frame) > format.MaxFrameSize {
			return nil, fmt.Errorf("%w: the generator sends more than %d bytes", streaming.ErrLimit, MaxRecordSize)
		}
		switch m.Header.Get(replyHeader) {
		case replyBusy:
			return nil, errBusy
		case replyError:
			r.offer(m)
			return nil, fmt.Errorf("the generator failed: %s", m.Data)
		case replyLast:
			r.offer(m)
			return format.Unpack(frame)
		}
		if err := m.Respond(nil); err != nil {
			return nil, err
		}
	}
}

func nextReply(ctx context.Context, replies <-chan *nats.Msg) (*nats.Msg, error) {
	select {
	case m := <-replies:
		if m.Header.Get("Status") == "503" {
			return nil, nats.ErrNoResponders
		}
		return m, nil
	case <-time.After(generatorSilence):
		return nil, errSilent
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
