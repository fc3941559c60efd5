package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"time"
)

const (
	maxConnections = 10_000
	silenceLimit   = 10 * time.Second // for a client that sends nothing
	stallLimit     = time.Minute      // for a client that reads nothing
)

// A connection does the waiting for one client, on two goroutines of its own. The
// game only looks into its channels, so no client can hold up a tick.
type connection struct {
	address net.Addr
	in      chan message // when it is full, TCP makes the client wait
	out     chan []byte  // when it is full, plots wait in the player's outbox
	ctx     context.Context
	drop    context.CancelCauseFunc // ends ctx and closes the connection
}

// accept hands the game each client that connects, until the listener is closed.
func accept(ctx context.Context, listener net.Listener, arrivals chan<- *connection) {
	places := make(chan struct{}, maxConnections)
	for {
		places <- struct{}{}
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as too many open files
			log.Print(err)
			<-places
			time.Sleep(time.Second)
			continue
		}
		if tcp, ok := socket.(*net.TCPConn); ok {
			_ = tcp.SetWriteBuffer(32 << 10) // plots go stale in the system's buffer, but not in an outbox
		}
		c := connect(ctx, socket)
		context.AfterFunc(c.ctx, func() { <-places })
		select {
		case arrivals <- c:
		case <-c.ctx.Done():
		}
	}
}

func connect(ctx context.Context, socket net.Conn) *connection {
	c := &connection{address: socket.RemoteAddr(), in: make(chan message, 4), out: make(chan []byte, 1)}
	c.ctx, c.drop = context.WithCancelCause(ctx)
	context.AfterFunc(c.ctx, func() {
		socket.Close()
		if why := context.Cause(c.ctx); ctx.Err() == nil && !errors.Is(why, io.EOF) {
			log.Printf("dropped %v: %v", c.address, why)
		}
	})
	go func() { c.drop(c.read(socket)) }()
	go func() { c.drop(c.write(socket)) }()
	return c
}

func (c *connection) read(socket net.Conn) error {
	for r := bufio.NewReaderSize(socket, 256); ; {
		_ = socket.SetReadDeadline(time.Now().Add(silenceLimit))
		m, err := readMessage(r, 1)
		if err != nil {
			return err
		}
		select {
		case c.in <- m:
		case <-c.ctx.Done():
			return nil
		}
	}
}

func (c *connection) write(socket net.Conn) error {
	for {
		select {
		case wire := <-c.out:
			_ = socket.SetWriteDeadline(time.Now().Add(stallLimit))
			if _, err := socket.Write(wire); err != nil {
				return err
			}
		case <-c.ctx.Done():
			return nil
		}
	}
}
