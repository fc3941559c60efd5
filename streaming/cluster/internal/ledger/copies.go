package ledger

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/chunkset"
)

// copies tracks the chunks that the program may have in memory. A store is not
// told when a chunk is evicted, so that is every chunk that has passed through it.
type copies struct {
	kept    chunkset.Set               // read by a streamer, whose reads alone renew them
	handled chunkset.Set               // otherwise read or saved by this server
	exposed chunkset.Set               // read while a save of this server could still land
	stale   map[streaming.Coord]uint64 // a save that is newer than the copy
	ahead   map[streaming.Coord]uint64 // a save that was read before it was heard
	changed chunkset.Set               // saved by others, and not yet reported
	news    []streaming.Coord          // the same, in order
	inParts chunkset.Set               // may have parts in the stream
}

func newCopies() copies {
	return copies{stale: map[streaming.Coord]uint64{}, ahead: map[streaming.Coord]uint64{}}
}

// Handle notes that the program is about to read some chunks. It must come
// before the request, so that a save heard meanwhile is not overlooked.
func (l *Ledger) Handle(byStreamer bool, chunks ...streaming.Coord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	into := &l.handled
	if byStreamer {
		into = &l.kept
	}
	for _, c := range chunks {
		into.Add(c)
	}
}

// Saving is [Ledger.Handle] for a chunk that the program is about to save.
func (l *Ledger) Saving(c streaming.Coord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.handled.Add(c)
	l.exposed.Remove(c)
}

// ReadInDoubt notes that c is about to be read although a save of this server may still
// land on it. That save then makes the copy stale, as another server's would.
func (l *Ledger) ReadInDoubt(c streaming.Coord, byStreamer bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if byStreamer || !l.kept.Has(c) {
		l.exposed.Add(c)
	}
}

// Read notes that the program's copy of c is now the save with the given
// sequence, or 0 if there was none.
func (l *Ledger) Read(c streaming.Coord, sequence uint64, byStreamer bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !byStreamer && l.kept.Has(c):
		return // the streamer's copy is as old as it was
	case sequence >= l.stale[c]:
		delete(l.stale, c)
	case sequence != 0:
		l.change(c) // overtaken, and the news may have been taken before the read began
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

// change notes that c is to be reported.
func (k *copies) change(c streaming.Coord) {
	if k.changed.Add(c) {
		k.news = append(k.news, c)
	}
}

// Changed yields the chunks that others have saved, and forgets those that it
// yields. The ledger is not locked meanwhile.
func (l *Ledger) Changed(yield func(streaming.Coord) bool) {
	l.mu.Lock()
	for left := len(l.news); left > 0 && len(l.news) > 0; left-- {
		c := l.news[0]
		l.news = l.news[1:]
		l.changed.Remove(c)
		l.mu.Unlock()
		if !yield(c) {
			return
		}
		l.mu.Lock()
	}
	l.mu.Unlock()
}

// SetInParts notes whether the stream may hold parts for chunk c, and returns what was noted before.
func (l *Ledger) SetInParts(c streaming.Coord, inParts bool) (was bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if inParts {
		return !l.inParts.Add(c)
	}
	return l.inParts.Remove(c)
}
