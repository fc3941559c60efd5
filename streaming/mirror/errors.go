package mirror

import (
	"fmt"
	"net"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

// ErrIncompatible means that connecting again is no use: the other end has another
// world, speaks another version of the protocol, or is no mirror. The message says which.
var ErrIncompatible = wire.ErrIncompatible

// closedError says what was closed, and matches [net.ErrClosed].
type closedError string

func (e closedError) Error() string { return string(e) }
func (closedError) Unwrap() error   { return net.ErrClosed }

const (
	errServerClosed closedError = "the server was closed"
	errPlayerClosed closedError = "the server closed this player's connection"
	errClientClosed closedError = "the client was closed"
	errReplaced     closedError = "the client has a new connection"
	errNotConnected closedError = "the client has not been connected; call Connect"
)

func invalidf(format string, args ...any) error {
	return fmt.Errorf("mirror: %w: %s", streaming.ErrInvalid, fmt.Sprintf(format, args...))
}

func checkMessage(message []byte, limit int) error {
	if len(message) > limit {
		return fmt.Errorf("mirror: %w: a message of %d bytes is above the limit of %d", streaming.ErrLimit, len(message), limit)
	}
	return nil
}
