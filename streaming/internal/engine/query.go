package engine

import (
	"fmt"
	"iter"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// At returns a chunk, which may not be Known. Its level must exist.
func (e *Engine[T]) At(at space.Address) resident.Chunk { return e.at(at) }

// Content returns the content of a chunk that is in memory.
func (e *Engine[T]) Content(c resident.Chunk) T { return *e.content(c) }

// Get returns a resident chunk's content.
func (e *Engine[T]) Get(at space.Address) (data T, ok bool) {
	if c := e.at(at); c.State() == resident.Resident {
		return *e.content(c), true
	}
	return data, false
}

// Loading reports whether a chunk has a load under way.
func (e *Engine[T]) Loading(at space.Address) bool {
	job, _ := e.jobs.pool.Find(at)
	return job != nil
}

// Failure returns what is known of a chunk's last load if that failed, and otherwise nil.
func (e *Engine[T]) Failure(at space.Address) *fetch.Failure { return e.failures.Find(at) }

// Renewing reports whether some chunk's new content is yet to be loaded or reported. It does
// not wait for a source that is not ready with a chunk beyond every Radius.
func (e *Engine[T]) Renewing() bool {
	for at, req := range e.requests.byChunk {
		if c := req.chunk; c.Has(resident.Stale) && (c.Class() <= soa.ClassVisible || e.notReady.Find(at) == nil) {
			return true
		}
	}
	return e.notifier.edited.Len() > 0
}

// Info is the state of one chunk.
type Info struct {
	Residency soa.Residency
	Class     soa.Class
	Unsaved   bool
	Slot      int // or -1
	// Attempts counts the loads that failed in a row.
	Attempts int
	// Err is the last error of loading or saving it, unless a later try succeeded.
	Err error
}

// Info describes a chunk.
func (e *Engine[T]) Info(at space.Address) Info {
	c := e.at(at)
	info := Info{Class: soa.ClassUnwanted, Unsaved: e.unsaved(at), Slot: -1}
	if !c.Known() {
		return info
	}
	state, class := c.State(), c.Class()
	if class != soa.ClassCached || state == resident.Resident {
		info.Class = class
	}
	failure := e.failures.Find(at)
	if info.Unsaved {
		info.Err = e.edits.ErrFor(at.Pos)
	} else if failure != nil {
		info.Attempts, info.Err = failure.Attempts, loadError(at, failure.Err)
	}
	switch {
	case state == resident.Resident:
		info.Residency, info.Slot = soa.Resident, e.residency.slotOf(c)
	case c.Has(resident.Held):
		info.Residency = soa.Held
	case state == resident.Loading:
		info.Residency = soa.InFlight
	case class >= rank.Wanted:
	case failure != nil:
		info.Residency = soa.Failed
	default:
		info.Residency = soa.Queued
	}
	return info
}

// Delay says what a chunk's load waits for, as the rest of a sentence about the chunk.
// It is empty if the load only waits for its turn.
func (e *Engine[T]) Delay(at space.Address) string {
	c := e.at(at)
	switch failure := e.failures.Find(at); {
	case e.Loading(at) && !e.tick.Paused:
		return "is loading"
	case failure != nil && failure.Due > e.tick.Now:
		return fmt.Sprintf("failed at attempt %d, with the next in %d ticks", failure.Attempts, failure.Due-e.tick.Now)
	case e.tick.Paused:
		return "waits, since streaming is paused"
	case e.notReady.Find(at) != nil:
		return "is not ready at the source"
	case e.saveQueueFull():
		return fmt.Sprintf("waits for %d unsaved chunks to be saved", e.edits.Len())
	case c.State() == resident.Blocked || c.Known() && !c.InMemory() && c.Class() >= e.slots.Limit():
		return "has no slot: each that it could take holds a chunk at least as urgent"
	}
	return ""
}

// Known yields the chunks of a box, of any size, that are wanted, active or in memory.
func (e *Engine[T]) Known(level uint8, box space.Box) iter.Seq[space.Coord] {
	chunks := e.Chunks(level)
	shape := chunks.Shape()
	return func(yield func(space.Coord) bool) {
		var w space.Walk
		each := func(box space.Box) bool {
			for w.Start(shape, box, space.NoBox); w.Next(); {
				p := chunks.Find(w.Key)
				if p == nil {
					continue
				}
				p.KeepKnown(&w.Mask)
				for bit := range w.Mask.All() {
					if !yield(shape.Coord(w.Key, bit)) {
						return false
					}
				}
			}
			return true
		}
		// Walk the box or the pages, whichever are fewer.
		pages := space.Box{Min: space.Coord(shape.Key(box.Min)), Max: space.Coord(shape.Key(box.Max))}
		if box.Empty() || pages.Volume() <= float64(chunks.PageCount()) {
			each(box)
			return
		}
		for key := range chunks.Pages() {
			if !each(box.Intersect(shape.Box(key))) {
				return
			}
		}
	}
}

// Check returns the first broken invariant of the tables. It is for tests.
func (e *Engine[T]) Check() error {
	for _, t := range e.tables {
		if err := t.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Footprint returns how many pages, chunks, loads, failures and requests the engine holds. It is for tests.
func (e *Engine[T]) Footprint() int {
	n := e.failures.Len() + e.notReady.Len() + len(e.requests.byChunk) + e.jobs.pool.Len()
	for _, t := range e.tables {
		n += t.PageCount() + t.Total(resident.Resident) + t.Flagged(resident.Held)
	}
	return n
}
