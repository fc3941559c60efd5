// Package catalog knows which chunks a world's stream must hold, and in which version.
// So a chunk that NATS cannot read or has forgotten is told from one that was never saved.
//
// Each server has the catalog in memory, and keeps it up from the stream's news. A copy
// lies in a second stream, which any server brings up to date. That copy is read at the
// start, in place of a listing of the world, and outlasts damage to the world's files.
package catalog

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

// newsTime is how long a load waits for the news before it asks about its chunk alone.
const newsTime = 250 * time.Millisecond

// Catalog is safe for concurrent use.
type Catalog struct {
	name   format.Name
	world  format.World
	stream *jet.Stream
	log    *slog.Logger
	opened uint64 // the news starts after this sequence
	found  Stored // as it was at the start

	wanted signal        // somebody waits for the listing
	saved  signal        // this server has saved
	loaded chan struct{} // closed once the table has the stored copy
	listed chan struct{} // closed once it has all from before the news
	asker  asker
	scribe scribe

	mu      sync.RWMutex
	table   Table
	unpaged map[streaming.Coord]struct{} // the pages that have changed since the scribe last looked
	heard   uint64
	inBatch bool // more of the last message's batch is to come
	// holes counts the gaps in the news. A gap is a message that was replaced before it was
	// delivered, so the table lacks it until the replacement is heard.
	holes    uint64
	progress chan struct{} // closed when heard moves, if somebody waits
	trouble  error         // why the listing has not ended
}

// signal wakes one goroutine, and never blocks.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New returns the catalog of a world whose news will be passed to [Catalog.Hear]
// from after the sequence opened. Call [Catalog.Run] next.
func New(stream *jet.Stream, stored *Stored, world format.World, opened uint64, log *slog.Logger) *Catalog {
	c := &Catalog{
		name: stored.name, world: world, stream: stream, log: log, opened: opened, found: *stored, heard: opened,
		wanted: make(signal, 1), saved: make(signal, 1), loaded: make(chan struct{}), listed: make(chan struct{}),
		asker:   asker{turn: make(chan struct{}, 1)},
		unpaged: map[streaming.Coord]struct{}{},
	}
	c.scribe = scribe{Catalog: c, stored: stored, accepted: stored.head.Accepted}
	c.scribe.heed()
	return c
}

// Hear takes each message of the news, with what its subject stands for.
func (c *Catalog) Hear(m *jet.Message, kind format.Kind, pos streaming.Coord, own bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Sequence != c.heard+1 || m.Subject == "" {
		c.holes++
	}
	c.heard, c.inBatch = m.Sequence, jet.InBatch(m)
	if kind == format.Chunk {
		c.raise(pos, m.Sequence)
		if own && !c.inBatch {
			c.saved.raise()
		}
	}
	if c.progress != nil {
		close(c.progress)
		c.progress = nil
	}
}

func (c *Catalog) raise(pos streaming.Coord, version uint64) {
	c.table.Raise(pos, version)
	key, _ := locate(pos)
	c.unpaged[key] = struct{}{}
}

func closed(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Known returns the latest version of a chunk that is known without asking, or 0.
func (c *Catalog) Known(pos streaming.Coord) uint64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.table.Version(pos)
}

// Version finds a version that the stream has had of a chunk, and so must have still, or a
// later one. If it is 0, the chunk may have been saved all the same. Just after the start
// that takes a request, so it returns a function that waits for the result.
func (c *Catalog) Version(ctx context.Context, pos streaming.Coord) func() (uint64, error) {
	if c.found.sequence == 0 || closed(c.loaded) {
		known := c.Known(pos)
		return func() (uint64, error) { return known, nil }
	}
	return jet.Ahead(func() (uint64, error) {
		stored, err := c.found.version(ctx, pos)
		if err != nil {
			return 0, fmt.Errorf("reading the catalog: %w", err)
		}
		return max(stored, c.Known(pos)), nil
	})
}

// Lacks sets lacks[i] if chunks[i] had not been saved at some moment during the call.
// It makes one request, which calls at the same time share. It sets none
// while the listing is under way or the news is late.
func (c *Catalog) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	clear(lacks)
	if !closed(c.listed) {
		return nil
	}
	_, err := c.upToDate(ctx, newsTime, func() bool {
		c.table.lacks(chunks, lacks)
		return true
	})
	return err
}

// Moment calls look with the table as of one moment during the call, between two batches,
// and returns the stream's sequence at that moment. Look must be quick, and not keep the table.
//
// If the stream has lost its end, or ends inside a batch, look gets all that is known, and
// the error wraps [streaming.ErrCorrupt].
func (c *Catalog) Moment(ctx context.Context, look func(*Table)) (sequence uint64, err error) {
	if err := c.awaitListing(ctx); err != nil {
		return 0, err
	}
	return c.moment(ctx, func() { look(&c.table) })
}

// awaitListing waits for as long as the listing gets on.
func (c *Catalog) awaitListing(ctx context.Context) error {
	c.wanted.raise()
	for {
		select {
		case <-c.listed:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(newsTime):
		}
		c.mu.RLock()
		trouble := c.trouble
		c.mu.RUnlock()
		if trouble != nil {
			return fmt.Errorf("listing the chunks: %w", trouble)
		}
	}
}
