package send

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	// maxUnanswered is how many chunks may be on offer. Those that have left since count too.
	maxUnanswered = 4096
	// leastToCopy is the size from which naming an equal chunk is shorter than the content.
	leastToCopy = 24
)

// task is a chunk whose latest version the client is not known to have.
type task struct {
	change
	offered *Version               // the last that was; the client must then hear if the chunk leaves
	queue   *container.List[*task] // that it is in; nil while it is in an offer
	link    container.Link[*task]
}

// planner knows what one client has, and chooses the records that bring it up to date.
// All that it keeps is bounded by the loader's view and by maxUnanswered, whatever the client does.
type planner struct {
	packer *Packer
	has    map[lod.Key]*Version    // once it has read the records so far
	holder map[wire.Digest]lod.Key // a chunk in has with that content
	tasks  map[lod.Key]*task

	left                   container.FIFO[lod.Key]
	fresh, wanted, updated container.List[*task]
	again                  container.FIFO[[]*task] // groups to be offered once more
	open                   container.FIFO[[]*task] // offers that are not yet answered
	unanswered             int                     // chunks in them
	updateNext             bool

	finished int64 // the weight of the changes that have been dealt with
}

func newPlanner(packer *Packer) *planner {
	return &planner{
		packer: packer, has: map[lod.Key]*Version{}, holder: map[wire.Digest]lod.Key{}, tasks: map[lod.Key]*task{},
	}
}

func (p *planner) add(c change) {
	t := p.tasks[c.key]
	_, has := p.has[c.key]
	switch {
	case c.version == nil:
		if has || t != nil && t.offered != nil {
			p.left.Push(c.key)
		}
		if t != nil {
			p.finish(t)
		}
		p.forget(c.key)
	case t != nil:
		t.version = c.version
		p.finished += int64(c.weight)
	default:
		t = &task{change: c}
		t.link.Value = t
		p.tasks[c.key] = t
		if has {
			t.moveTo(&p.updated)
		} else {
			t.moveTo(&p.fresh)
		}
	}
}

// moveTo puts the task at the end of a queue, or in none.
func (t *task) moveTo(queue *container.List[*task]) {
	if t.queue != nil {
		t.queue.Remove(&t.link)
	}
	t.queue = queue
	if queue != nil {
		queue.Push(&t.link)
	}
}

func (p *planner) finish(t *task) {
	t.moveTo(nil)
	t.version, t.offered = nil, nil // offers may still refer to the task
	delete(p.tasks, t.key)
	p.finished += int64(t.weight)
}

func (t *task) done() bool { return t.version == nil }

func (p *planner) remember(k lod.Key, v *Version) {
	p.forget(k)
	p.has[k] = v
	if len(v.content.Body) >= leastToCopy {
		p.holder[v.digest] = k
	}
}

func (p *planner) forget(k lod.Key) {
	if v := p.has[k]; v != nil {
		delete(p.has, k)
		if p.holder[v.digest] == k {
			delete(p.holder, v.digest)
		}
	}
}

// answer takes the client's answer to the oldest open offer. An empty one says that it has all of it.
func (p *planner) answer(held wire.Held) error {
	if p.open.Len() == 0 {
		return wire.Malformedf("the client answered an offer that was not made")
	}
	group := p.open.Pop()
	p.unanswered -= len(group)
	if len(held) == 0 {
		p.confirm(group)
		return nil
	}
	if len(held) != len(wire.NewHeld(len(group))) {
		return wire.Malformedf("an answer of %d bytes does not fit an offer of %d chunks", len(held), len(group))
	}
	var doubtful []*task
	for i, t := range group {
		if held.Has(i) && len(group) > 1 {
			doubtful = append(doubtful, t)
		} else if !t.done() {
			t.moveTo(&p.wanted)
		}
	}
	// If the client lacked some, the others may well be right. If not, one of them is wrong.
	switch {
	case len(doubtful) == len(group):
		for i := range doubtful {
			p.again.Push(doubtful[i : i+1])
		}
	case len(doubtful) > 0:
		p.again.Push(doubtful)
	}
	return nil
}

func (p *planner) confirm(group []*task) {
	for _, t := range group {
		if t.done() {
			continue
		}
		p.remember(t.key, t.offered)
		if t.version == t.offered {
			p.finish(t)
		} else {
			t.moveTo(&p.updated)
		}
	}
}

// next returns the next record, or one of kind 0 if there is none for now.
func (p *planner) next() (wire.Record, error) {
	// This comes first, so that it cannot undo a later record for the same chunk.
	if p.left.Len() > 0 {
		r := wire.Record{Kind: wire.Left}
		for p.left.Len() > 0 && len(r.Keys) < wire.MaxGroup {
			r.Keys = append(r.Keys, p.left.Pop())
		}
		p.left.Trim()
		return r, nil
	}
	// Offers are short, and their answers can travel while chunks do.
	if p.unanswered < maxUnanswered {
		if group := p.nextGroup(); len(group) > 0 {
			return p.offer(group), nil
		}
	}
	for t := p.nextTask(); t != nil; t = p.nextTask() {
		k, v := t.key, t.version
		p.finish(t)
		v.packed.Wait()
		if old := p.has[k]; old == nil || old.digest != v.digest {
			r, err := p.shortestRecord(k, old, v)
			p.remember(k, v)
			return r, err
		}
		p.remember(k, v)
	}
	return wire.Record{}, nil
}

func (p *planner) nextGroup() (group []*task) {
	for len(group) == 0 && p.again.Len() > 0 {
		for _, t := range p.again.Pop() {
			if !t.done() {
				group = append(group, t)
			}
		}
	}
	if len(group) > 0 {
		return group
	}
	for p.fresh.First() != nil && len(group) < wire.MaxGroup {
		t := p.fresh.First().Value
		t.moveTo(nil)
		group = append(group, t)
	}
	return group
}

func (p *planner) offer(group []*task) wire.Record {
	keys := make([]lod.Key, len(group))
	digests := make([]byte, 0, len(group)*len(wire.Digest{}))
	for i, t := range group {
		t.version.packed.Wait()
		t.offered, keys[i] = t.version, t.key
		digests = append(digests, t.version.digest[:]...)
	}
	p.open.Push(group)
	p.unanswered += len(group)
	return wire.Record{Kind: wire.Offer, Keys: keys, Digest: wire.DigestOf(digests)}
}

// nextTask lets new chunks and updates take turns, so that neither can starve the other.
func (p *planner) nextTask() *task {
	p.updateNext = !p.updateNext
	wanted, updated := p.wanted.First(), p.updated.First()
	switch {
	case updated != nil && (p.updateNext || wanted == nil):
		return updated.Value
	case wanted != nil:
		return wanted.Value
	}
	return nil
}

// shortestRecord returns what gives version v of chunk k to a client that has old, which may be nil.
func (p *planner) shortestRecord(k lod.Key, old, v *Version) (wire.Record, error) {
	keys := []lod.Key{k}
	if v == Broken {
		return wire.Record{Kind: wire.Broken, Keys: keys}, nil
	}
	if equal, ok := p.holder[v.digest]; ok {
		return wire.Record{Kind: wire.Copy, Keys: append(keys, equal), Check: v.digest.Check()}, nil
	}
	if old != nil && old != Broken {
		steps, err := p.packer.steps(old, v)
		if err != nil || len(steps)+len(wire.Check{}) < len(v.content.Body) {
			return wire.Record{Kind: wire.Difference, Keys: keys, Check: v.digest.Check(), Steps: steps}, err
		}
	}
	return wire.Record{Kind: wire.Chunk, Keys: keys, Content: v.content}, nil
}
