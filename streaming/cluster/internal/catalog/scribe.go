package catalog

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

const (
	// The listing waits this long unless it is needed, so that the first loads have NATS to themselves.
	listingDelay = 20 * time.Millisecond
	// restTime lies between two writes, so that a server that saves often writes for many saves at once.
	restTime = 100 * time.Millisecond
	// writerTime is how long another server has to write for its own saves, or to go on with its pages.
	writerTime = time.Second
	// maxRecent bounds the versions in the head, in bytes. Beyond it they go to the pages.
	maxRecent = 8 << 10
)

// scribe reads and writes the stored copy. One goroutine uses it at a time.
type scribe struct {
	*Catalog
	stored   *Stored
	accepted int    // the count of accepted losses that the table belongs to
	scanned  uint64 // the listing has read the world's stream this far

	trusted  bool   // the stored copy was found whole, or was written by this server
	outdated bool   // the table has versions that the stored copy lacks although it covers them
	covered  uint64 // the stored copy is known to have all up to here
	paged    uint64 // unpaged holds all pages with a later version
	looked   time.Time
	waitedAt uint64    // an unfinished head whose writer has had its time
	marked   *jet.Loss // the loss of the stream's end, as it was last dealt with
}

// Run lists the world and then keeps the stored copy up to date, until ctx is done.
func (c *Catalog) Run(ctx context.Context) {
	s := &c.scribe
	wait(ctx, c.wanted, listingDelay)
	for ctx.Err() == nil {
		err := s.list(ctx)
		c.mu.Lock()
		c.trouble = err
		c.mu.Unlock()
		if err == nil {
			break
		}
		wait(ctx, c.wanted, writerTime)
		c.mu.Lock()
		c.trouble = nil
		c.mu.Unlock()
	}
	for failing := false; ctx.Err() == nil; {
		err := s.update(ctx)
		if errors.Is(err, errOvertaken) {
			c.saved.raise()
		} else if ctx.Err() == nil {
			if err != nil && !failing {
				s.warn(err)
			}
			failing = err != nil
		}
		if s.stored.denied != nil || errors.Is(err, nats.ErrPermissionViolation) {
			s.stored.denied = err
			return
		}
		wait(ctx, nil, restTime)
		wait(ctx, c.saved, writerTime+rand.N(writerTime))
	}
}

func wait(ctx context.Context, wake signal, most time.Duration) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(most):
	}
}

func (s *scribe) warn(err error) {
	s.log.Warn("the world's catalog is not kept up, so a loss of later saves can go unnoticed", "world", s.name, "error", err)
}

// Finish brings the stored copy up to date, once Run has returned. The news must still be coming.
// If this server has saved nothing, a listing that is not over is left to the next one.
func (c *Catalog) Finish(ctx context.Context, hasSaved bool) {
	s := &c.scribe
	if s.stored.denied != nil || !hasSaved && !closed(c.listed) {
		return
	}
	var err error
	if !closed(c.listed) {
		err = s.list(ctx)
	}
	if err == nil && hasSaved && c.stream.Lost() == nil {
		err = c.current(ctx, func() {})
	}
	if err == nil || errors.Is(err, format.ErrLost) {
		err = s.updateFirmly(ctx)
	}
	if err != nil {
		s.warn(err)
	}
}

// updateFirmly repeats update while other servers get in its way.
func (s *scribe) updateFirmly(ctx context.Context) error {
	for {
		if err := s.update(ctx); !errors.Is(err, errOvertaken) {
			return err
		}
		wait(ctx, nil, rand.N(restTime/10))
	}
}

// heed takes note of what the head says about the world's stream.
func (s *scribe) heed() {
	switch h := s.stored.head; {
	case h.Accepted > s.accepted:
		_ = s.stream.Lose(&jet.Loss{Cause: "a loss was accepted while this server had the world open"})
	case h.Lost != "":
		_ = s.stream.Lose(&jet.Loss{Cause: h.Lost})
	default:
		s.stream.Saw(h.Covered)
	}
}

// due reports whether the stored copy may lack something, or may have changed while NATS was away.
func (s *scribe) due() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.table.newest > s.covered || s.outdated || !s.stream.WellFor(time.Since(s.looked))
}

