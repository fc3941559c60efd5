package natstest

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"testing"
)

// A Link stands between one client and its nodes, as a network that can fail.
type Link struct {
	// URL is what the client connects to.
	URL string

	mu       sync.Mutex
	changed  *sync.Cond
	wires    map[*wire]bool
	down     bool
	old, new []byte
}

// Direction is one way through a link.
type Direction uint8

// The directions can be combined.
const (
	ToServer Direction = 1 << iota
	ToClient
	BothWays = ToServer | ToClient
)

// wire is one connection through the link.
type wire struct {
	client, server net.Conn
	stalled        Direction
}

// NewLink listens for each node until the test ends.
func NewLink(t testing.TB, nodes []Node) *Link {
	l := &Link{wires: map[*wire]bool{}}
	l.changed = sync.NewCond(&l.mu)
	var urls []string
	for _, node := range nodes {
		listener, err := net.Listen("tcp", address(0))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		urls = append(urls, "nats://"+listener.Addr().String())
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go l.carry(client, address(node.Port))
			}
		}()
	}
	t.Cleanup(l.Cut)
	l.URL = strings.Join(urls, ",")
	return l
}

// Stall holds up the bytes of the connections that exist now, and loses none.
// A connection made later is not affected.
func (l *Link) Stall(d Direction) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for w := range l.wires {
		w.stalled = d
	}
}

// Cut breaks the connections, losing what was held up, and refuses new ones.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = true
	for w := range l.wires {
		w.close()
		w.stalled = 0
	}
	l.changed.Broadcast()
}

// Restore undoes Cut and Stall. What was held up arrives, even if its sender has hung up.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = false
	for w := range l.wires {
		w.stalled = 0
	}
	l.changed.Broadcast()
}

// Connections returns the number of connections that have not ended.
func (l *Link) Connections() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.wires)
}

// Replace rewrites text that passes either way. It misses a text that is split
// over two reads, which a short write on loopback is not.
func (l *Link) Replace(old, new string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.old, l.new = []byte(old), []byte(new)
}

func (w *wire) close() {
	w.client.Close()
	w.server.Close()
}

func (l *Link) carry(client net.Conn, node string) {
	server, err := net.Dial("tcp", node)
	if err != nil {
		client.Close()
		return
	}
	w := &wire{client: client, server: server}
	l.mu.Lock()
	if l.wires[w] = true; l.down {
		w.close()
	}
	l.mu.Unlock()
	go func() {
		l.pump(w, ToServer, client, server)
		_ = server.(*net.TCPConn).CloseWrite() // the server reads all that came before, and then hangs up
	}()
	l.pump(w, ToClient, server, client)
	w.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.wires, w)
	w.stalled = 0
	l.changed.Broadcast()
}

func (l *Link) pump(w *wire, d Direction, from, to net.Conn) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		data := buffer[:n]
		l.mu.Lock()
		for w.stalled&d != 0 {
			l.changed.Wait()
		}
		if l.old != nil {
			data = bytes.ReplaceAll(data, l.old, l.new)
		}
		l.mu.Unlock()
		if err != nil {
			return
		}
		_, _ = to.Write(data) // a receiver that has gone is noticed by the other pump
	}
}
