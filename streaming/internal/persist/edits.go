// Package persist follows each edit until a store has it:
//
//	Edit → dirty → lined up → encoded → with the saver → saved
//
// A chunk is unsaved all the way. Its content must stay in memory for so long,
// which means that the store is read only when it has the latest version.
//
// Chunks that were edited in one transaction form a group, and are encoded at one
// moment and saved in one batch. All methods belong to one goroutine; the saver
// has a goroutine of its own while there is something to write.
package persist

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// MaxGroup is the most chunks in a group, and in a batch.
const MaxGroup = 256

// encodesPerTick keeps a burst of saves from making one frame long. A backlog
// above its square raises it, so that encoding keeps up with any rate of edits.
const encodesPerTick = 32

// Record is the saved form of one chunk.
type Record struct {
	Pos  space.Coord
	Data []byte
}

// Config connects [Edits] to the content and the store.
type Config struct {
	// Encode returns the bytes of an unsaved chunk. They are copied.
	Encode func(space.Coord) ([]byte, error)
	// Save writes a whole batch or none of it, on the saver's goroutine. It is nil
	// without a store, and then chunks stay unsaved for good.
	Save func(context.Context, []Record) error
	// Refusal reports whether an error of Save says that the store works, and will not take the records.
	Refusal func(error) bool
	// Saved, if set, hears of each chunk that is no longer unsaved.
	Saved func(space.Coord)
	// Discarded, if set, hears of each chunk that is given up.
	Discarded func(space.Coord)

	AutosaveTicks int
	BackOff       fetch.BackOff
}

// chunk is an unsaved chunk.
type chunk struct {
	key       space.Coord
	group     *group // if it is dirty
	generated bool   // it was never edited

	// These are the saver's, under its lock.
	chain   *chain // if some record of it is not yet saved
	records int    // in that chain
	mark    uint64 // the last of chains.marks that it was tagged with
}

// group is dirty chunks that must be encoded together. Most groups have one chunk.
type group struct {
	link   container.Link[*group]
	chunks []*chunk
	one    [1]*chunk // storage for chunks
	// An autosave lines up every group by starting a new sweep, so a group is lined
	// up if its sweep is not the present one. Lined-up groups are in order of sweep.
	sweep uint64
	err   error // why it could not be encoded
}

// Edits knows which chunks are unsaved, and saves them.
type Edits struct {
	config Config
	chunks map[space.Coord]*chunk
	saver  *saver // nil without a store

	dirty, linedUp    container.List[*group]
	dirtyCount, lined int // groups in each
	sweep             uint64
	generated         int  // chunks marked as such since the last tick
	wasEmpty          bool // nothing was unsaved at some time since the last tick
	sweptAt           int64
	unencodable       int // groups with an error
	encodeErr         error
	encoding          *group // the codec is at work on it
	flushes           []*Flush
	saved             container.FIFO[*chunk] // collected from the saver, and not yet let go
	status            status
	outages, refusals retryTimer
	now               int64
}

// New returns Edits with nothing unsaved.
func New(c Config) *Edits {
	e := &Edits{config: c, chunks: map[space.Coord]*chunk{}, sweep: 2}
	if c.Save != nil {
		e.saver = newSaver(c.Save, c.Refusal)
	}
	return e
}

// Len returns the number of unsaved chunks.
func (e *Edits) Len() int { return len(e.chunks) }

// Idle reports whether Collect and Tick have nothing to do, and need not be called.
func (e *Edits) Idle() bool {
	return len(e.chunks)+len(e.flushes) == 0 && e.status.outage == nil && e.status.refusal == nil
}

// Flushing reports whether a flush is under way.
func (e *Edits) Flushing() bool { return len(e.flushes) > 0 }

// Has reports whether a chunk is unsaved.
func (e *Edits) Has(k space.Coord) bool { return len(e.chunks) > 0 && e.chunks[k] != nil }

// Edited reports whether a chunk is unsaved because of an edit, and not only because it was generated.
func (e *Edits) Edited(k space.Coord) bool { return e.Has(k) && !e.chunks[k].generated }

// All yields the unsaved chunks in no particular order.
func (e *Edits) All() iter.Seq[space.Coord] { return maps.Keys(e.chunks) }

// Backlog returns how many records the saver had yet to write when last asked.
func (e *Edits) Backlog() int { return e.status.backlog }

// Down reports whether the store seems to take nothing at all.
func (e *Edits) Down() bool { return e.status.outage != nil }

// Written returns the number of records that the store has taken.
func (e *Edits) Written() uint64 { return e.status.written }

// Err returns why saving is failing, or nil.
func (e *Edits) Err() error {
	if err := e.status.err(); err != nil || e.unencodable == 0 {
		return err
	}
	return e.encodeErr
}

