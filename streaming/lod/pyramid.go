package lod

import (
	"context"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/slots"
)

// Pyramid keeps chunks of every level in memory around its loaders, and says which
// of them to show. Make one with [New].
//
// It belongs to one goroutine. Only the Source, the stores, the Codec and Fold run elsewhere.
type Pyramid[T any] struct {
	engine *engine.Engine[T]
	front  *front[T]
	levels []Level[T]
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
	t := d.tree
	f := &front[T]{tree: t, demand: d, ledger: newLedger[T](t.top()), stored: c.Store != nil, cached: c.Cache != nil}
	f.cut.tree, f.sink.sink = t, c.Sink
	b := newBuilder(&c, f.ledger, t.levels[0].bounds)
	e, err := engine.New(c.engine(b, &f.sink), t.shape)
	if err != nil {
		return nil, err
	}
	p := &Pyramid[T]{engine: e, front: f}
	for level := range uint8(c.Levels) {
		t.levels[level].chunks = e.Chunks(level)
		p.levels = append(p.levels, Level[T]{p, level})
	}
	b.life, f.engine, f.queue = e.Life(), e, newQueue(d, c.Weights, e.Clock())
	f.evictions = evictions{Policy: slots.Endless(), tree: t, tick: e.Clock()}
	f.folds = folds[T]{engine: e, tree: t, fold: c.Fold, debts: map[Key]*debt{}}
	f.waits.Tick, f.waits.Ready = e.Clock(), t.ready
	f.scorer.Shape = t.shape
	f.scorer.SetWeights(rank.Weights(c.Weights))
	e.Start(f, &f.evictions, &f.scorer, f)
	p.takeReport()
	f.result.Grids = d.appendGrids(nil)
	return p, nil
}

// made guards against a pyramid that did not come from New.
func (p *Pyramid[T]) made() *Pyramid[T] {
	if p == nil || p.engine == nil {
		panic("lod: a Pyramid must be made with lod.New")
	}
	return p
}

// Add adds a loader. Its radii and its Cap count at every level, in chunks of that
// level, and its Share is its part of the budget. If it preloads, its UnloadRadius is
// raised to PreloadRadius+1 or more. Changes to loaders take effect at the next tick.
// After an error nothing has changed.
func (p *Pyramid[T]) Add(l streaming.Loader) (streaming.LoaderID, error) {
	if p.made().engine.Closed() {
		return 0, streaming.ErrClosed
	}
	return p.front.demand.add(l)
}

// Set replaces all of a loader's settings. After an error nothing has changed.
func (p *Pyramid[T]) Set(id streaming.LoaderID, l streaming.Loader) error {
	return p.made().front.demand.set(id, l)
}

// Move changes a loader's position. After an error nothing has changed.
func (p *Pyramid[T]) Move(id streaming.LoaderID, pos streaming.Vec3) error {
	return p.made().front.demand.move(id, pos)
}

// Look changes where a loader looks. After an error nothing has changed.
func (p *Pyramid[T]) Look(id streaming.LoaderID, v streaming.View) error {
	return p.made().front.demand.look(id, v)
}

// Remove removes a loader.
func (p *Pyramid[T]) Remove(id streaming.LoaderID) error { return p.made().front.demand.remove(id) }

// SetViewer names the loader that [Result.Grids] follows. Without one, or once that
// one is removed, it follows the oldest loader.
func (p *Pyramid[T]) SetViewer(id streaming.LoaderID) error {
	if _, err := p.made().front.demand.trackers[0].Loader(id); err != nil {
		return err
	}
	p.front.demand.viewer = p.front.demand.loaders[id]
	return nil
}

// SetBudget changes the budget from the next tick on. To load nothing, use [Pyramid.SetPaused].
func (p *Pyramid[T]) SetBudget(budget int) error {
	return p.made().engine.SetBudget(budget)
}

// SetPaused stops or resumes loading. The cut still follows the loaders, and edits and saves go on.
func (p *Pyramid[T]) SetPaused(paused bool) { p.made().engine.Clock().Paused = paused }

// Weights returns the weights in use.
func (p *Pyramid[T]) Weights() streaming.PriorityWeights { return p.made().front.weights }

// SetWeights changes the weights; see [Config].
func (p *Pyramid[T]) SetWeights(w streaming.PriorityWeights) error {
	err := w.Validate()
	if err == nil && w != p.Weights() {
		p.front.setWeights(w)
		p.front.scorer.SetWeights(rank.Weights(w))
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
	e, f := p.made().engine, p.front
	err := e.Shutdown(ctx)
	if e.Closed() && !e.InCallback() {
		f.EndTick() // which frees the tree
		f.result.clear()
		p.takeReport()
		e.Inside("Close", f.sink.deliver)
	}
	return err
}

// This copy of the generic code lets the compiler inline into the user's; see package engine.
var _ = New[*byte]
