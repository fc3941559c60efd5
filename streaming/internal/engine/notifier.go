package engine

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// notifier tells the game what has happened to chunks: through the sink, the front and the outboxes.
type notifier[T any] struct {
	*core[T]
	listener Listener
	post     *watch.Post
	closed   bool

	edited   container.FIFO[space.Address] // edits yet to be reported; a chunk may have been evicted since
	reported []space.Address               // the edits that this tick has reported
	mask     space.Mask                    // the listener's argument, which would otherwise be allocated

	// inSink is the resident chunks that the sink is being told of. After a panic there,
	// nobody knows whether it has them.
	inSink struct {
		page   *resident.Page
		chunks space.Mask
	}
}

func (n *notifier[T]) tell(kind soa.ChangeKind, p *resident.Page, m *space.Mask) {
	if !n.closed && !m.Empty() {
		n.mask = *m
		n.listener.Changed(kind, p, &n.mask)
	}
}

// arrived tells of chunks that have become resident.
func (n *notifier[T]) arrived(p *resident.Page, m *space.Mask) {
	n.listener.Moved(p)
	n.post.Arrived(p)
	if p.Unreported().Meets(m) {
		var changed space.Mask
		changed.And(m, p.Unreported())
		for bit := range changed.All() {
			n.report(p.Chunk(bit))
		}
	}
	n.put(p, m)
}

func (n *notifier[T]) put(p *resident.Page, m *space.Mask) {
	if n.config.Sink == nil {
		return
	}
	n.inSink.page, n.inSink.chunks = p, *m
	for bit := range m.All() {
		c := p.Chunk(bit)
		n.config.Sink.Put(int(c.Slot()), c.Address(), *n.content(c))
		n.inSink.chunks.Clear(bit)
	}
	n.inSink.page = nil
}

func (n *notifier[T]) drop(p *resident.Page, m *space.Mask) {
	if n.config.Sink == nil {
		return
	}
	n.inSink.page, n.inSink.chunks = p, *m
	for bit := range m.All() {
		c := p.Chunk(bit)
		n.config.Sink.Drop(int(c.Slot()), c.Address())
	}
	n.inSink.page = nil
}

// changed notes that a chunk's content is new, or will be when it is next loaded.
func (n *notifier[T]) changed(c resident.Chunk) {
	n.post.Changed(c)
	c.NewVersion()
	n.reportLater(c)
}

// reportLater has a chunk reported as edited. One that is not resident is reported when
// it next is, if it is active: only then can some player have an old copy.
func (n *notifier[T]) reportLater(c resident.Chunk) {
	isResident := c.State() == resident.Resident
	if c.Has(resident.Unreported) || !isResident && !c.Active() {
		return
	}
	c.SetFlag(resident.Unreported, true)
	if isResident {
		n.edited.Push(c.Address())
	}
}

// forgetIfInactive drops the report that waits for a chunk that is not resident.
func (n *notifier[T]) forgetIfInactive(c resident.Chunk) {
	if !c.Active() {
		c.SetFlag(resident.Unreported, false)
	}
}

func (n *notifier[T]) report(c resident.Chunk) {
	c.SetFlag(resident.Unreported, false)
	p, m := c.Alone()
	n.tell(soa.ChunkEdited, p, &m)
	n.reported = append(n.reported, c.Address())
}

// reportEdits reports the chunks edited before now.
func (n *notifier[T]) reportEdits() {
	for left := n.edited.Len(); left > 0; left-- { // the sink may edit too, for the next tick
		c := n.at(*n.edited.Front())
		if c.State() == resident.Resident && c.Has(resident.Unreported) {
			n.reportEdit(c)
		}
		n.edited.Pop() // only now, in case Size panics
		if !n.tick.Left() {
			return
		}
	}
}

// reportEdit measures a resident chunk again, lists it as a change, and hands it to the sink.
func (n *notifier[T]) reportEdit(c resident.Chunk) {
	editedBySize := false
	if n.config.Size != nil {
		measured := c.Version()
		n.slots.Resize(c, c.Slot(), max(n.config.Size(*n.content(c)), 0))
		editedBySize = c.Version() != measured
	}
	n.report(c)
	if editedBySize {
		n.reportLater(c)
	}
	p, m := c.Alone()
	n.put(p, &m)
}

func (n *notifier[T]) endTick() {
	// The game looks for an edit's content after the tick. If that is gone, it must hear of the edit again.
	for _, at := range n.reported {
		if c := n.at(at); c.Known() && c.State() != resident.Resident {
			n.reportLater(c)
		}
	}
	n.reported = n.reported[:0]
	n.post.Deliver()
}

func (n *notifier[T]) trim() {
	n.reported = container.Trimmed(n.reported)
	n.edited.Trim()
	n.post.Trim()
}