// ErrFor returns why one chunk is not being saved, or nil.
func (e *Edits) ErrFor(k space.Coord) error {
	c := e.chunks[k]
	switch {
	case c == nil || e.saver == nil:
		return nil
	case c.group != nil && c.group.err != nil:
		return c.group.err
	case e.status.outage != nil:
		return e.status.outage
	}
	return e.saver.refusalOf(c)
}

// Mark says that a chunk was edited.
func (e *Edits) Mark(k space.Coord) { e.mark(k).generated = false }

// MarkGenerated says that a chunk came from the source and is to be saved soon.
func (e *Edits) MarkGenerated(k space.Coord) {
	if !e.Has(k) {
		e.mark(k).generated = true
		e.Hurry(k)
		e.generated++
	}
}

func (e *Edits) mark(k space.Coord) *chunk {
	c := e.chunks[k]
	if c == nil {
		e.wasEmpty = e.wasEmpty || len(e.chunks) == 0
		c = &chunk{key: k}
		e.chunks[k] = c
	}
	if c.group == nil {
		g := &group{one: [1]*chunk{c}, sweep: e.sweep}
		g.link.Value, g.chunks, c.group = g, g.one[:], g
		e.dirty.Push(&g.link)
		e.dirtyCount++
	}
	return c
}

// ErrChain means that a transaction cannot be taken until earlier ones are saved.
var ErrChain = errors.New("too many earlier transactions are unsaved")

// Prepare readies distinct chunks, at most MaxGroup, for a transaction. It joins
// the groups that they are in. Where that would pass MaxGroup, those groups are
// encoded first as they now stand, and the saver writes them before the new one.
// That fails if one cannot be encoded, or if the saver already has most records.
func (e *Edits) Prepare(keys []space.Coord, most int) error {
	var groups []*group
	size := 0
	for _, k := range keys {
		switch c := e.chunks[k]; {
		case c == nil || c.group == nil:
			size++
		case !slices.Contains(groups, c.group):
			groups, size = append(groups, c.group), size+len(c.group.chunks)
		}
	}
	if size <= MaxGroup || e.saver == nil {
		return nil
	}
	if e.Collect(); e.status.backlog >= most {
		return errors.Join(ErrChain, e.status.err())
	}
	for _, g := range groups {
		if err := e.encode(g); err != nil {
			return err
		}
	}
	return nil
}

// MarkAll says that prepared chunks were edited in one transaction.
func (e *Edits) MarkAll(keys []space.Coord) {
	var joined *group
	for _, k := range keys {
		e.Mark(k)
		g := e.chunks[k].group
		switch {
		case joined == nil || e.saver == nil:
			joined = g
		case g != joined:
			joined = e.join(joined, g)
		}
	}
}

// join merges two groups into the one that is to be encoded sooner, which keeps its place.
func (e *Edits) join(a, b *group) *group {
	if b.sweep < a.sweep {
		a, b = b, a
	}
	e.unlist(b)
	e.setErr(b, nil)
	for _, c := range b.chunks {
		c.group = a
	}
	a.chunks = append(a.chunks, b.chunks...)
	return a
}

func (e *Edits) unlist(g *group) {
	if g.sweep == e.sweep {
		e.dirty.Remove(&g.link)
		e.dirtyCount--
	} else {
		e.linedUp.Remove(&g.link)
		e.lined--
	}
}

func (e *Edits) setErr(g *group, err error) {
	if g.err != nil {
		e.unencodable--
	}
	if g.err = err; err != nil {
		e.unencodable++
		e.encodeErr = err
	}
}

// Hurry lines a chunk up for encoding now, if it is dirty.
func (e *Edits) Hurry(k space.Coord) {
	if len(e.chunks) == 0 {
		return
	}
	if c := e.chunks[k]; c != nil && c.group != nil && c.group.sweep == e.sweep {
		e.unlist(c.group)
		c.group.sweep = e.sweep - 1
		e.linedUp.Push(&c.group.link)
		e.lined++
	}
}

// lineUpAll starts an autosave. It takes the same time for any number of chunks.
func (e *Edits) lineUpAll() {
	e.linedUp.Append(&e.dirty)
	e.lined, e.dirtyCount = e.lined+e.dirtyCount, 0
	e.sweep += 2 // the number between is for groups that are hurried
	e.sweptAt = e.now
}

