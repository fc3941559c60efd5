package persist

import (
	"slices"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
)

// record is one encoded version of a chunk.
type record struct {
	chunk *chunk
	data  []byte
}

// segment is records that the store must get in one batch.
type segment struct {
	records []record
	epoch   uint64 // the value of chains.epoch when its oldest edit was encoded
	writing bool   // it is in a batch, and must not change
}

func (g *segment) chain() *chain { return g.records[0].chunk.chain }

// chain is segments that the store must get in order, because a later one holds a
// newer version of a chunk in an earlier one. A chunk is in one chain at most, and
// nearly every chain is one segment with one record.
type chain struct {
	link     container.Link[*chain]
	segments []*segment
	writing  int   // segments that are in a batch; meanwhile the chain is in no queue
	refusal  error // why the store last refused its first segment
}

// chains holds every record that is not yet saved. The saver's lock guards it.
type chains struct {
	ready, refused chainQueue
	backlog        int            // records
	epoch          uint64         // rises with each barrier
	live           map[uint64]int // how many segments there are of each epoch
	marks          uint64         // rises with each search, which tags the chunks that it has seen
}

type chainQueue struct {
	list container.List[*chain]
	len  int
}

func (s *chains) queueOf(c *chain) *chainQueue {
	if c.refusal != nil {
		return &s.refused
	}
	return &s.ready
}

func (s *chains) enqueue(c *chain) {
	if c.writing == 0 && len(c.segments) > 0 && !c.link.Listed() {
		q := s.queueOf(c)
		q.list.Push(&c.link)
		q.len++
	}
}

func (s *chains) dequeue(c *chain) {
	if c.link.Listed() {
		q := s.queueOf(c)
		q.list.Remove(&c.link)
		q.len--
	}
}

// add takes the records of one group, after all that hold older versions of its chunks.
func (s *chains) add(records []record) {
	var host *chain
	for _, r := range records {
		switch c := r.chunk.chain; {
		case host == nil:
			host = c
		case c != nil && c != host:
			host = s.unite(host, c)
		}
	}
	if host == nil {
		host = &chain{}
		host.link.Value = host
	}
	for _, r := range records {
		r.chunk.chain = host
		r.chunk.records++
	}
	host.segments = append(host.segments, &segment{records: records, epoch: s.epoch})
	s.backlog += len(records)
	s.live[s.epoch]++
	s.shorten(host, max(len(host.segments)-2, 0))
	s.enqueue(host)
}

// unite makes one chain of two that share no chunk, so either may go first.
func (s *chains) unite(a, b *chain) *chain {
	if len(a.segments) < len(b.segments) {
		a, b = b, a
	}
	s.dequeue(b)
	for _, g := range b.segments {
		for _, r := range g.records {
			r.chunk.chain = a
		}
	}
	from := len(a.segments) - 1
	a.segments = append(a.segments, b.segments...)
	if a.writing += b.writing; a.writing > 0 {
		s.dequeue(a)
	}
	s.shorten(a, from)
	return a
}

// shorten merges neighbouring segments, from a place on, wherever they fit in one
// batch. The newer version of a chunk replaces the older.
func (s *chains) shorten(c *chain, from int) {
	for i := from; i+1 < len(c.segments); {
		if s.merge(c.segments[i], c.segments[i+1]) {
			c.segments = slices.Delete(c.segments, i+1, i+2)
		} else {
			i++
		}
	}
}

func (s *chains) merge(older, newer *segment) bool {
	if older.writing || newer.writing {
		return false
	}
	s.marks++
	for _, r := range newer.records {
		r.chunk.mark = s.marks
	}
	size := len(newer.records)
	for _, r := range older.records {
		if r.chunk.mark != s.marks {
			size++
		}
	}
	if size > MaxGroup {
		return false
	}
	older.records = slices.DeleteFunc(older.records, func(r record) bool {
		replaced := r.chunk.mark == s.marks
		if replaced {
			r.chunk.records--
			s.backlog--
		}
		return replaced
	})
	older.records = append(older.records, newer.records...)
	s.retire(max(older.epoch, newer.epoch))
	older.epoch = min(older.epoch, newer.epoch)
	return true
}

func (s *chains) retire(epoch uint64) {
	if s.live[epoch]--; s.live[epoch] == 0 {
		delete(s.live, epoch)
	}
}

// maxBatchBytes is the size at which a batch takes no further segment.
const maxBatchBytes = 32 << 20

// take returns the first segments of up to so many chains, as one batch.
func (s *chains) take(q *chainQueue, most int) (batch []*segment) {
	for records, bytes := 0, 0; q.len > 0 && len(batch) < most && bytes < maxBatchBytes; {
		c := q.list.First().Value
		g := c.segments[0]
		if records += len(g.records); records > MaxGroup {
			break
		}
		for _, r := range g.records {
			bytes += len(r.data)
		}
		s.dequeue(c)
		g.writing, c.writing, batch = true, 1, append(batch, g)
	}
	return batch
}

// remove drops a segment that was being written, and appends the chunks that have no other record.
func (s *chains) remove(g *segment, saved []*chunk) []*chunk {
	c := g.chain()
	i := slices.Index(c.segments, g)
	c.segments, c.refusal = slices.Delete(c.segments, i, i+1), nil
	c.writing--
	s.retire(g.epoch)
	s.backlog -= len(g.records)
	for _, r := range g.records {
		if r.chunk.records--; r.chunk.records == 0 {
			r.chunk.chain, saved = nil, append(saved, r.chunk)
		}
	}
	s.enqueue(c)
	return saved
}

// putBack returns a segment that was not saved. A refusal sends its chain to the refused.
func (s *chains) putBack(g *segment, refusal error) {
	c := g.chain()
	if g.writing = false; refusal != nil {
		c.refusal = refusal
	}
	c.writing--
	s.shorten(c, 0)
	s.enqueue(c)
}

// discard drops every record tied to a chunk by chains and groups, and returns the
// chunks concerned. It does nothing if one of them is being written.
func (s *chains) discard(first *chunk) []*chunk {
	s.marks++
	var tied []*chunk
	visit := func(c *chunk) {
		if c.mark != s.marks {
			c.mark, tied = s.marks, append(tied, c)
		}
	}
	visit(first)
	seen := map[*chain]bool{nil: true}
	for i := 0; i < len(tied); i++ {
		if g := tied[i].group; g != nil {
			for _, c := range g.chunks {
				visit(c)
			}
		}
		c := tied[i].chain
		if seen[c] {
			continue
		}
		if seen[c] = true; c.writing > 0 {
			return nil
		}
		for _, g := range c.segments {
			for _, r := range g.records {
				visit(r.chunk)
			}
		}
	}
	for _, t := range tied {
		if c := t.chain; c != nil {
			s.dequeue(c)
			for _, g := range c.segments {
				s.retire(g.epoch)
				s.backlog -= len(g.records)
			}
			c.segments = nil
		}
		t.chain, t.records = nil, 0
	}
	return tied
}

// holdsUpTo reports whether a segment of an epoch or an earlier one is not yet saved.
func (s *chains) holdsUpTo(epoch uint64) bool {
	for e := range s.live {
		if e <= epoch {
			return true
		}
	}
	return false
}

// readyUpTo reports whether such a segment is in a chain that the store has not refused.
func (s *chains) readyUpTo(epoch uint64) bool {
	for l := s.ready.list.First(); l != nil; l = l.Next() {
		if slices.ContainsFunc(l.Value.segments, func(g *segment) bool { return g.epoch <= epoch }) {
			return true
		}
	}
	return false
}
