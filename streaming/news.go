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

	edited   container.FIFO[space.Coord] // edits yet to be reported; a chunk may have been evicted since
	reported []space.Coord               // the edits that this tick has reported

	// inSink is the resident chunks that the sink is being told of. After a panic there,
	// nobody knows whether it has them.
	inSink struct {
		page   *resident.Page
		chunks space.Mask
	}
}

func (n *news[T]) startTick() {
	if n.arrivedIn = nil; n.handedOut {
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
	n.reported = n.reported[:0]
	return n.changes.Slice()
}

func (n *news[T]) idle() bool { return n.edited.Len() == 0 && !n.arrivals.board.Alerted() }

func (n *news[T]) add(c Change) {
	if !n.closed {
		n.changes.Append(c)
	}
}

// addAll adds a change for each of some chunks.
func (n *news[T]) addAll(kind ChangeKind, p *resident.Page, m *space.Mask) {
	if n.closed {
		return
	}
	shape := n.chunks.Shape()
	origin := shape.Origin(p.Key())
	for bit := range m.All() {
		n.changes.Append(Change{Kind: kind, Pos: Coord(shape.At(origin, bit))})
	}
}

// arrived tells of a chunk that has become resident.
func (n *news[T]) arrived(c resident.Chunk, pos space.Coord) {
	if n.alert(c.Page()); c.Has(resident.Unreported) {
		n.report(c, pos)
	}
	n.putOne(c)
}

// alert has the end of the tick tell a page's feeds and outboxes to look for new chunks.
func (n *news[T]) alert(p *resident.Page) {
	if p != n.arrivedIn {
		n.arrivedIn = p
		n.arrivals.board.Alert(p.Key())
		n.post.Arrived(p.Key())
	}
}

func (n *news[T]) putOne(c resident.Chunk) {
	if n.sink != nil {
		p, m := c.Alone()
		n.put(p, &m)
	}
}

func (n *news[T]) put(p *resident.Page, m *space.Mask) {
	if n.sink == nil {
		return
	}
	n.inSink.page, n.inSink.chunks = p, *m
	for bit := range m.All() {
		c := p.Chunk(bit)
		n.sink.Put(int(n.chunks.Slot(c)), Coord(n.chunks.Pos(c)), *n.chunks.Content(c))
		n.inSink.chunks.Clear(bit)
	}
	n.inSink.page = nil
}

func (n *news[T]) drop(p *resident.Page, m *space.Mask) {
	if n.sink == nil {
		return
	}
	n.inSink.page, n.inSink.chunks = p, *m
	for bit := range m.All() {
		c := p.Chunk(bit)
		n.sink.Drop(int(n.chunks.Slot(c)), Coord(n.chunks.Pos(c)))
	}
	n.inSink.page = nil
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
