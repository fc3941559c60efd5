package watch

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// Post is what all the outboxes of an engine share.
type Post struct {
	levels   []*resident.Chunks
	boards   []Board[*sentPage] // by level
	scorer   *rank.Scorer
	tick     *schedule.Tick
	searches container.Spares[search]

	sentBytes uint64
	throttled container.List[*Outbox] // the longest wait first
	waiting   int                     // the length of that list
}

// NewPost returns a post with no outboxes.
func NewPost(levels []*resident.Chunks, s *rank.Scorer, t *schedule.Tick) *Post {
	return &Post{levels: levels, boards: make([]Board[*sentPage], len(levels)), scorer: s, tick: t}
}

// Arrived notes that a page has a new resident chunk.
func (p *Post) Arrived(page *resident.Page) { p.boards[page.Level()].Alert(page.Key()) }

// Deliver tells the outboxes of the chunks that have arrived.
func (p *Post) Deliver() {
	for level := range p.boards {
		p.boards[level].Deliver((*sentPage).arrived)
	}
}

// Changed queues an update in each outbox whose client has a chunk. Call it before the chunk gets its new version.
func (p *Post) Changed(c resident.Chunk) {
	p.holders(c, func(s *sentPage) {
		s.view.outbox.remember(c)
		s.outdate(c.Bit())
	})
}

// Evicting says that a chunk is about to lose its version, which its clients still have.
func (p *Post) Evicting(c resident.Chunk) {
	p.holders(c, func(s *sentPage) { s.view.outbox.remember(c) })
}

func (p *Post) holders(c resident.Chunk, f func(*sentPage)) {
	p.boards[c.Page().Level()].Each(c.Page().Key(), func(s *sentPage) {
		if s.sent.Has(c.Bit()) {
			f(s)
		}
	})
}

// Report notes what an outbox's connection has sent since the last call, and whether it is holding chunks back.
func (o *Outbox) Report(sentBytes int, waiting bool) {
	p := o.post
	p.sentBytes += uint64(max(sentBytes, 0))
	switch waiting = waiting && o.views[0].area != nil; {
	case waiting && !o.throttled.Listed():
		o.throttled.Value, o.since = o, p.tick.Now
		p.throttled.Push(&o.throttled)
		p.waiting++
	case !waiting && o.throttled.Listed():
		p.throttled.Remove(&o.throttled)
		p.waiting--
	}
}

// Traffic returns the bytes reported so far, and how many outboxes are held back.
func (p *Post) Traffic() (sentBytes uint64, throttled int) { return p.sentBytes, p.waiting }

// Throttled yields the loaders whose outboxes are held back, each with the ticks that it has been, the longest first.
func Throttled[ID ~uint64](p *Post) iter.Seq2[ID, int] {
	return func(yield func(ID, int) bool) {
		for l := p.throttled.First(); l != nil && yield(ID(l.Value.loader), int(p.tick.Now-l.Value.since)); {
			l = l.Next()
		}
	}
}

// Trim gives back storage after a burst.
func (p *Post) Trim() {
	for level := range p.boards {
		p.boards[level].Trim()
	}
}