// encode hands a group to the saver. If a chunk cannot be encoded, the whole
// group stays dirty until the next autosave.
func (e *Edits) encode(g *group) error {
	records := make([]record, len(g.chunks))
	e.unlist(g)
	e.encoding = g
	defer func() { e.encoding = nil }()
	for i, c := range g.chunks {
		data, err := e.encodeChunk(c.key)
		if err != nil {
			e.setErr(g, fmt.Errorf("encode chunk %v: %w", c.key, err))
			e.failFlushes(g)
			e.postpone(g)
			return g.err
		}
		records[i] = record{c, slices.Clone(data)} // the codec may reuse its buffer
	}
	e.setErr(g, nil)
	for _, c := range g.chunks {
		c.group = nil
	}
	e.status.backlog = e.saver.put(records)
	return nil
}

func (e *Edits) encodeChunk(k space.Coord) (data []byte, err error) {
	defer guard.Catch(&err)
	return e.config.Encode(k)
}

// Collect takes in what the saver has done. Nothing arrives at any other time.
func (e *Edits) Collect() {
	if e.saver == nil || len(e.chunks) == 0 && e.status.err() == nil {
		return
	}
	was := e.status
	e.status = e.saver.collect(&e.saved)
	e.outages.follow(e.status.outage != nil, e.status.outages != was.outages, e.now, e.config.BackOff)
	e.refusals.follow(e.status.refusal != nil, e.status.retries != was.retries, e.now, e.config.BackOff)
}

// Tick does a tick's share of saving, for as long as more says that there is time.
// When pressed, which is while loads wait for the store, it does not wait for the autosave.
func (e *Edits) Tick(now int64, pressed bool, more func() bool) {
	if e.saver == nil || len(e.chunks)+len(e.flushes) == 0 {
		return
	}
	if e.wasEmpty { // the autosave's time runs from the first edit
		e.sweptAt = now - 1
	}
	e.now, e.wasEmpty = now, false
	e.letGo(more)
	wait := e.config.AutosaveTicks
	if pressed {
		wait = min(wait, e.config.BackOff.First)
	}
	if now-e.sweptAt >= int64(wait) {
		e.lineUpAll()
	}
	// Generated chunks do not count against the limit, since the budget for loads has bounded them.
	n := max(encodesPerTick, e.lined/encodesPerTick) + e.generated
	for e.generated = 0; n > 0 && e.lined > 0 && more(); {
		g := e.linedUp.First().Value
		n -= len(g.chunks)
		if len(e.flushes) == 0 && e.piledUp(g) {
			e.unlist(g)
			e.postpone(g)
			continue
		}
		_ = e.encode(g) // the group keeps its error
	}
	e.advanceFlushes()
	if !e.Down() || e.outages.due(now) {
		e.saver.start(e.refusals.due(now))
	}
}

// piledUp reports whether a group should wait for a later autosave. A long chain keeps every
// version of its chunks, so it would grow for as long as the store is down or behind.
func (e *Edits) piledUp(g *group) bool {
	return e.status.backlog > len(e.chunks)+MaxGroup && slices.ContainsFunc(g.chunks, e.saver.holds)
}

// postpone leaves a group that is in no list dirty until the next autosave.
func (e *Edits) postpone(g *group) {
	g.sweep = e.sweep
	e.dirty.Push(&g.link)
	e.dirtyCount++
}

// letGo forgets the saved chunks that have not been edited since.
func (e *Edits) letGo(more func() bool) {
	for e.saved.Len() > 0 && more() {
		if c := e.saved.Pop(); c.group == nil && e.chunks[c.key] == c && !e.saver.holds(c) {
			delete(e.chunks, c.key)
			if e.config.Saved != nil {
				e.config.Saved(c.key)
			}
		}
	}
	e.saved.Trim()
}

// Discard gives up a chunk's unsaved edits, and those of every chunk that
// transactions tie to it. It returns those chunks, or none if the chunk is not
// unsaved or if one of them is being encoded or written.
func (e *Edits) Discard(k space.Coord) (keys []space.Coord) {
	first := e.chunks[k]
	if first == nil || first.group != nil && first.group == e.encoding {
		return nil
	}
	tied := []*chunk{first}
	if e.saver != nil {
		tied = e.saver.discard(first)
	}
	for _, c := range tied {
		if g := c.group; g != nil && g.link.Listed() {
			e.unlist(g)
			e.setErr(g, nil)
		}
		c.group = nil
		delete(e.chunks, c.key)
		keys = append(keys, c.key)
		if e.config.Discarded != nil {
			e.config.Discarded(c.key)
		}
	}
	return keys
}

// retryTimer says when to try again what keeps failing.
type retryTimer struct {
	failures int
	at       int64
}

func (t *retryTimer) follow(failing, tried bool, now int64, b fetch.BackOff) {
	switch {
	case !failing:
		t.failures = 0
	case tried || t.failures == 0:
		t.failures++
		t.at = now + b.After(t.failures)
	}
}

func (t *retryTimer) due(now int64) bool { return t.failures > 0 && now >= t.at }
