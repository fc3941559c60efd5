// Package link runs one connection of a mirror, in the ways that both ends share: the
// greeting, the game's messages, keep-alives and the goodbye. No method waits for the network.
package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	keepAliveAfter = 5 * time.Second
	silenceLimit   = 20 * time.Second
	// linger is how long an end that has said goodbye waits for the other to hang up. To
	// hang up at once could reset the connection, and lose the last messages.
	linger = 2 * time.Second
	// maxUnwritten is how many bytes may wait for an end that does not read.
	maxUnwritten = 4 << 20
	// keptBuffer is the largest write buffer that is used again.
	keptBuffer = 32 << 10
	// leastFrameCost is what a frame counts for under a read rate, so that empty ones are limited too.
	leastFrameCost = 64
)

// Rules says what one end accepts from the other.
type Rules struct {
	Frames wire.Limits
	// ReadRate is the most bytes a second that are read, or 0 for no limit.
	ReadRate int
	// Reading pauses while the inbox has so many messages or bytes.
	InboxMessages, InboxBytes int
	// Handle is given each frame but keep-alives and goodbyes, on the reading goroutine.
	// An error ends the connection.
	Handle func(wire.Kind, []byte) error
}

// Link is one end of a connection. It is safe for concurrent use.
type Link struct {
	Inbox Inbox

	conn    net.Conn
	ctx     context.Context // its cause is why the link ended
	cancel  context.CancelCauseFunc
	hangUp  func()
	written atomic.Int64

	mu        sync.Mutex
	unwritten []byte
	wake      Signal // the writer
}

// New returns a link that has queued its greeting. Nothing moves until [Link.Start].
func New(conn net.Conn) *Link {
	l := &Link{conn: conn, unwritten: []byte(wire.Greeting), wake: NewSignal()}
	l.Inbox.room = NewSignal()
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	l.hangUp = sync.OnceFunc(func() {
		// Closing a QUIC stream does not end a read, but a deadline does.
		_ = conn.SetDeadline(time.Now())
		_ = conn.Close()
	})
	return l
}

// Start begins to read and write. The goroutines end once the connection is closed.
func (l *Link) Start(running *sync.WaitGroup, rules Rules) {
	hungUp := make(chan struct{})
	running.Go(func() {
		defer close(hungUp)
		l.drop(l.read(rules))
	})
	running.Go(func() {
		failure := l.write()
		if failure == nil {
			return
		}
		// The reader may learn a better cause, such as that the other end is an HTTP server.
		select {
		case <-hungUp:
		case <-time.After(linger):
			l.drop(failure)
		}
	})
	running.Go(func() {
		<-l.ctx.Done()
		select {
		case <-hungUp:
		case <-time.After(linger):
			l.hangUp()
		}
	})
}

// Context ends when the link does.
func (l *Link) Context() context.Context { return l.ctx }

// Err returns why the link ended, or nil.
func (l *Link) Err() error { return context.Cause(l.ctx) }

// Written returns how many bytes the connection has taken.
func (l *Link) Written() int64 { return l.written.Load() }

// Send queues a frame. If too much is queued already, it ends the link, so that no frame goes missing unnoticed.
func (l *Link) Send(kind wire.Kind, body []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unwritten)+len(body) > maxUnwritten {
		l.unwritten = nil
		l.cancel(fmt.Errorf("mirror: %w: the other end has left %d MiB unread", streaming.ErrLimit, maxUnwritten>>20))
	}
	if err := l.Err(); err != nil {
		return err
	}
	l.unwritten = wire.Append(l.unwritten, kind, body)
	l.wake.Raise()
	return nil
}

// End ends the link with a cause, unless it has ended. What is queued is still
// sent, and then a goodbye that tells the cause to the other end.
func (l *Link) End(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Err() != nil {
		return
	}
	reason := cause.Error()
	l.unwritten = wire.Append(l.unwritten, wire.Goodbye, []byte(reason[:min(len(reason), wire.MaxReason)]))
	l.cancel(fmt.Errorf("mirror: %w", cause))
}

// drop ends the link at once. Closing a connection may take a while, so only the link's goroutines call it.
func (l *Link) drop(cause error) {
	l.cancel(fmt.Errorf("mirror: %w", cause))
	l.hangUp()
}

// write sends what is queued, until the link has ended and the queue is empty.
func (l *Link) write() error {
	idle := time.NewTimer(keepAliveAfter)
	defer idle.Stop()
	var batch []byte
	for {
		l.mu.Lock()
		ended := l.Err() != nil
		batch, l.unwritten = l.unwritten, batch[:0]
		l.mu.Unlock()
		if len(batch) > 0 {
			n, err := l.conn.Write(batch)
			l.written.Add(int64(n))
			if err != nil {
				return fmt.Errorf("write: %w", err)
			}
			idle.Reset(keepAliveAfter)
		}
		if ended {
			return nil
		}
		if cap(batch) > keptBuffer {
			batch = nil
		}
		select {
		case <-l.wake:
		case <-l.ctx.Done():
		case <-idle.C:
			_ = l.Send(wire.KeepAlive, nil) // an error means that the link has ended
		}
	}
}

// read handles frames, and returns when there is no reason left to keep the connection.
func (l *Link) read(rules Rules) error {
	silence := time.AfterFunc(silenceLimit, func() {
		l.drop(fmt.Errorf("the other end was silent for %v: %w", silenceLimit, context.DeadlineExceeded))
	})
	defer silence.Stop()
	r := bufio.NewReader(watchedReader{l.conn, silence})
	err := wire.ReadGreeting(r)
	if err == nil {
		err = l.readFrames(r, rules)
	}
	if errors.Is(err, wire.ErrMalformed) || errors.Is(err, wire.ErrIncompatible) {
		// Stay until the other end has had time to learn why.
		l.End(err)
		_, _ = io.CopyN(io.Discard, r, maxUnwritten)
	}
	return err
}

func (l *Link) readFrames(r *bufio.Reader, rules Rules) error {
	throttle := Throttle{Rate: rules.ReadRate}
	for {
		kind, body, err := wire.Read(r, rules.Frames)
		switch {
		case errors.Is(err, wire.ErrMalformed):
			return err
		case err != nil:
			return fmt.Errorf("the connection was lost: %w", err)
		case kind == wire.Goodbye:
			return fmt.Errorf("the other end said goodbye with %q: %w", body, io.EOF)
		case kind != wire.KeepAlive && l.Err() == nil:
			if err := rules.Handle(kind, body); err != nil {
				l.End(err)
			}
			l.Inbox.awaitRoom(l.ctx, rules.InboxMessages, rules.InboxBytes)
		}
		throttle.Spend(max(len(body), leastFrameCost))
		time.Sleep(throttle.Wait())
	}
}

// watchedReader runs a timer for as long as each read waits.
type watchedReader struct {
	conn    net.Conn
	silence *time.Timer
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.silence.Reset(silenceLimit)
	defer w.silence.Stop()
	return w.conn.Read(p)
}
