package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

var errTorn = fmt.Errorf("%w: it ends inside a batch, as it does when a single node runs out of room; "+
	"make room, and let the server that made the batch save it again", format.ErrLost)

// asker lets the callers that wait at one time share a request for the stream's end.
type asker struct {
	turn   chan struct{}
	asked  atomic.Uint64
	answer answer // whoever has the turn may use it
}

type answer struct {
	number uint64
	end    uint64
	holes  uint64 // before the request was sent
}

// end returns the answer to a request that was sent during the call.
func (c *Catalog) end(ctx context.Context) (got answer, err error) {
	a := &c.asker
	before := a.asked.Load()
	err = c.stream.Retry(ctx, func(ctx context.Context) (err error) {
		select {
		case a.turn <- struct{}{}:
			defer func() { <-a.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
		if got = a.answer; got.number > before {
			return nil
		}
		c.mu.RLock()
		got = answer{number: a.asked.Add(1), holes: c.holes}
		c.mu.RUnlock()
		if got.end, err = c.stream.End(ctx); err == nil {
			a.answer = got
		}
		return err
	})
	return got, err
}

// upToDate calls look, under the lock, when the table is exactly the stream as it was at some
// moment during the call, until look returns true. It gives up after waiting so long for the news.
//
// Having heard up to the stream's end is not enough. A message before that end may have been
// replaced by one after it, and never delivered. But any gap that was there before the request
// was sent had its replacement by then. So it asks again until no gap has come up meanwhile.
func (c *Catalog) upToDate(ctx context.Context, wait time.Duration, look func() bool) (done bool, err error) {
	var giveUp <-chan time.Time
	for {
		a, err := c.end(ctx)
		if err != nil {
			return false, err
		}
		for caughtUp := false; !caughtUp; {
			c.mu.RLock()
			caughtUp = c.heard >= a.end
			done = caughtUp && c.holes == a.holes && look()
			c.mu.RUnlock()
			if done {
				return true, nil
			}
			if giveUp == nil {
				giveUp = time.After(wait)
			}
			select {
			case <-giveUp:
				return false, nil
			default:
			}
			select {
			case <-c.reaches(a.end):
			case <-giveUp:
				return false, nil
			case <-ctx.Done():
				return false, ctx.Err()
			}
		}
	}
}

var already = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

// reaches returns a channel that is closed when the news may have reached a sequence.
func (c *Catalog) reaches(sequence uint64) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.heard >= sequence {
		return already
	}
	if c.progress == nil {
		c.progress = make(chan struct{})
	}
	return c.progress
}

// current is upToDate with patience, for a look that always succeeds.
func (c *Catalog) current(ctx context.Context, look func()) error {
	wait := jet.Patience
	if deadline, ok := ctx.Deadline(); ok {
		wait = time.Until(deadline)
	}
	done, err := c.upToDate(ctx, wait, func() bool {
		look()
		return true
	})
	if err == nil && !done {
		return fmt.Errorf("the news from NATS is still behind after %v: %w", wait.Round(time.Second), context.DeadlineExceeded)
	}
	return err
}

// moment is [Catalog.Moment] without the wait for the listing.
func (c *Catalog) moment(ctx context.Context, look func()) (sequence uint64, err error) {
	for inBatch := true; inBatch; {
		before, torn := sequence, false
		err := c.current(ctx, func() {
			sequence, inBatch = c.heard, c.inBatch
			torn = inBatch && sequence == before
			if !inBatch || torn {
				look()
			}
		})
		switch {
		case errors.Is(err, format.ErrLost):
			c.mu.RLock()
			defer c.mu.RUnlock()
			look()
			return c.heard, err
		case err != nil:
			return 0, err
		case torn:
			return sequence, errTorn
		case inBatch:
			// NATS answers a read only between batches.
			if _, err := c.stream.Read(ctx, c.name.Scratch()); err != nil {
				return 0, err
			}
		}
	}
	return sequence, nil
}
