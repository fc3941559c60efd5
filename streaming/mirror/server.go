package mirror

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/link"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/send"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	defaultTimeBudget = 5 * time.Millisecond
	// retryTicks is how often the chunks that could not be encoded are tried again.
	retryTicks = 64
)

// Config sets up a [Server]. Only Codec is needed; elsewhere zero means the default.
type Config[T any] struct {
	// Codec is the same as the clients'. Only Encode is called, inside [Server.Tick].
	Codec streaming.Codec[T]
	// Rate is the bytes a second for each player. 0 means as fast as it reads.
	// The game's messages count towards it, and never wait for it.
	Rate int
	// WorldID names the world to clients, in up to 1,024 bytes. A client that has
	// had one world refuses another.
	WorldID string
	// TimeBudget is the time after which a tick takes no further chunks. The default is 5 ms.
	TimeBudget time.Duration
	// Logger, if set, hears of chunks that cannot be encoded, one in 64 ticks at most.
	Logger *slog.Logger
}

func (c *Config[T]) check() error {
	switch {
	case c.Codec == nil:
		return invalidf("Config.Codec is nil")
	case c.Rate < 0:
		return invalidf("Config.Rate is negative")
	case c.TimeBudget < 0:
		return invalidf("Config.TimeBudget is negative")
	case len(c.WorldID) > wire.MaxWorldID:
		return fmt.Errorf("mirror: %w: Config.WorldID has %d bytes, above the limit of %d", streaming.ErrLimit, len(c.WorldID), wire.MaxWorldID)
	}
	return nil
}

// Server sends a world's chunks to its players. Make one with [Serve] or [ServeLevels].
// It belongs to the world's goroutine.
type Server[T any] struct {
	config  Config[T]
	origin  origin[T]
	welcome []byte
	encoder encoder[T]
	running sync.WaitGroup

	feeders []*feeder[T] // the next to have a turn comes first
	active  []int        // the places in feeders of those that can take more in this tick
	ticks   int
	closed  bool
}

func newServer[T any](c Config[T], o origin[T]) (*Server[T], error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	c.TimeBudget = cmp.Or(c.TimeBudget, defaultTimeBudget)
	s := &Server[T]{config: c, origin: o, welcome: wire.NewWorld(c.WorldID, o.tracker.Grid(), o.levels).Body()}
	packer, err := send.NewPacker(&s.running)
	if err != nil {
		return nil, err
	}
	s.encoder = encoder[T]{
		codec: c.Codec, logger: c.Logger, packer: packer, latest: map[flatKey]encoded{}, broken: map[lod.Key]uint64{},
	}
	return s, nil
}

// Join starts to send a loader's chunks to the client at the other end of conn, and does
// not wait. The game does its own login first, and moves the loader itself. The player
// ends when the loader is removed.
//
// The server owns conn from then on, and closes it after an error too.
func (s *Server[T]) Join(conn net.Conn, loader streaming.LoaderID) (*Player, error) {
	if conn == nil {
		return nil, invalidf("the connection is nil")
	}
	box, err := s.openOutbox(loader)
	if err != nil {
		go conn.Close() // which may wait
		return nil, fmt.Errorf("mirror: %w", err)
	}
	l := link.New(conn)
	_ = l.Send(wire.Welcome, s.welcome) // a new link has room
	p := &Player{link: l, sender: send.Start(&s.running, l, s.encoder.packer, s.config.Rate)}
	l.Start(&s.running, p.rules())
	s.feeders = append(s.feeders, &feeder[T]{player: p, loader: loader, outbox: box})
	return p, nil
}

func (s *Server[T]) openOutbox(loader streaming.LoaderID) (outbox[T], error) {
	if s.closed {
		return nil, errServerClosed
	}
	return s.origin.outbox(loader)
}

// Tick takes from the world what each player's line has room for, and encodes what no
// other player has had. Call it after the world's tick. It never waits.
func (s *Server[T]) Tick() {
	if s.closed {
		return
	}
	start := time.Now()
	s.feeders = slices.DeleteFunc(s.feeders, func(f *feeder[T]) bool { return !f.begin(s.origin.tracker, start) })
	s.ticks++
	if s.ticks%retryTicks == 0 {
		clear(s.encoder.broken)
		for _, f := range s.feeders {
			f.retry()
		}
	}
	s.takeTurns(time.Now().Add(s.config.TimeBudget))
	for _, f := range s.feeders {
		f.end()
	}
	s.encoder.sweep(s.origin.get)
}

// takeTurns goes round the players until none can take more. If the time or the
// packer's room ends first, the next tick starts with the player who was next.
func (s *Server[T]) takeTurns(deadline time.Time) {
	s.active = s.active[:0]
	for i := range s.feeders {
		s.active = append(s.active, i)
	}
	now := time.Now()
	for len(s.active) > 0 {
		again := s.active[:0]
		for _, i := range s.active {
			if s.feeders[i].takeTurn(&s.encoder, now) {
				again = append(again, i)
			}
			now = time.Now()
			if s.encoder.packer.Full() || now.After(deadline) {
				s.feeders = slices.Concat(s.feeders[i+1:], s.feeders[:i+1])
				return
			}
		}
		s.active = again
	}
}

// Close closes every player, and waits for their connections to end, which takes two
// seconds at most. It leaves the world open. It may be called again, and returns nil.
func (s *Server[T]) Close() error {
	if s.closed {
		return nil
	}
	s.closed = true
	for _, f := range s.feeders {
		f.player.link.End(errServerClosed)
		f.close()
	}
	s.feeders = nil
	s.encoder.packer.Close()
	s.running.Wait()
	return nil
}
