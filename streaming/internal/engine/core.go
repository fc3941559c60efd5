package engine

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// notReadyTicks is the wait after [ErrNotReady].
const notReadyTicks = 30

// core is the state that every part stands on. Each piece has a package of its own.
type core[T any] struct {
	config  Config[T]
	tick    schedule.Tick
	tables  []*resident.Table[T] // one for each level
	edits   *persist.Edits
	slots   slots.Policy
	journal Journal[T]

	failures, notReady fetch.Retries
}

func (c *core[T]) at(a space.Address) resident.Chunk { return c.tables[a.Level].At(a.Pos) }

func (c *core[T]) table(p *resident.Page) *resident.Table[T] { return c.tables[p.Level()] }

func (c *core[T]) content(chunk resident.Chunk) *T { return c.table(chunk.Page()).Content(chunk) }

// count returns the chunks of all levels that are in one of some states, and have a class or a more urgent one.
func (c *core[T]) count(class soa.Class, states ...resident.State) (n int) {
	for _, t := range c.tables {
		for _, s := range states {
			n += t.UpTo(s, class)
		}
	}
	return n
}

func (c *core[T]) unsaved(a space.Address) bool { return a.Level == 0 && c.edits.Has(a.Pos) }

// saveQueueFull reports whether loads must wait for the store. Edited chunks that
// are resident take no extra memory, so they count only while the store is down.
func (c *core[T]) saveQueueFull() bool {
	e, limit := c.edits, c.config.MaxUnsaved
	return c.config.Store != nil && e.Len() >= limit && (e.Down() || max(e.Backlog(), c.tables[0].Flagged(resident.Held)) >= limit)
}

func (c *core[T]) forgetFailure(a space.Address) {
	c.failures.Forget(a)
	c.notReady.Forget(a)
}

// stride is how many chunks may be worked on between two looks at the time. The user's code may be slow.
func (c *core[T]) stride() int {
	if c.config.TimeBudget > 0 && (c.config.Sink != nil && !c.config.QuickSink || c.config.Deactivate != nil) {
		return 1
	}
	return soa.PageSize
}
