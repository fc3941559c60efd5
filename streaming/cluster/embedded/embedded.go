// Package embedded runs a NATS server inside the process, so that package
// cluster needs nothing installed. It is apart from cluster, so that a program
// which always has a NATS server of its own does not link one.
package embedded

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
)

// ErrInUse means that another embedded server, in this process or another, has the folder.
var ErrInUse = errors.New("the folder is in use by another server")

// Config says where NATS is. It needs a Dir or a URL.
type Config struct {
	// Dir is the folder in which the embedded server keeps its worlds. It is made if it is missing.
	Dir string
	// Listen is the address at which other processes can reach the embedded
	// server, such as "127.0.0.1:4222"; port 0 picks a free one. If it is
	// empty, no port is opened.
	Listen string
	// Token is the secret that clients must give. It is needed to listen on
	// anything but loopback. The embedded server has no TLS.
	Token string
	// Logger hears the embedded server's warnings and errors, such as of a damaged
	// file or a full disk. The default is [slog.Default].
	Logger *slog.Logger

	// URL, if set, names the user's own NATS, with commas between several nodes.
	// Then no server is started, and Dir and Listen are not used.
	URL string
	// Options are for the connection: credentials, TLS, handlers.
	Options []nats.Option
}

// NATS is a connection, and the embedded server behind it if there is one.
type NATS struct {
	conn    *nats.Conn
	url     string
	server  *server.Server
	lock    *flock.Flock
	closing sync.Once
}

// Open starts a server on c.Dir, or uses the one at c.URL, and connects to it.
// The embedded server writes every save through to the disk before it
// acknowledges it. The connection is restored whenever it is lost, without end.
func Open(c Config) (*NATS, error) {
	n := &NATS{url: c.URL}
	options := []nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond)}
	if c.Token != "" {
		options = append(options, nats.Token(c.Token))
	}
	target := c.URL
	if target == "" {
		if err := n.start(c); err != nil {
			return nil, errors.Join(err, n.Close())
		}
		// The client wants a URL, although it dials nothing.
		target, options = "nats://in-process.invalid", append(options, nats.InProcessServer(n.server))
	} else if strings.Trim(target, ",/ \t\r\n") == "" {
		// The client would dial its default address in place of an empty list.
		return nil, fmt.Errorf("%w: the URL %q names no server", streaming.ErrInvalid, target)
	}
	var err error
	if n.conn, err = nats.Connect(target, append(options, c.Options...)...); err != nil {
		if errors.Is(err, nats.ErrAuthorization) {
			err = fmt.Errorf("%w; check the credentials", err)
		}
		return nil, errors.Join(fmt.Errorf("connecting to NATS: %w", err), n.Close())
	}
	return n, nil
}

// Conn returns the connection, for cluster.Open.
func (n *NATS) Conn() *nats.Conn { return n.conn }

// URL returns what other processes give as [Config.URL]. It is empty for an
// embedded server that does not listen.
func (n *NATS) URL() string { return n.url }

// Close closes the connection and stops the embedded server. Close every DB first.
func (n *NATS) Close() (err error) {
	n.closing.Do(func() {
		if n.conn != nil {
			n.conn.Close()
		}
		if n.server != nil {
			n.server.Shutdown()
			n.server.WaitForShutdown()
		}
		if n.lock != nil {
			err = n.lock.Close()
		}
	})
	return err
}
