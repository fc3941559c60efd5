package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// news tells the game what has happened to chunks: through the sink, the tick's
// changes, feeds and outboxes.
type news[T any] struct {
	sink   Sink[T]
	chunks *resident.Table[T]

	changes   changeBatch
	handedOut bool // Tick returned the changes; if it panicked instead, they are kept for the next
	closed    bool
	arrivals  arrivals
	post      *watch.Post
	arrivedIn *resident.Page // the page of the last arrival, whose watchers have been alerted

	edited   container.FIFO[space.Coord] // resident and unreported, unless that has changed since
	reported []space.Coord               // the edits among the changes

	// inSink is the chunk of a sink call that has not returned. After a panic there,
	// nobody knows whether the sink has the chunk.
	inSink resident.Chunk
}

func (n *news[T]) startTick() {
	if n.handedOut {
		n.changes.Reset()
		n.handedOut = false
	}
}

// endTick returns the changes.
func (n *news[T]) endTick() []Change {
	// The game looks for an edit's content after the tick. If that is gone, it must hear of the edit again.
	for _, pos := range n.reported {
		if c := n.chunks.At(pos); c.Known() && c.State() != resident.Resident {
			n.markEdited(c)
		}
	}
	n.arrivals.deliver()
	n.post.Deliver()
	n.reported, n.arrivedIn = n.reported[:0], nil
	return n.changes.Slice()
}

func (n *news[T]) add(c Change) {
	if !n.closed {
		n.changes.Append(c)
	}
}

// arrived tells of a chunk that has become resident.
func (n *news[T]) arrived(c resident.Chunk, pos space.Coord) {
	if p := c.Page(); p != n.arrivedIn {
		n.arrivedIn = p
		n.arrivals.board.Alert(p.Key())
		n.post.Arrived(p.Key())
	}
	if c.Has(resident.Unreported) {
		n.report(c, pos)
	}
	n.put(c, pos)
}

func (n *news[T]) put(c resident.Chunk, pos space.Coord) {
	if n.sink != nil {
		n.inSink = c
		n.sink.Put(int(n.chunks.Slot(c)), Coord(pos), *n.chunks.Content(c))
		n.inSink = resident.Chunk{}
	}
}

func (n *news[T]) drop(c resident.Chunk, pos space.Coord) {
	if n.sink != nil {
		n.inSink = c
		n.sink.Drop(int(n.chunks.Slot(c)), Coord(pos))
		n.inSink = resident.Chunk{}
	}
}

// markEdited notes that a chunk has changed. One that is not resident is reported when
// it next is, if it is active: only then can some player have an old copy.
func (n *news[T]) markEdited(c resident.Chunk) {
	isResident := c.State() == resident.Resident
	if c.Has(resident.Unreported) || !isResident && !c.Active() {
		return
	}
	if n.chunks.SetFlag(c, resident.Unreported, true); isResident {
		n.edited.Push(n.chunks.Pos(c))
	}
}

// forgetIfInactive drops the report that waits for a chunk that is not resident.
func (n *news[T]) forgetIfInactive(c resident.Chunk) {
	if c.Has(resident.Unreported) && !c.Active() {
		n.chunks.SetFlag(c, resident.Unreported, false)
	}
}

func (n *news[T]) report(c resident.Chunk, pos space.Coord) {
	n.chunks.SetFlag(c, resident.Unreported, false)
	n.add(Change{Kind: ChunkEdited, Pos: Coord(pos)})
	n.reported = append(n.reported, pos)
	n.post.Edited(pos)
}

// trim gives back storage after a burst. The changes must have been reset.
func (n *news[T]) trim() {
	n.changes.items = container.Trimmed(n.changes.items)
	n.reported = container.Trimmed(n.reported)
	n.edited.Trim()
	n.arrivals.board.Trim()
	n.post.Trim()
}
