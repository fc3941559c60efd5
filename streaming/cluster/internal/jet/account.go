package jet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// An account without a limit is asked again after this long, in case it has got one.
	accountAge = 10 * time.Second
	// messageOverhead is more than a message's subject, headers and framing take on the disk.
	messageOverhead = 512
	maxSpareRoom    = 64 << 20
)

var errNoRoom = errors.New("the store of NATS is full")

// account is the storage of the connection's account, for streams on one node.
type account struct {
	asked       time.Time
	used, limit int64 // the limit is not positive if there is none
}

// Enabled returns nil if the connection's account can use JetStream.
func (s *Stream) Enabled(ctx context.Context) error {
	info, err := s.js.AccountInfo(ctx)
	if err != nil {
		return err
	}
	tier, tiered := info.Tiers["R1"]
	if !tiered {
		tier = info.Tier
	}
	s.account.Store(&account{time.Now(), int64(tier.Store), tier.Limits.MaxStore})
	return nil
}

// LearnLimit asks for the account's limit, unless it is known, so that the next batch need not.
func (s *Stream) LearnLimit(ctx context.Context) error {
	if a := s.account.Load(); s.Replicas() > 1 || a != nil && time.Since(a.asked) < accountAge {
		return nil
	}
	return s.Enabled(ctx)
}

// checkRoom refuses a batch that might cross the account's limit. A stream on one node
// checks that limit for each message while it stores them, and keeps the part that fitted.
// Some room is left spare for the batches of other servers, and for leases.
func (s *Stream) checkRoom(ctx context.Context, batch []*nats.Msg) error {
	a := s.account.Load()
	if s.Replicas() > 1 || a != nil && a.limit <= 0 && time.Since(a.asked) < accountAge {
		return nil
	}
	if err := s.Enabled(ctx); err != nil {
		return err
	}
	a = s.account.Load()
	need := min(a.limit/16, maxSpareRoom)
	for _, m := range batch {
		need += int64(len(m.Data)) + messageOverhead
	}
	if a.limit > 0 && a.used+need > a.limit {
		return fmt.Errorf("%w: the account may keep %d bytes, has %d, and needs %d free for this batch", errNoRoom, a.limit, a.used, need)
	}
	return nil
}
