package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/ledger"
)

// Area returns the chunks that are claimed and released together with c.
func (db *DB) Area(c streaming.Coord) streaming.Box { return db.areas.Box(db.areas.Of(c)) }

// Owns returns nil if this server may edit chunk c. It does no I/O, so it suits
// [streaming.Config.CanEdit].
//
// The error wraps [ErrNotOwner] if the area is not this server's, or its lease
// has run out. It wraps [streaming.ErrStale] if another server has saved c since
// this one read it, which loading c again mends. It wraps both if both are so.
func (db *DB) Owns(c streaming.Coord) error {
	if db.open.Err() != nil {
		return inWorld(db.name, errClosed)
	}
	if loss := db.stream.Lost(); loss != nil {
		return inWorld(db.name, loss)
	}
	// The lease is read first: all that was heard before its renewal is then in the ledger.
	lapsed := db.ledger.LeaseLeft() <= 0
	standing, stale := db.ledger.Check(c)
	err := mustHold(standing)
	if err == nil && lapsed {
		err = errLapsed
	}
	switch {
	case stale && err != nil:
		err = fmt.Errorf("%w; %w", err, errStale)
	case stale:
		err = errStale
	}
	return inWorld(db.name, atChunk(c, err))
}

func mustHold(s ledger.Standing) error {
	switch s {
	case ledger.Held:
		return nil
	case ledger.Lost:
		return errLost
	}
	return errUnclaimed
}

// Claim makes this server the owner of the area that holds chunk c, or fails
// with [ErrOwned]. It does not wait for another's lease to run out. Claiming an
// area that the server owns does nothing.
//
// When it returns nil, [DB.Changed] holds all that earlier owners saved there.
// It waits for NATS, so keep it off the goroutine that ticks.
func (db *DB) Claim(ctx context.Context, c streaming.Coord) error {
	return db.call(ctx, func(ctx context.Context) error {
		if loss := db.stream.Lost(); loss != nil {
			return loss
		}
		area := db.areas.Of(c)
		if standing, _ := db.ledger.Standing(area); standing == ledger.Held && db.ledger.LeaseLeft() > 0 {
			return nil
		}
		err := db.inTurn(ctx, func() error {
			db.ledger.Claiming(area)
			defer db.ledger.Tidy(area)
			return db.stream.Retry(ctx, func(ctx context.Context) error { return db.take(ctx, area) })
		})
		if err == nil {
			err = db.catchUp(ctx, area)
		}
		return atChunk(c, err)
	})
}

// take makes one attempt to write this server's name on an area.
func (db *DB) take(ctx context.Context, area streaming.Coord) error {
	if err := db.stream.LearnLimit(ctx); err != nil {
		return err
	}
	owner, sequence, err := db.owner(ctx, area)
	if err != nil {
		return err
	}
	if owner != "" && owner != db.id {
		switch alive, err := db.lease.alive(ctx, owner); {
		case err != nil:
			return err
		case alive:
			return ErrOwned
		}
	}
	// The lease goes first, or the claim would look like a dead server's.
	if db.ledger.LeaseLeft() < db.lease.term/2 {
		if err := db.lease.renew(ctx); err != nil {
			return err
		}
	}
	if standing, _ := db.ledger.Standing(area); standing.Ours() {
		return nil
	}
	claim, err := db.setOwner(ctx, area, db.id, sequence)
	if err == nil {
		db.ledger.Claimed(area, claim)
	}
	if errors.Is(err, jet.ErrAgain) && sequence == 0 {
		// There was a message after all. Either a rival was first, or it is damaged.
		if _, err := db.confirm(ctx, db.name.Area(area), 0); err != nil {
			return fmt.Errorf("the owner of its area: %w", err)
		}
	}
	return err
}

// catchUp waits until the server has heard its own claim, and so every save before it.
func (db *DB) catchUp(ctx context.Context, area streaming.Coord) error {
	var giveUp <-chan time.Time
	if _, ok := ctx.Deadline(); !ok {
		giveUp = time.After(jet.Patience)
	}
	for {
		progress := db.ledger.Progress()
		live := db.ledger.LeaseLeft() > 0
		switch standing, _ := db.ledger.Standing(area); {
		case standing == ledger.Held && live:
			return nil
		case standing == ledger.Lost:
			return ErrOwned
		case standing == ledger.Unclaimed:
			return fmt.Errorf("%w: the claim was given up meanwhile", ErrNotOwner)
		}
		var err error
		select {
		case <-progress:
			continue
		case <-ctx.Done():
			err = ctx.Err()
		case <-giveUp:
			err = fmt.Errorf("no news from NATS for %v: %w", jet.Patience, context.DeadlineExceeded)
		}
		// A Claim that fails must not leave the area held, so one that has just got there succeeds.
		if db.ledger.Withdraw(area) == ledger.Held {
			return nil
		}
		return err
	}
}

