package game

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// connection keeps a mirror connected to one server.
type connection struct {
	address string
	mirror  *mirror.Client[*voxel.Chunk]
	eye     atomic.Pointer[streaming.Vec3] // of the last wish, and for the next login
	stop    context.CancelFunc
}

func open(ctx context.Context, address string, eye streaming.Vec3, cache streaming.Store) (c *connection, w mirror.WorldInfo, err error) {
	c = &connection{address: address}
	c.eye.Store(&eye)
	if c.mirror, err = mirror.NewClient(mirror.ClientConfig[*voxel.Chunk]{Codec: voxel.Codec{}, Cache: cache}); err != nil {
		return nil, w, err
	}
	ctx, c.stop = context.WithCancel(ctx)
	if err = c.logIn(ctx); err == nil {
		w, err = c.mirror.World(ctx)
	}
	if err != nil {
		return nil, w, errors.Join(err, c.close())
	}
	go c.reconnect(ctx)
	return c, w, nil
}

func (c *connection) close() error {
	c.stop()
	return c.mirror.Close()
}

// Offline returns why there is no connection, or nil.
func (c *connection) Offline() error { return c.mirror.Err() }

// Alerts returns the lines to show while there is no connection.
func (c *connection) Alerts() []string {
	if why := c.Offline(); why != nil {
		return []string{"Reconnecting to " + c.address, why.Error()}
	}
	return nil
}

// Ask sends a wish, unless it holds no news.
func (c *connection) Ask(w Wish) {
	last := c.eye.Swap(&w.Eye)
	if message, err := json.Marshal(w); err == nil && (w.Edit != nil || w.Eye != *last) {
		_ = c.mirror.Send(message) // it fails only when offline
	}
}

func (c *connection) reconnect(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(time.Second / 2) {
		if err := c.Offline(); err != nil && !errors.Is(err, mirror.ErrIncompatible) {
			_ = c.logIn(ctx) // after a failure it is still offline, and tries again
		}
	}
}

// logIn says where the player is. A game with accounts would send a token instead.
func (c *connection) logIn(ctx context.Context) error {
	conn, err := dial(ctx, c.address)
	if err != nil {
		return err
	}
	if err := binary.Write(conn, binary.LittleEndian, c.eye.Load()); err != nil {
		return errors.Join(err, conn.Close())
	}
	return c.mirror.Connect(conn)
}

func dial(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if !strings.Contains(address, "://") {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	socket, _, err := websocket.Dial(ctx, address, nil)
	if err != nil {
		return nil, err
	}
	return websocket.NetConn(context.Background(), socket, websocket.MessageBinary), nil
}
