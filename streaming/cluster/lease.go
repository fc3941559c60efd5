package cluster

import (
	"context"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/ledger"
)

const (
	renewalsPerLease = 3
	// NATS removes the message of a lease this long after it has run out.
	leaseLitter = time.Hour
)

// A lease shows that a server is alive. One covers all of its areas. It only
// decides when an area may be taken: what keeps saves safe is the fence.
type lease struct {
	stream *jet.Stream
	name   format.Name
	ledger *ledger.Ledger
	server string
	term   time.Duration
	epoch  time.Time // the zero of this server's own clock
}

// keep renews the lease if there is an area to keep. Owns reports a failure, once the lease has run out.
func (l *lease) keep(ctx context.Context) {
	if l.ledger.HoldsAny() {
		_ = l.stream.Retry(ctx, l.renew)
	}
}

func (l *lease) renew(ctx context.Context) error { return l.publish(ctx, l.term) }

// cancel ends the lease now, which frees all of the server's areas.
func (l *lease) cancel(ctx context.Context) error {
	return l.stream.Retry(ctx, func(ctx context.Context) error { return l.publish(ctx, 0) })
}

func (l *lease) publish(ctx context.Context, term time.Duration) error {
	m := nats.NewMsg(l.name.Lease(l.server))
	m.Header.Set(format.ServerHeader, l.server)
	m.Header.Set(format.LeaseHeader, strconv.FormatInt(int64(term), 10))
	m.Header.Set(format.SentHeader, strconv.FormatInt(int64(time.Since(l.epoch)), 10))
	m.Header.Set(jetstream.MsgTTLHeader, (term + leaseLitter).String())
	_, err := l.stream.Publish(ctx, m)
	return err
}

// end returns when a renewal of this lease runs out. It counts from the sending,
// and others count from the arrival, so the owner is the first to know.
func (l *lease) end(renewal nats.Header) time.Time {
	return l.epoch.Add(nanoseconds(renewal, format.SentHeader) + nanoseconds(renewal, format.LeaseHeader))
}

// alive reports whether another server's lease lasts. Both times come from the
// clock of NATS, so the game servers' clocks need not agree.
func (l *lease) alive(ctx context.Context, server string) (bool, error) {
	// The time is read first, so that a slow answer cannot age the renewal.
	now, err := l.stream.Now(ctx)
	if err != nil {
		return false, err
	}
	renewal, err := l.stream.Last(ctx, l.name.Lease(server))
	if err != nil {
		return false, err
	}
	// After an outage every lease looks old. Give its owner one term to come back.
	term := nanoseconds(renewal.Header, format.LeaseHeader)
	return term > 0 && (now.Sub(renewal.Time) < term || !l.stream.WellFor(term)), nil
}

// nanoseconds returns 0 for a header that is missing or unreadable.
func nanoseconds(h nats.Header, key string) time.Duration {
	n, _ := strconv.ParseInt(h.Get(key), 10, 64)
	return time.Duration(n)
}
