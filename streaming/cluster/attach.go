package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/catalog"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

// attachment is a world's two streams as they were found.
type attachment struct {
	stream  *jet.Stream
	info    *jetstream.StreamInfo
	world   format.World
	catalog *catalog.Stored
}

// request says what attach does about a world whose stream is missing. By default it fails.
type request struct {
	create   *format.World // make this world, unless a catalog shows that there was one
	replicas int
	remake   bool // make an empty stream for the world of the catalog
}

// attach finds a world.
func attach(ctx context.Context, conn *nats.Conn, name format.Name, r request) (at attachment, err error) {
	if conn == nil {
		return at, errNoConn
	}
	at.stream, err = jet.New(conn, name.Stream(), jet.Options{
		Scratch:  name.Scratch(),
		Concerns: func(complaint string) bool { return !catalog.Mentioned(complaint) },
	})
	if err != nil {
		return at, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The stream, its catalog and its description are asked for at once.
	findCatalog := jet.Ahead(func() (*catalog.Stored, error) { return catalog.Find(ctx, conn, name) })
	hasJetStream := false
	err = at.stream.Retry(ctx, func(ctx context.Context) (err error) {
		if err := checkVersion(conn); err != nil {
			return err
		}
		description := jet.Ahead(func() (*jet.Message, error) { return at.stream.Last(ctx, name.World()) })
		at.info, err = at.stream.Attach(ctx, nil)
		if err != nil && !hasJetStream && ctx.Err() == nil {
			if err := checkJetStream(ctx, at.stream); err != nil {
				return err
			}
			hasJetStream = true
		}
		if err != nil {
			return err
		}
		if at.catalog, err = findCatalog(); err != nil {
			return fmt.Errorf("reading its catalog: %w", err)
		}
		var early *jet.Message
		if at.info != nil {
			early, _ = description() // after a failure it is read again
		} else if err := at.create(ctx, conn, name, r); err != nil {
			return err
		}
		if at.world, err = at.readWorld(ctx, name, r, early); err != nil {
			return err
		}
		return checkStream(name, at.info.Config)
	})
	return at, err
}

func (at *attachment) create(ctx context.Context, conn *nats.Conn, name format.Name, r request) (err error) {
	switch _, existed := at.catalog.World(); {
	case existed && !r.remake:
		return fmt.Errorf("%w: stream %s is gone; restore it, accept the loss with chunksave verify -accept-loss, or delete stream %s too",
			ErrLost, name.Stream(), catalog.StreamName(name))
	case !existed && r.create == nil:
		return errNoWorld
	}
	config := streamConfig(conn, name, r.replicas)
	at.info, err = at.stream.Attach(ctx, config)
	if jet.Code(err) == codeNoPeers || jet.Code(err) == codeNotClustered {
		return fmt.Errorf("%w on %d nodes: %w; start more nodes, or use WithReplicas", ErrUnsupported, config.Replicas, err)
	}
	return err
}

// readWorld starts from an early read of the world's message, or nil. That may have come
// before another server made the world, so it counts only if it found the message.
func (at *attachment) readWorld(ctx context.Context, name format.Name, r request, early *jet.Message) (format.World, error) {
	if early != nil && early.Sequence != 0 {
		return format.DecodeWorld(early.Data)
	}
	m, err := at.stream.Last(ctx, name.World())
	if err != nil {
		return format.World{}, err
	}
	if m.Sequence != 0 {
		return format.DecodeWorld(m.Data)
	}
	if copied, ok := at.catalog.World(); ok {
		return copied, nil // what else is damaged shows when it is read
	}
	state, subjects := at.info.State, at.info.Config.Subjects
	switch ours := len(subjects) == 1 && subjects[0] == name.All(); {
	case ours && state.FirstSeq == 1 && state.Msgs > 0:
		return format.World{}, fmt.Errorf("%w: NATS cannot read the message that describes the world; see its log, or restore a backup", streaming.ErrCorrupt)
	case !ours || state.LastSeq != 0:
		return format.World{}, fmt.Errorf("%w: stream %s was not made by this package, or has been purged; choose another name", ErrWrongWorld, name.Stream())
	case r.create == nil:
		return format.World{}, errNoWorld
	}
	if err := checkStream(name, at.info.Config); err != nil {
		return format.World{}, err
	}
	return *r.create, writeWorld(ctx, at.stream, name, *r.create)
}

// writeWorld writes the world's message, where there is none.
func writeWorld(ctx context.Context, stream *jet.Stream, name format.Name, w format.World) (err error) {
	m := nats.NewMsg(name.World())
	if m.Data, err = json.Marshal(w); err != nil {
		return err
	}
	if _, err = stream.Publish(ctx, jet.Fence(m, 0)); jet.Fenced(err) {
		return jet.ErrAgain // another server was first
	}
	return err
}
