package mirror

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net"
	"sync"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/link"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/receive"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const defaultMaxBytes = 128 << 20

// ClientConfig sets up a [Client]. Only Codec is needed.
type ClientConfig[T any] struct {
	// Codec is the same as the server's. Only Decode is called, where loads run.
	Codec streaming.Codec[T]
	// Cache, if set, keeps chunks between runs. It only saves downloads: it can be lost,
	// stale, damaged or another world's. Close it after the client.
	Cache streaming.Store
	// MaxBytes bounds the compressed chunks in memory. What the view leaves of it keeps
	// chunks that the player has left, for a return. The default is 128 MiB.
	MaxBytes int
}

// WorldInfo is what a client learns from its server, to set up its own streamer or pyramid.
type WorldInfo struct {
	// ID is the server's [Config.WorldID].
	ID string
	// Grid is that of level 0.
	Grid streaming.Grid
	// Levels is 1 if the server has a streamer.
	Levels int
}

// Client is a player's copy of the server's chunks, and the source of the player's own
// streamer or pyramid. Make one with [NewClient]. It is safe for concurrent use.
type Client[T any] struct {
	codec    streaming.Codec[T]
	expander wire.Expander
	replica  *receive.Replica
	cache    *receive.Cache
	world    atomic.Pointer[wire.World] // from the first welcome
	running  sync.WaitGroup

	mu      sync.Mutex
	session *session // the latest, or nil
	closed  bool
}

// NewClient returns a client that is not connected. Call [Client.Close] when done with it.
func NewClient[T any](c ClientConfig[T]) (*Client[T], error) {
	switch {
	case c.Codec == nil:
		return nil, invalidf("ClientConfig.Codec is nil")
	case c.MaxBytes < 0:
		return nil, invalidf("ClientConfig.MaxBytes is negative")
	}
	expander, err := wire.NewExpander()
	if err != nil {
		return nil, err
	}
	return &Client[T]{
		codec: c.Codec, expander: expander,
		replica: receive.NewReplica(cmp.Or(c.MaxBytes, defaultMaxBytes)), cache: receive.OpenCache(c.Cache, expander),
	}, nil
}

// Connect starts to follow the server at the other end of conn, and does not wait. Call it
// again after a drop, which clears [Client.Err]; only what has changed is then downloaded.
// It replaces a live connection, and drops the messages of the last one that were not read.
//
// The client owns conn from then on, and closes it after an error too.
func (c *Client[T]) Connect(conn net.Conn) error {
	if conn == nil {
		return invalidf("the connection is nil")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		go conn.Close()
		return fmt.Errorf("mirror: %w", errClientClosed)
	}
	if c.session != nil {
		c.session.link.End(errReplaced)
	}
	l := link.New(conn)
	c.session = startSession(&c.running, l, receive.NewReceiver(l, c.replica, c.cache, c.expander), &c.world, c.session)
	return nil
}

// latest returns the latest session, or why there is none.
func (c *Client[T]) latest() (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.session != nil:
		return c.session, nil
	case c.closed:
		return nil, fmt.Errorf("mirror: %w", errClientClosed)
	}
	return nil, fmt.Errorf("mirror: %w", errNotConnected)
}

// World waits until the server has said which world it has, or the connection or ctx ends.
// From then on it returns at once, and a server with another world is refused.
func (c *Client[T]) World(ctx context.Context) (WorldInfo, error) {
	for c.world.Load() == nil {
		s, err := c.latest()
		if err != nil {
			return WorldInfo{}, err
		}
		select {
		case <-s.welcomed:
		case <-s.link.Context().Done():
			err = c.Err() // nil if the connection was replaced
		case <-ctx.Done():
			err = fmt.Errorf("mirror: the server has not said which world it has: %w", ctx.Err())
		}
		if err != nil && c.world.Load() == nil {
			return WorldInfo{}, err
		}
	}
	w := c.world.Load()
	return WorldInfo{ID: w.ID, Grid: w.Grid(), Levels: int(w.Levels)}, nil
}

// Load is [Client.LoadLevel] at level 0, for a streamer.
func (c *Client[T]) Load(ctx context.Context, pos streaming.Coord) (T, error) {
	return c.LoadLevel(ctx, lod.Key{Pos: pos})
}

// LoadLevel decodes a chunk that the server has sent. For any other it returns
// [lod.ErrNotReady] at once, and [Client.Changed] yields the key when the chunk comes.
func (c *Client[T]) LoadLevel(_ context.Context, k lod.Key) (data T, err error) {
	if w := c.world.Load(); w != nil && k.Level >= w.Levels {
		return data, invalidf("the server has no level %d; take Levels from Client.World", k.Level)
	}
	content, err := c.replica.Get(k)
	if err != nil {
		return data, err
	}
	encoded, err := c.expander.Expand(content)
	if err != nil {
		return data, err
	}
	return c.codec.Decode(encoded)
}

// Changed yields, once, each chunk that has come or changed since it was last yielded.
// Pass them to Invalidate before each tick.
func (c *Client[T]) Changed() iter.Seq[lod.Key] { return c.replica.Changed() }

// Send queues a copy of a message of up to 64 KiB for the server, and never waits.
// While there is no connection it returns [Client.Err], and the message is not kept.
func (c *Client[T]) Send(message []byte) error {
	s, err := c.latest()
	if err = cmp.Or(checkMessage(message, wire.MaxClientMessage), err); err != nil {
		return err
	}
	return s.link.Send(wire.Message, message)
}

// Messages yields the server's messages that have come, once and in order, also after the
// connection has ended. Call it in each frame: the connection pauses while many are unread.
func (c *Client[T]) Messages() iter.Seq[[]byte] {
	s, err := c.latest()
	if err != nil {
		return func(func([]byte) bool) {}
	}
	return s.link.Inbox.Drain()
}

// Err returns nil while the client has a connection, and otherwise why it has none,
// also before the first. The chunks that have come can still be loaded.
func (c *Client[T]) Err() error {
	s, err := c.latest()
	if err != nil {
		return err
	}
	return s.link.Err()
}

// Close sends the queued messages, ends the connection for good, and writes the last chunks
// to the cache. It gives the server two seconds and the cache five. It may be called again.
func (c *Client[T]) Close() error {
	c.mu.Lock()
	s, again := c.session, c.closed
	c.closed = true
	c.mu.Unlock()
	if again {
		return nil
	}
	if s != nil {
		s.link.End(errClientClosed)
	}
	c.running.Wait()
	if err := c.cache.Close(); err != nil {
		return fmt.Errorf("mirror: write the cache: %w", err)
	}
	return nil
}