// update writes what the stored copy lacks.
func (s *scribe) update(ctx context.Context) error {
	if s.stored.denied != nil {
		return s.stored.denied
	}
	if loss := s.stream.Lost(); loss != nil {
		return s.markLost(ctx, loss)
	}
	if !s.due() {
		return nil
	}
	before, start := s.stored.sequence, time.Now()
	if err := s.stored.readHead(ctx); err != nil {
		return err
	}
	s.looked = start
	s.heed()
	switch h, now := s.stored.head, s.stored.sequence; {
	case s.stream.Lost() != nil:
		return nil
	case now == 0:
		s.trusted, s.covered = false, 0
	case h.Unfinished && now != s.waitedAt && h.Accepted == s.accepted:
		s.waitedAt = now
		wait(ctx, nil, writerTime)
		return errOvertaken
	case !s.trusted && now != before || now < before:
		// Another server has made it, or it has gone back.
		if err := s.load(ctx); err != nil {
			return err
		}
	case s.trusted:
		s.covered = h.Covered
	}
	if !s.due() {
		return nil
	}
	return s.write(ctx)
}

func (s *scribe) write(ctx context.Context) error {
	anew := !s.trusted || s.outdated
	var paged uint64
	if !anew {
		paged = s.stored.head.Paged
	}
	var pages []*nats.Msg
	var h head
	s.mu.Lock()
	if paged < s.paged || anew {
		s.markAfter(paged)
	}
	s.dropUpTo(paged)
	s.paged = paged
	s.mu.Unlock()
	_, err := s.moment(ctx, func() { pages, h = s.encode(paged) })
	if loss := s.stream.Lost(); loss != nil {
		return s.markLost(ctx, loss)
	}
	if err == nil && anew {
		s.trusted = false
		err = s.stored.clear(ctx, s.stream.Replicas())
	}
	if err == nil {
		err = s.stored.write(ctx, pages, h)
	}
	if err == nil {
		s.trusted, s.outdated, s.covered = true, false, h.Covered
	}
	return err
}

// markAfter adds to unpaged all pages with a later version than the given one.
func (c *Catalog) markAfter(version uint64) {
	for key, p := range c.table.pages {
		if p.newest > version {
			c.unpaged[key] = struct{}{}
		}
	}
}

// dropUpTo takes the other pages out.
func (c *Catalog) dropUpTo(version uint64) {
	for key := range c.unpaged {
		if c.table.pages[key].newest <= version {
			delete(c.unpaged, key)
		}
	}
}

// encode returns what brings a stored copy, whose pages have all up to paged, to the table as it is.
func (s *scribe) encode(paged uint64) (pages []*nats.Msg, h head) {
	h = head{Format: formatVersion, World: s.world, Covered: s.heard, Paged: paged, Digest: s.table.digest, Accepted: s.accepted}
	room := min(maxRecent, int(s.stored.stream.MaxMessage())/4)
	for key := range s.unpaged {
		h.Recent = appendPage(h.Recent, key, s.table.pages[key], paged)
		if len(h.Recent) > room {
			break
		}
	}
	if len(h.Recent) <= room {
		return nil, h
	}
	h.Paged, h.Recent = s.heard, nil
	for key := range s.unpaged {
		pages = append(pages, &nats.Msg{Subject: pageSubject(s.name, key), Data: appendPage(nil, key, s.table.pages[key], 0)})
	}
	return pages, h
}

// markLost tells later servers of a loss that they might not see for themselves.
func (s *scribe) markLost(ctx context.Context, loss *jet.Loss) error {
	if s.marked == loss {
		return nil
	}
	if err := s.stored.readHead(ctx); err != nil {
		return err
	}
	// They see a stream that is shorter than the catalog, until somebody writes to it.
	if h := s.stored.head; s.stored.sequence != 0 && h.Lost == "" && h.Accepted == s.accepted && (loss.Hidden || loss.From > h.Covered) {
		h.Lost = loss.Cause
		if err := s.stored.write(ctx, nil, h); err != nil {
			return err
		}
	}
	if s.marked == nil {
		s.log.Error("the world takes no more saves", "world", s.name, "error", loss)
	}
	s.marked = loss
	return nil
}

// Accept replaces the stored copy old, whose loss is given up, by the listing of a catalog
// that was made with [Stored.Unseen].
func (c *Catalog) Accept(ctx context.Context, old *Stored) error {
	if err := c.awaitListing(ctx); err != nil {
		return err
	}
	s := scribe{Catalog: c, stored: old, accepted: old.head.Accepted + 1}
	for {
		if err := s.write(ctx); !errors.Is(err, errOvertaken) {
			return err
		}
		if err := old.readHead(ctx); err != nil {
			return err
		}
	}
}
