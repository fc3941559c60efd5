package lod

import (
	"context"
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// Pyramid keeps chunks of every level in memory around its loaders, and says which
// of them to show. Make one with [New].
//
// It belongs to one goroutine. Only the Source, the stores, the Codec and Fold run elsewhere.
type Pyramid[T any] struct {
	config Config[T]

	tree     *tree
	demand   *demand
	queue    *queue
	loads    *loads[T]
	contents contents[T]
	leaving  container.FIFO[departure]
	cut      cut
	folds    folds
	ledger   *ledger[T]
	edits    *persist.Edits[streaming.Coord]
	census   census
	progress progress
	levels   []Level[T]

	meter     schedule.Meter
	now       int64 // the tick
	handled   int   // loads that ended in this tick
	againNext bool  // whose turn it is: a new chunk's, or that of one to be loaded again
	last      Result

	paused, closed bool
	cancel         context.CancelFunc
	inside         string // what is running that may call the user's code, or ""
}

// New returns a pyramid with no loaders. Call [Pyramid.Close] when done with it.
func New[T any](c Config[T]) (*Pyramid[T], error) {
	c, err := c.checked()
	if err != nil {
		return nil, err
	}
	d, err := newDemand(c.Grid, c.Levels)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pyramid[T]{config: c, tree: d.tree, demand: d, queue: newQueue(d, c.Weights), ledger: newLedger[T](d.tree.top()), cancel: cancel}
	p.contents.sink, p.meter.Budget = c.Sink, c.TimeBudget
	p.edits = newEdits(&p.config, p.ledger)
	p.loads = newLoads(ctx, &c, newBuilder(ctx, &c, p.ledger, d.tree.levels[0].bounds), p.tree, &p.census)
	for level := range uint8(c.Levels) {
		p.levels = append(p.levels, Level[T]{p, level})
	}
	p.beginResult()
	p.last.Grids = d.appendGrids(nil)
	return p, nil
}

// made guards against a pyramid that did not come from New.
func (p *Pyramid[T]) made() *Pyramid[T] {
	if p == nil || p.tree == nil {
		panic("lod: a Pyramid must be made with lod.New")
	}
	return p
}

// Add adds a loader. Its radii and its Cap count at every level, in chunks of that
// level, and its Share is its part of the budget. If it preloads, its UnloadRadius is
// raised to PreloadRadius+1 or more. Changes to loaders take effect at the next tick.
// After an error nothing has changed.
func (p *Pyramid[T]) Add(l streaming.Loader) (streaming.LoaderID, error) {
	if p.made().closed {
		return 0, streaming.ErrClosed
	}
	return p.demand.add(l)
}

// Set replaces all of a loader's settings. After an error nothing has changed.
func (p *Pyramid[T]) Set(id streaming.LoaderID, l streaming.Loader) error {
	return p.made().demand.set(id, l)
}

// Move changes a loader's position. After an error nothing has changed.
func (p *Pyramid[T]) Move(id streaming.LoaderID, pos streaming.Vec3) error {
	return p.made().demand.move(id, pos)
}

// Look changes where a loader looks. After an error nothing has changed.
func (p *Pyramid[T]) Look(id streaming.LoaderID, v streaming.View) error {
	return p.made().demand.look(id, v)
}

// Remove removes a loader.
func (p *Pyramid[T]) Remove(id streaming.LoaderID) error { return p.made().demand.remove(id) }

// SetViewer names the loader that [Result.Grids] follows. Without one, or once that
// one is removed, it follows the oldest loader.
func (p *Pyramid[T]) SetViewer(id streaming.LoaderID) error {
	if _, err := p.made().demand.trackers[0].Loader(id); err != nil {
		return err
	}
	p.demand.viewer = p.demand.loaders[id]
	return nil
}

// SetBudget changes the budget from the next tick on. To load nothing, use [Pyramid.SetPaused].
func (p *Pyramid[T]) SetBudget(budget int) error {
	if budget < 1 || budget > maxBudget {
		return fmt.Errorf("%w: a budget of %d must be from 1 to %d", streaming.ErrInvalid, budget, maxBudget)
	}
	p.made().config.Budget = budget
	return nil
}

// SetPaused stops or resumes loading. The cut still follows the loaders, and edits and saves go on.
func (p *Pyramid[T]) SetPaused(paused bool) { p.made().paused = paused }

// Weights returns the weights in use.
func (p *Pyramid[T]) Weights() streaming.PriorityWeights { return p.made().queue.weights }

// SetWeights changes the weights; see [Config].
func (p *Pyramid[T]) SetWeights(w streaming.PriorityWeights) error {
	err := w.Validate()
	if err == nil && w != p.Weights() {
		p.queue.setWeights(w)
	}
	return err
}

// Close is [Pyramid.Shutdown] with no deadline.
func (p *Pyramid[T]) Close() error { return p.Shutdown(context.Background()) }

// Shutdown cancels every load, saves every edit, waits for the source to return, and
// hides and drops every chunk from the sink. If ctx ends first, it cancels the save
// and stops waiting.
//
// If saving fails, the edits are still held: mend the cause and call it again, or
// take them from [Pyramid.Unsaved]. Close the Store afterwards. Without a Store, the edits end here.
func (p *Pyramid[T]) Shutdown(ctx context.Context) error {
	if p.made().inside != "" {
		return fmt.Errorf("%w: a pyramid cannot be closed from inside %s", streaming.ErrInvalid, p.inside)
	}
	p.inside = "Close"
	defer func() { p.inside = "" }()
	p.closed = true
	p.cancel()
	// Saving comes first, so that a source that hangs or a sink that panics costs no edit.
	err := p.edits.Flush(ctx)
	if ctx.Err() != nil {
		p.edits.Interrupt()
	}
	if pool := p.loads.pool; pool != nil {
		select {
		case <-pool.Stop():
		case <-ctx.Done():
			err = errors.Join(err, fmt.Errorf("wait for the source: %w", ctx.Err()))
		}
	}
	p.contents.deliver()
	p.empty()
	p.contents.deliver()
	return err
}

// empty removes every loader, and hides and evicts every chunk.
func (p *Pyramid[T]) empty() {
	for id := range p.demand.trackers[0].Loaders() {
		_ = p.demand.remove(id) // it was just listed
	}
	p.demand.update(p)
	p.settle()
	p.now, p.meter.Budget = p.now+1, 0
	for p.leaving.Len() > 0 {
		p.evictSome()
	}
	p.beginResult()
	p.last.Grids = p.demand.appendGrids(p.last.Grids)
}
