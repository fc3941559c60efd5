// Package ledger is what one server knows of a shared world: which areas are
// its own, and which of its copies of chunks another server has replaced. It
// does no I/O. Every number in it is a sequence of the world's stream, so that
// facts can be ordered however late they arrive.
package ledger

import (
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

// Ledger is safe for concurrent use.
type Ledger struct {
	size format.AreaSize

	mu       sync.Mutex
	heard    uint64        // the stream has been followed this far
	progress chan struct{} // closed when heard moves, if somebody waits
	leaseEnd time.Time
	areas    map[streaming.Coord]*tenure
	copies
}

// New returns the ledger of a server that follows the stream after the given sequence.
func New(size format.AreaSize, heard uint64) *Ledger {
	return &Ledger{size: size, heard: heard, areas: map[streaming.Coord]*tenure{}, copies: newCopies()}
}

// HearChunk notes that a chunk was saved, by this server or another.
func (l *Ledger) HearChunk(c streaming.Coord, sequence uint64, own bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.advance(sequence)
	alreadyRead := l.ahead[c] >= sequence
	if l.ahead[c] <= sequence {
		delete(l.ahead, c)
	}
	if own {
		if l.exposed.Has(c) && !alreadyRead {
			l.change(c)
			l.stale[c] = sequence
		}
		return
	}
	l.change(c)
	t := l.areas[l.size.Of(c)]
	if l.standing(t).Ours() && sequence > t.claim {
		// The rival's claim may be heard only later, since each of its saves replaces
		// that message. If the writer made no claim, the stream still names this server.
		t.rival, t.doubt = sequence, true
	} else if t != nil {
		t.rival = max(t.rival, sequence)
	}
	// In an area that it lost, the server may have edits of chunks that it never read.
	if !alreadyRead && (l.kept.Has(c) || l.handled.Has(c) || t != nil && t.first != 0 && t.first < sequence) {
		l.stale[c] = sequence
	}
}

// HearArea notes a message that names an area's owner.
func (l *Ledger) HearArea(area streaming.Coord, sequence uint64, own bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.advance(sequence)
	l.observe(area, sequence, own)
}

// HearLease notes that this server's lease now lasts until end. Hearing its own
// renewal shows the server that it has also heard of every area taken before it.
func (l *Ledger) HearLease(end time.Time, sequence uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.advance(sequence)
	if end.After(l.leaseEnd) {
		l.leaseEnd = end
	}
}

// HearOther notes a message that tells this server nothing else.
func (l *Ledger) HearOther(sequence uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advance(sequence)
}

func (l *Ledger) advance(sequence uint64) {
	l.heard = sequence
	if l.progress != nil {
		close(l.progress)
		l.progress = nil
	}
}

// Progress returns a channel that is closed when the next message is heard.
func (l *Ledger) Progress() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.progress == nil {
		l.progress = make(chan struct{})
	}
	return l.progress
}

// LeaseLeft returns how much longer the lease is known to last.
func (l *Ledger) LeaseLeft() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.leaseEnd)
}
