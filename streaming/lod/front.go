package lod

import (
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// front is a pyramid's side of its engine. It follows the loaders, and turns the engine's news into the result.
type front[T any] struct {
	*queue
	engine    *engine.Engine[T]
	tree      *tree
	demand    *demand
	cut       cut
	evictions evictions
	folds     folds[T]
	ledger    *ledger[T]
	sink      sinkCalls[T]
	scorer    rank.Scorer // for the outboxes
	waits     schedule.Waits[*loader]

	result         Result
	events         int
	stored, cached bool // there is a Store; a Cache
}

// Idle is never true, since a tick is also when the trackers are updated.
func (*front[T]) Idle() bool { return false }

func (f *front[T]) BeginTick(afterPanic bool) {
	if !afterPanic {
		f.result.clear()
	}
	f.follow()
	f.engine.Clock().Reserve() // the cut must follow too, which takes about as long
}

// follow applies the changes to loaders since the last call.
func (f *front[T]) follow() {
	f.events += f.demand.update(&f.cut, func(l *loader) {
		f.loaderChanged(l)
		f.followOutboxes(l, l.outboxes...)
		if l.removed {
			f.waits.End(&l.wait)
		} else {
			f.waits.Begin(&l.wait)
		}
	})
	f.result.Grids = f.demand.appendGrids(f.result.Grids[:0])
}

func (f *front[T]) CarryEdits() { f.folds.carry(f.engine.Clock()) }
func (f *front[T]) EndWaits()   { f.waits.EndSome() }

// EndTick brings the cut up to date, and puts what changed in the result and in the sink's calls.
func (f *front[T]) EndTick() (events int, busy bool) {
	r := &f.result
	f.cut.settle()
	r.Hidden, r.Shown = f.flips(r.Hidden, callHide), f.flips(r.Shown, callShow)
	r.Edited = slices.DeleteFunc(unique(r.Edited), func(k Key) bool { return !f.tree.stayedShown(k) })
	r.Restitch = f.tree.restitch(&f.cut, r.Restitch)
	for p := range f.cut.pages {
		f.evictions.list(p)
	}
	f.cut.done()
	events, f.events = f.events, 0
	return events, f.engine.Renewing() || f.folds.busy()
}

// flips appends the chunks that the cut has just hidden, or shown.
func (f *front[T]) flips(keys []Key, kind callKind) []Key {
	var m space.Mask
	for p := range f.cut.pages {
		if kind == callShow {
			m.And(&p.flipped, &p.shown)
		} else {
			m.AndNot(&p.flipped, &p.shown)
		}
		if m.Empty() {
			continue
		}
		origin, from := f.tree.shape.Origin(p.key), len(keys)
		for bit := range m.All() {
			keys = append(keys, Key{p.level, streaming.Coord(f.tree.shape.At(origin, bit))})
		}
		if f.sink.sink != nil {
			for _, k := range keys[from:] {
				f.sink.add(call[T]{kind: kind, slot: f.tree.chunk(k).Slot(), key: k})
			}
		}
	}
	return keys
}

func (f *front[T]) Trim() {
	f.result.trim()
	f.sink.calls = container.Trimmed(f.sink.calls)
	f.evictions.leaving.Trim()
	f.folds.queue.Trim()
	f.trim()
}

// Closing removes every loader, and so hides every chunk.
func (f *front[T]) Closing() {
	for id := range f.demand.trackers[0].Loaders() {
		_ = f.demand.remove(id) // it was just listed
	}
	f.follow()
	f.EndTick()
}

func (f *front[T]) Moved(p *resident.Page) { f.cut.touch(f.tree.obtain(p.Level(), p.Key())) }

func (f *front[T]) Changed(kind soa.ChangeKind, p *resident.Page, m *space.Mask) {
	r, origin := &f.result, f.tree.shape.Origin(p.Key())
	for bit := range m.All() {
		pos := streaming.Coord(f.tree.shape.At(origin, bit))
		if kind == soa.ChunkEdited {
			r.Edited = append(r.Edited, Key{p.Level(), pos})
		}
		if p.Level() == 0 {
			r.Changes = append(r.Changes, streaming.Change{Kind: streaming.ChangeKind(kind), Pos: pos})
		}
	}
}

func (f *front[T]) Failed(at space.Address, cause, reported error) {
	r := &f.result
	r.Failed = append(r.Failed, Failure{keyOf(at), cause})
	if at.Level == 0 {
		r.Changes = append(r.Changes, streaming.Change{Kind: streaming.ChunkLoadFailed, Pos: streaming.Coord(at.Pos), Err: reported})
	}
}

// The rest makes the front the engine's journal.

func (f *front[T]) Lock()                  { f.ledger.lock() }
func (f *front[T]) Unlock()                { f.ledger.unlock() }
func (f *front[T]) Forget(pos space.Coord) { f.ledger.saved(streaming.Coord(pos)) }

func (f *front[T]) Edited(pos space.Coord, data T) {
	f.ledger.edited(streaming.Coord(pos), data)
	f.folds.passUp(Key{Pos: streaming.Coord(pos)})
}

// Outdated has a base chunk's ancestors built again. Without a Fold they do not depend on it.
func (f *front[T]) Outdated(pos space.Coord) {
	k := Key{Pos: streaming.Coord(pos)}
	if f.folds.fold == nil || !f.tree.inside(k) {
		return
	}
	if f.stored {
		f.ledger.lock()
		f.ledger.mark(k.Pos)
		f.ledger.unlock()
	}
	for k.Level < f.tree.top() {
		k = k.Parent()
		f.engine.Invalidate(k.address())
	}
}
