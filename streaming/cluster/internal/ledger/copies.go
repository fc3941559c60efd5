package ledger

import "github.com/chunkstream/chunkstream/streaming"

// copies tracks the chunks that the program may have in memory. A store is not
// told when a chunk is evicted, so that is every chunk that has passed through it.
type copies struct {
	handled set                        // read or saved by this server
	kept    set                        // read by a streamer, whose reads alone renew them
	stale   map[streaming.Coord]uint64 // another server's save, which is newer than the copy
	ahead   map[streaming.Coord]uint64 // a save that was read before it was heard
	changed set                        // saved by others, and not yet reported
	inParts set                        // may have parts in the stream
}

func newCopies() copies {
	return copies{
		handled: set{}, kept: set{}, changed: set{}, inParts: set{},
		stale: map[streaming.Coord]uint64{}, ahead: map[streaming.Coord]uint64{},
	}
}

// Handle notes that the program is about to read or save chunk c. It must come
// before the request, so that a save heard meanwhile is not overlooked.
func (l *Ledger) Handle(c streaming.Coord, byStreamer bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.handled.add(c)
	if byStreamer {
		l.kept.add(c)
	}
}

// Read notes that the program's copy of c is now the save with the given
// sequence, or 0 if there was none.
func (l *Ledger) Read(c streaming.Coord, sequence uint64, byStreamer bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !byStreamer && l.kept.has(c):
		return // the streamer's copy is as old as it was
	case sequence >= l.stale[c]:
		delete(l.stale, c)
	case sequence != 0:
		l.changed.add(c) // overtaken, and the news may have been taken before the read began
	}
	if sequence > l.heard {
		l.ahead[c] = max(l.ahead[c], sequence)
	}
}

// Check returns the standing of the area that holds c, and whether another
// server has saved c since the program read it. Both are of one moment.
func (l *Ledger) Check(c streaming.Coord) (_ Standing, stale bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.standing(l.areas[l.size.Of(c)]), l.stale[c] != 0
}

// Changed yields the chunks that others have saved, and forgets those that it
// yields. The ledger is not locked meanwhile.
func (l *Ledger) Changed(yield func(streaming.Coord) bool) {
	l.mu.Lock()
	news := l.changed
	if len(news) == 0 {
		l.mu.Unlock()
		return
	}
	l.changed = set{}
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for cell, mask := range news {
			l.changed[cell] |= mask
		}
	}()
	news.drain(yield)
}

// SetInParts notes whether the stream may hold parts for chunk c, and returns what was noted before.
func (l *Ledger) SetInParts(c streaming.Coord, inParts bool) (was bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if was = l.inParts.has(c); inParts {
		l.inParts.add(c)
	} else if was {
		l.inParts.remove(c)
	}
	return was
}