// Release gives up the area that holds chunk c, so that another server can claim
// it at once. Flush the streamer first, since later saves there are refused. It
// fails with [ErrNotOwner] if the area was not this server's. After any other
// error the area is given up all the same, and NATS is told when it is back.
func (db *DB) Release(ctx context.Context, c streaming.Coord) error {
	area := db.areas.Of(c)
	standing := db.ledger.GiveUp(area)
	return db.call(ctx, func(ctx context.Context) error {
		if !standing.Ours() {
			return atChunk(c, mustHold(standing))
		}
		return atChunk(c, db.settle(ctx, area))
	})
}

// settle ends the doubt about an area. A write that timed out may yet arrive, but
// not after another write to the area's subject, so it makes one. That write
// also frees the area if the server does not want it.
func (db *DB) settle(ctx context.Context, area streaming.Coord) error {
	if !db.ledger.InDoubt(area) {
		return nil
	}
	return db.inTurn(ctx, func() error {
		defer db.ledger.Tidy(area)
		return db.stream.Retry(ctx, func(ctx context.Context) error {
			if !db.ledger.InDoubt(area) {
				return nil
			}
			owner, sequence, err := db.owner(ctx, area)
			if err != nil {
				return err
			}
			standing, _ := db.ledger.Standing(area)
			switch {
			case owner == db.id && standing.Ours():
				if sequence, err = db.setOwner(ctx, area, db.id, sequence); err == nil {
					db.ledger.Fenced(area, sequence)
				}
				return err
			case owner == db.id:
				if sequence, err = db.setOwner(ctx, area, "", sequence); err != nil {
					return err
				}
			}
			db.ledger.Left(area, sequence)
			return nil
		})
	})
}

func (db *DB) settleAll(ctx context.Context) {
	for _, area := range db.ledger.Doubts() {
		if settled, _ := db.trySettle(ctx, area); !settled {
			return // the next round tries again
		}
	}
}

// refusalRest is how long a NATS that takes no writes is left alone. Each attempt costs a full node its lead.
const refusalRest = 5 * time.Second

// trySettle is settle for those who can do without, if NATS takes no writes.
func (db *DB) trySettle(ctx context.Context, area streaming.Coord) (settled bool, err error) {
	if !db.ledger.InDoubt(area) {
		return true, nil
	}
	if at := db.refused.Load(); at != nil && time.Since(*at) < refusalRest {
		return false, nil
	}
	err = db.settle(ctx, area)
	if jet.Full(err) || db.stream.Refused(err) || errors.Is(err, ErrLost) {
		db.refused.Store(new(time.Now()))
		return false, nil
	}
	return err == nil, err
}

// owner reads who owns an area, "" for nobody, and enters that in the ledger.
func (db *DB) owner(ctx context.Context, area streaming.Coord) (server string, sequence uint64, err error) {
	_, fence := db.ledger.Standing(area)
	m, err := db.stream.Last(ctx, db.name.Area(area))
	if err == nil && m.Sequence < fence {
		m, err = db.confirm(ctx, db.name.Area(area), fence)
	}
	if err != nil {
		return "", 0, fmt.Errorf("the owner of its area: %w", err)
	}
	server = m.Header.Get(format.ServerHeader)
	db.ledger.Observe(area, m.Sequence, server == db.id)
	return server, m.Sequence, nil
}

// ownerMessage names an area's owner, provided that the area's last message has the given sequence.
func (db *DB) ownerMessage(area streaming.Coord, server string, after uint64) *nats.Msg {
	m := nats.NewMsg(db.name.Area(area))
	if server != "" {
		m.Header.Set(format.ServerHeader, server)
	}
	return jet.Fence(m, after)
}

func (db *DB) setOwner(ctx context.Context, area streaming.Coord, server string, after uint64) (uint64, error) {
	sequence, err := db.stream.Publish(ctx, db.ownerMessage(area, server, after))
	switch {
	case jet.Fenced(err):
		return 0, jet.ErrAgain
	case err != nil && !db.stream.Refused(err):
		db.ledger.Doubt(area)
	}
	return sequence, err
}
