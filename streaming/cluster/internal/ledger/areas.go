package ledger

import "github.com/chunkstream/chunkstream/streaming"

// Standing is a server's relation to an area.
type Standing uint8

// An area is Pending from its claim until all that was saved before the claim has been heard.
const (
	Unclaimed Standing = iota
	Pending
	Held
	Lost
)

// tenure is kept from the start of a claim until the area is released.
type tenure struct {
	first uint64 // the first claim since the last release
	claim uint64 // the latest claim; 0 if there is none
	fence uint64 // the last message of this server on the area's subject
	rival uint64 // the last sign that the area is not this server's
	// doubt means that a write of this server may still arrive, or that the
	// stream may name it as the owner against its will.
	doubt bool
}

func (l *Ledger) standing(t *tenure) Standing {
	switch {
	case t == nil || t.claim == 0:
		return Unclaimed
	case t.rival > t.claim:
		return Lost
	case l.heard < t.claim:
		return Pending
	}
	return Held
}

// Ours reports whether the area is claimed and not known to be lost.
func (s Standing) Ours() bool { return s == Pending || s == Held }

func (l *Ledger) tenure(area streaming.Coord) *tenure {
	if l.areas[area] == nil {
		l.areas[area] = &tenure{}
	}
	return l.areas[area]
}

// Standing returns the server's relation to an area, and the sequence that its
// next write there must find on the area's subject.
func (l *Ledger) Standing(area streaming.Coord) (_ Standing, fence uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.areas[area]
	if t != nil {
		fence = t.fence
	}
	return l.standing(t), fence
}

// HoldsAny reports whether the server has an area for which to renew its lease.
func (l *Ledger) HoldsAny() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range l.areas {
		if l.standing(t).Ours() {
			return true
		}
	}
	return false
}

// Observe notes the message that was found on an area's subject.
func (l *Ledger) Observe(area streaming.Coord, sequence uint64, own bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.observe(area, sequence, own)
}

func (l *Ledger) observe(area streaming.Coord, sequence uint64, own bool) {
	switch t := l.areas[area]; {
	case !own && t != nil:
		t.rival = max(t.rival, sequence)
	case own && l.standing(t).Ours():
		t.fence = max(t.fence, sequence)
	case own && (t == nil || sequence > t.rival):
		// A claim that was given up has arrived after all.
		t = l.tenure(area)
		t.fence, t.doubt = max(t.fence, sequence), true
	}
}

// Claiming starts to listen for rivals, since one may be heard before the claim
// is acknowledged. Follow it with [Ledger.Tidy].
func (l *Ledger) Claiming(area streaming.Coord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tenure(area)
}

// Claimed notes a claim that was stored.
func (l *Ledger) Claimed(area streaming.Coord, sequence uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.tenure(area)
	if t.first == 0 {
		t.first = sequence
	}
	t.claim, t.fence, t.doubt = sequence, sequence, false
}

// Fenced notes a write on the subject of an area that the server holds. No
// earlier write can arrive after it.
func (l *Ledger) Fenced(area streaming.Coord, sequence uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.tenure(area)
	t.fence = max(t.fence, sequence)
	t.doubt = t.claim == 0 // given up meanwhile, and this write has named it again
}

// GiveUp ends the server's claim, if it has one, and returns the standing before.
// The area is in doubt until the stream says so too.
func (l *Ledger) GiveUp(area streaming.Coord) Standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.areas[area]
	before := l.standing(t)
	if before.Ours() {
		t.first, t.claim, t.doubt = 0, 0, true
	}
	return before
}

// Withdraw gives up a claim if it is still pending, and returns the standing before.
func (l *Ledger) Withdraw(area streaming.Coord) Standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.areas[area]
	before := l.standing(t)
	if before == Pending {
		t.claim, t.doubt = 0, true
	}
	return before
}

// Left notes that from the given sequence on, the stream does not name this
// server as the area's owner. The doubt stays if a later message does.
func (l *Ledger) Left(area streaming.Coord, sequence uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.tenure(area)
	t.rival, t.doubt = max(t.rival, sequence), t.fence > sequence
}

// Doubt notes that a write to the area has an unknown outcome.
func (l *Ledger) Doubt(area streaming.Coord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tenure(area).doubt = true
}

// InDoubt reports whether a write to the area has an unknown outcome.
func (l *Ledger) InDoubt(area streaming.Coord) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.areas[area] != nil && l.areas[area].doubt
}

// Doubts lists the areas that are in doubt.
func (l *Ledger) Doubts() (areas []streaming.Coord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for area, t := range l.areas {
		if t.doubt {
			areas = append(areas, area)
		}
	}
	return areas
}

// Tidy forgets an area that is released or was never claimed, unless it is in doubt.
func (l *Ledger) Tidy(area streaming.Coord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t := l.areas[area]; t != nil && t.first == 0 && !t.doubt {
		delete(l.areas, area)
	}
}
