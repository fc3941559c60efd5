package cluster

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

// Test for these with [errors.Is].
var (
	// ErrOwned means that [DB.Claim] found the area with another server, whose lease lasts.
	ErrOwned = errors.New("another server owns the area")
	// ErrNotOwner means that this server may not change a chunk. It wraps [streaming.ErrRefused].
	ErrNotOwner = kindOf(streaming.ErrRefused, "not the owner")
	// ErrWrongWorld means that the name is in use for another world, chunk size or area size.
	ErrWrongWorld = errors.New("saved for another world")
	// ErrNewerVersion means that the world's format is later than this release reads.
	ErrNewerVersion = format.ErrNewerVersion
	// ErrUnsupported means that the NATS server, or the world's stream, is not set up as it must be.
	ErrUnsupported = errors.New("NATS cannot hold the world")
	// ErrLost means that NATS no longer has something that it had stored. It wraps
	// [streaming.ErrCorrupt]. Restore a backup, or see [AcceptLoss].
	ErrLost = format.ErrLost
	// ErrNoGenerator means that no [Generator] serves the world that [Remote] asks for.
	ErrNoGenerator = errors.New("no generator is running")
)

// kindOf returns an error that wraps a more general one without repeating its words.
func kindOf(general error, text string) error { return &format.KindOf{General: general, Text: text} }

var (
	errClosed     = kindOf(fs.ErrClosed, "the DB is closed")
	errNoWorld    = kindOf(fs.ErrNotExist, "there is no such world on this NATS server")
	errUnclaimed  = fmt.Errorf("%w: this server has not claimed the area", ErrNotOwner)
	errLost       = fmt.Errorf("%w: another server has taken the area", ErrNotOwner)
	errLapsed     = fmt.Errorf("%w: this server's lease has run out, and is not yet renewed", ErrNotOwner)
	errStale      = fmt.Errorf("%w: another server has saved it since this one read it", streaming.ErrStale)
	errUnreadable = fmt.Errorf("%w: NATS has it, and cannot read it from its disk; see the log of NATS", streaming.ErrCorrupt)
	errJammed     = fmt.Errorf("%w: NATS cannot replace a message that it cannot read; mend its disk, or run chunksave verify -accept-loss", streaming.ErrCorrupt)
	errNoConn     = fmt.Errorf("%w: the NATS connection is nil", streaming.ErrInvalid)
)

func inWorld(name format.Name, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("world %q: %w", name, err)
}

func atChunk(c streaming.Coord, err error) error {
	if err == nil {
		return nil
	}
	return &chunkError{c, err}
}

// chunkError is about one chunk, and not the whole world.
type chunkError struct {
	chunk streaming.Coord
	err   error
}

func (e *chunkError) Error() string { return fmt.Sprintf("chunk %v: %v", e.chunk, e.err) }
func (e *chunkError) Unwrap() error { return e.err }
