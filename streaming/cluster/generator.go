package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/internal/worldid"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

// A request's body is a chunk's position, as in requestFormat. A generator with
// no room replies "busy". Otherwise any number of replies say "working", and
// then comes an error or the chunk's frame in parts. Each reply but the last is
// itself a request: that paces the parts, and shows the generator when nobody is
// listening any more. Every reply names the generator, which can also be asked
// alone, at the world's subject with that name added.
const (
	requestFormat = "%d %d %d"
	replyHeader   = "Chunkstream-Reply"
	nameHeader    = "Chunkstream-Generator"
	replyBusy     = "busy"
	replyWorking  = "working"
	replyError    = "error"
	replyPart     = "part"
	replyLast     = "last"
	queueGroup    = "generators"

	workingEvery = time.Second
	maxWorkers   = 1 << 12
)

// generateSubject lies outside the world's stream. The ID is part of it, so that
// a generator of another world, or of an older version, is never asked.
func generateSubject(conn *nats.Conn, name, worldID string) (format.Name, string, error) {
	n, err := format.CheckName(name)
	if err == nil && conn == nil {
		err = errNoConn
	}
	hash := sha256.Sum256([]byte(worldid.Current(worldID)))
	return n, fmt.Sprintf("chunkstream-generate.%s.%x", n, hash[:16]), err
}

// A Generator makes chunks for other processes; see [Serve].
type Generator struct {
	conn    *nats.Conn
	produce func(context.Context, streaming.Coord) ([]byte, error)
	name    string
	workers chan struct{}
	// places bounds the requests that run or wait, so that a slow generator
	// hoards none. Those that wait keep the workers busy over a round trip.
	places chan struct{}
	subs   []*nats.Subscription

	mu      sync.Mutex // orders the start of a request with Close
	open    context.Context
	stop    context.CancelFunc
	serving sync.WaitGroup
}

// Serve offers source to every [Remote] with the same name and worldID, until
// the Generator is closed. A world's generators share the requests, each as
// fast as it can take them. At most workers calls of source.Load run at once; 0
// means one for each CPU. It needs no JetStream, and stores nothing.
func Serve[T any](conn *nats.Conn, name, worldID string, source streaming.Source[T], codec streaming.Codec[T], workers int) (*Generator, error) {
	n, subject, err := generateSubject(conn, name, worldID)
	switch {
	case err != nil:
		return nil, err
	case source == nil || codec == nil:
		return nil, fmt.Errorf("%w: Serve needs a source and a codec", streaming.ErrInvalid)
	case workers < 0 || workers > maxWorkers:
		return nil, fmt.Errorf("%w: %d workers; there must be from 0 to %d", streaming.ErrInvalid, workers, maxWorkers)
	case workers == 0:
		workers = runtime.GOMAXPROCS(0)
	}
	var encoding sync.Mutex // a codec may reuse its buffer
	g := &Generator{conn: conn, name: newID(), workers: make(chan struct{}, workers), places: make(chan struct{}, 2*workers+1)}
	g.produce = func(ctx context.Context, c streaming.Coord) ([]byte, error) {
		chunk, err := source.Load(ctx, c)
		if err != nil {
			return nil, err
		}
		encoding.Lock()
		defer encoding.Unlock()
		data, err := codec.Encode(chunk)
		if err != nil {
			return nil, err
		}
		return format.Pack(data)
	}
	g.open, g.stop = context.WithCancel(context.Background())
	if err := g.subscribe(subject, subject+"."+g.name); err != nil {
		g.Close()
		return nil, inWorld(n, err)
	}
	return g, nil
}

func (g *Generator) subscribe(subjects ...string) error {
	before := g.conn.LastError()
	for _, subject := range subjects {
		sub, err := g.conn.QueueSubscribe(subject, queueGroup, g.accept)
		if err != nil {
			return err
		}
		g.subs = append(g.subs, sub)
	}
	return cmp.Or(g.conn.Flush(), jet.Forbidden(g.conn, before))
}

// Close stops taking requests, cancels the loads that are running and waits for
// them. Their callers ask another generator. The connection stays open.
func (g *Generator) Close() {
	for _, sub := range g.subs {
		_ = sub.Unsubscribe() // it fails only if there is nothing left to stop
	}
	g.mu.Lock()
	g.stop()
	g.mu.Unlock()
	g.serving.Wait()
}

func (g *Generator) accept(request *nats.Msg) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open.Err() != nil || request.Reply == "" {
		return
	}
	select {
	case g.places <- struct{}{}:
		g.serving.Go(func() { g.serve(request) })
	default:
		_ = g.conn.PublishMsg(g.reply(request.Reply, replyBusy, nil))
	}
}

func (g *Generator) serve(request *nats.Msg) {
	ctx, cancel := context.WithCancel(g.open)
	defer cancel()
	g.serving.Go(func() {
		defer cancel()
		g.sayWorking(ctx, request.Reply)
	})
	frame, err := g.generate(ctx, request.Data)
	<-g.places // before the reply, which invites the next request
	if ctx.Err() != nil {
		_ = g.conn.PublishMsg(g.reply(request.Reply, replyBusy, nil)) // closed: ask another
		return
	}
	size := format.PartSize(g.conn.MaxPayload())
	if err != nil {
		text := []byte(err.Error())
		_ = g.conn.PublishMsg(g.reply(request.Reply, replyError, text[:min(len(text), size)]))
		return
	}
	// If a reply is lost, the caller asks again.
	for ; len(frame) > size; frame = frame[size:] {
		if g.ask(ctx, g.reply(request.Reply, replyPart, frame[:size])) != nil {
			return
		}
	}
	_ = g.conn.PublishMsg(g.reply(request.Reply, replyLast, frame))
}

func (g *Generator) generate(ctx context.Context, request []byte) (frame []byte, err error) {
	var c streaming.Coord
	if _, err := fmt.Sscanf(string(request), requestFormat, &c.X, &c.Y, &c.Z); err != nil {
		return nil, fmt.Errorf("the request is not a chunk's position: %w", err)
	}
	select {
	case g.workers <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-g.workers }()
	err = guard.Apart(func() (err error) {
		frame, err = g.produce(ctx, c)
		return err
	})
	return frame, err
}

// sayWorking returns when ctx is done or the caller has gone.
func (g *Generator) sayWorking(ctx context.Context, inbox string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(workingEvery):
		}
		if errors.Is(g.ask(ctx, g.reply(inbox, replyWorking, nil)), nats.ErrNoResponders) {
			return
		}
	}
}

func (g *Generator) ask(ctx context.Context, m *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, generatorSilence)
	defer cancel()
	_, err := g.conn.RequestMsgWithContext(ctx, m)
	return err
}

func (g *Generator) reply(inbox, kind string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: inbox, Header: nats.Header{replyHeader: {kind}, nameHeader: {g.name}}, Data: data}
}
