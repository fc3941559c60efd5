package send

import (
	"math"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	leastWindow = 4 << 10
	firstWindow = 8 << 10
	mostWindow  = 2 << 20
	// leastQueueing is how long pieces may queue on the line. A game's message waits as long behind them.
	leastQueueing = 60 * time.Millisecond
	// A pause in the client's replies counts for mostPause at most, and is forgotten over pauseMemory.
	mostPause   = 500 * time.Millisecond
	pauseMemory = 250 * time.Millisecond
	// remeasureAfter is how long a round trip is believed. The line is then left to empty, and measured again.
	remeasureAfter = 10 * time.Second
)

// window limits the bytes of the pieces that the client has not taken. What has been
// written to a connection cannot be overtaken, so it aims at just enough to fill the
// line: the line's rate, times its round trip and a little queueing.
type window struct {
	size     int
	inFlight int
	pieces   container.FIFO[piece]
	// roundTrip is that of the empty line, or 0 before the first piece is taken.
	roundTrip time.Duration
	measured  time.Time
	// pause is how much longer than a round trip the client has lately been silent. A
	// browser that draws slowly takes its pieces in bunches, which is no sign of a full line.
	pause     time.Duration
	lastTaken time.Time
}

type piece struct {
	sent     time.Time
	size     int
	inFlight int // when it was sent, with itself
}

func (p *piece) alone() bool { return p.inFlight == p.size }

func (w *window) open() bool {
	if w.pieces.Len() == 0 {
		return true
	}
	// If the oldest piece went on an empty line, the new measurement is under way.
	if w.lastTaken.Sub(w.measured) > remeasureAfter && !w.pieces.Front().alone() {
		return false
	}
	return w.inFlight < w.size && w.pieces.Len() < wire.MaxPiecesAhead
}

// pieceSize is small beside the window, since the last piece may overshoot it.
func (w *window) pieceSize() int { return min(w.size/8, wire.MaxPiece) }

func (w *window) sent(size int, now time.Time) {
	w.inFlight += size
	w.pieces.Push(piece{now, size, w.inFlight})
}

// aim is how long a piece may take until it is reported as taken.
func (w *window) aim() time.Duration {
	return w.roundTrip + max(leastQueueing, w.roundTrip/2) + 2*w.pause
}

// fading returns what is left of something after a time, if it is forgotten over memory.
func fading(after, memory time.Duration) float64 {
	return math.Exp(-after.Seconds() / memory.Seconds())
}

// taken notes that the client has taken the oldest piece.
func (w *window) taken(now time.Time) error {
	if w.pieces.Len() == 0 {
		return wire.Malformedf("the client took a piece that was not sent")
	}
	p := w.pieces.Pop()
	w.inFlight -= p.size
	took := max(now.Sub(p.sent), time.Microsecond)
	// If the least window does not cure a delay, the line itself has become longer.
	longer := w.size == leastWindow && p.inFlight <= leastWindow
	if took < w.roundTrip || longer || p.alone() && now.Sub(w.measured) > remeasureAfter {
		w.roundTrip, w.measured = took, now
	}
	silence := now.Sub(w.lastTaken)
	w.pause = max(min(min(silence, took)-w.roundTrip, mostPause), time.Duration(float64(w.pause)*fading(silence, pauseMemory)))
	w.lastTaken = now
	aim := w.aim()
	fitting := int(float64(p.inFlight) * min(float64(aim)/float64(took), 2))
	if took <= aim {
		w.size = min(max(w.size, fitting), mostWindow)
	} else {
		// One late piece of a few bytes says little, so it takes away no more than its size.
		w.size = min(w.size, max(w.size-p.size, fitting, leastWindow))
	}
	return nil
}
