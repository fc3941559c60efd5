package embedded

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/chunkstream/chunkstream/streaming"
)

// Start returns once the worlds have been read, so this only waits for the port.
const readyTimeout = time.Minute

func (n *NATS) start(c Config) error {
	options, err := serverOptions(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	// NATS takes no lock of its own, and two servers on one folder would ruin it.
	n.lock = flock.New(filepath.Join(c.Dir, "chunkstream.lock"))
	switch locked, err := n.lock.TryLock(); {
	case err != nil:
		return err
	case !locked:
		return fmt.Errorf("%s: %w; let that one listen, and connect to its URL", c.Dir, ErrInUse)
	}
	if n.server, err = server.NewServer(options); err != nil {
		return err
	}
	fatal := make(chan string, 1)
	n.server.SetLogger(&logger{to: cmp.Or(c.Logger, slog.Default()), fatal: fatal}, false, false)
	n.server.Start()
	for start := time.Now(); len(fatal) > 0 || !n.server.ReadyForConnections(50*time.Millisecond); {
		if len(fatal) > 0 {
			return fmt.Errorf("starting NATS in %s: %s", c.Dir, <-fatal)
		}
		if time.Since(start) > readyTimeout {
			return fmt.Errorf("starting NATS in %s: it was not ready after %v", c.Dir, readyTimeout)
		}
	}
	if c.Listen != "" {
		n.url = n.server.ClientURL()
	}
	return showLimit(n.server)
}

// showLimit gives the account the node's limit of storage. Clients can see only
// the account's, and need it to refuse a batch that would fit only in part.
func showLimit(s *server.Server) error {
	if _, reserved, err := s.JetStreamReservedResources(); err != nil || reserved > 0 {
		return err // a stream has max_bytes, and NATS gives no account what is reserved for that
	}
	return s.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": {
		MaxStore:  s.JetStreamConfig().MaxStore - 1, // NATS counts from -1, for no limit
		MaxMemory: -1, MaxStreams: -1, MaxConsumers: -1,
		MaxAckPending: -1, MemoryMaxStreamBytes: -1, StoreMaxStreamBytes: -1,
	}})
}

func serverOptions(c Config) (*server.Options, error) {
	if c.Dir == "" {
		return nil, fmt.Errorf("%w: Config needs a Dir for an embedded server, or the URL of another", streaming.ErrInvalid)
	}
	options := &server.Options{
		JetStream: true, StoreDir: c.Dir, SyncAlways: true,
		DontListen: c.Listen == "", Authorization: c.Token, NoSigs: true,
	}
	if c.Listen == "" {
		return options, nil
	}
	host, portText, err := net.SplitHostPort(c.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf(`%w: Config.Listen is %q; it must be a host and a port, such as "127.0.0.1:4222"`, streaming.ErrInvalid, c.Listen)
	}
	if ip, _ := netip.ParseAddr(host); c.Token == "" && !ip.IsLoopback() && host != "localhost" {
		return nil, fmt.Errorf("%w: anybody who can reach %s could change the world; set Config.Token, or listen on 127.0.0.1", streaming.ErrInvalid, c.Listen)
	}
	if options.Host, options.Port = host, int(port); port == 0 {
		options.Port = server.RANDOM_PORT
	}
	return options, nil
}
