package mirror_test

import (
	"bytes"
	"io"
	"net"
	"sync"
	"time"
)

// socketBuffer is how much a write may run ahead of the reader.
const socketBuffer = 1 << 20

// line is a simulated connection. It is meant for the clock of package synctest.
type line struct {
	delay time.Duration // one way
	rate  int           // bytes a second each way; 0 means no limit
	// late, if set, gives when a packet that is due at some time arrives.
	late func(due time.Time) time.Time

	mu       sync.Mutex
	news     chan struct{} // closed and replaced at each change
	up, down direction
	cut      bool
}

type direction struct {
	packets  []packet
	buffered int
	free     time.Time // when the last packet will have left
	carried  int
	cutAt    int // the line is cut once so many bytes have been read; 0 means never
	read     int
	// writerGone and readerGone say that the end was closed.
	writerGone, readerGone bool
}

type packet struct {
	data    []byte
	arrives time.Time
}

// end is one end of a line.
type end struct {
	net.Conn // nil: the mirror needs no other method
	line     *line
	in, out  *direction
}

// ends returns the server's end and the client's.
func (l *line) ends() (server, client *end) {
	l.news = make(chan struct{})
	return &end{line: l, in: &l.up, out: &l.down}, &end{line: l, in: &l.down, out: &l.up}
}

// change runs f under the lock, and wakes all who wait.
func (l *line) change(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
	l.announce()
}

func (l *line) announce() {
	close(l.news)
	l.news = make(chan struct{})
}

// wait gives up the lock until something changes, or the timer fires.
func (l *line) wait(timer <-chan time.Time) {
	news := l.news
	l.mu.Unlock()
	defer l.mu.Lock()
	select {
	case <-news:
	case <-timer:
	}
}

// bytes returns what has been written, both ways.
func (l *line) bytes() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.up.carried + l.down.carried
}

func (e *end) Write(p []byte) (n int, err error) {
	const packetSize = 1400
	l, d := e.line, e.out
	l.mu.Lock()
	defer l.mu.Unlock()
	for n < len(p) {
		if l.cut || d.writerGone || d.readerGone {
			return n, io.ErrClosedPipe
		}
		if d.buffered >= socketBuffer {
			l.wait(nil)
			continue
		}
		data := bytes.Clone(p[n:min(n+packetSize, len(p))])
		if now := time.Now(); d.free.Before(now) {
			d.free = now
		}
		if l.rate > 0 {
			d.free = d.free.Add(time.Duration(len(data)) * time.Second / time.Duration(l.rate))
		}
		arrives := d.free.Add(l.delay)
		if l.late != nil && d == &l.down {
			arrives = l.late(arrives)
		}
		d.packets = append(d.packets, packet{data, arrives})
		d.buffered += len(data)
		d.carried += len(data)
		n += len(data)
		if len(d.packets) == 1 {
			l.announce()
		}
	}
	return n, nil
}

func (e *end) Read(p []byte) (int, error) {
	l, d := e.line, e.in
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		switch {
		case l.cut || d.readerGone:
			return 0, io.ErrClosedPipe
		case len(d.packets) == 0 && d.writerGone:
			return 0, io.EOF
		case len(d.packets) == 0:
			l.wait(nil)
		case time.Until(d.packets[0].arrives) > 0:
			l.wait(time.After(time.Until(d.packets[0].arrives)))
		default:
			return e.take(p), nil
		}
	}
}

func (e *end) take(p []byte) int {
	d := e.in
	if d.cutAt > d.read {
		p = p[:min(len(p), d.cutAt-d.read)]
	}
	n := copy(p, d.packets[0].data)
	d.packets[0].data = d.packets[0].data[n:]
	if len(d.packets[0].data) == 0 {
		d.packets = d.packets[1:]
	}
	wasFull := d.buffered >= socketBuffer
	d.buffered -= n
	d.read += n
	e.line.cut = d.read == d.cutAt
	if wasFull || e.line.cut {
		e.line.announce()
	}
	return n
}

func (e *end) Close() error {
	e.line.change(func() { e.out.writerGone, e.in.readerGone = true, true })
	return nil
}

func (e *end) SetDeadline(time.Time) error { return nil }
