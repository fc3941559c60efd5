package lod

import "github.com/chunkstream/chunkstream/streaming"

// The kinds of work that share a tick's time.
const (
	workFold = iota
	workEvict
	workSave
	workLoad
	kindsOfWork
)

// Tick does one frame's work: it follows the loaders, loads within the budget, and
// brings the cut up to date. With workers it never waits for a source or a disk.
// After Close it does nothing. It panics if it is called from a sink or an edit.
//
// If the sink panics and the caller recovers, the next Tick only makes the rest of
// the sink's calls, and returns the result that was lost.
func (p *Pyramid[T]) Tick() Result {
	if p.made().inside != "" {
		panic("lod: Tick was called from inside " + p.inside + " of the same pyramid")
	}
	if p.closed {
		return p.last
	}
	p.inside = "a tick"
	defer func() { p.inside = "" }()
	if !p.contents.interrupted() {
		p.advance()
	}
	p.contents.deliver()
	return p.last
}

// LastTick returns what the last Tick returned.
func (p *Pyramid[T]) LastTick() Result { return p.made().last }

func (p *Pyramid[T]) advance() {
	p.now++
	p.meter.Start()
	p.beginResult()
	p.last.Stats.Events = p.demand.update(p)
	p.last.Grids = p.demand.appendGrids(p.last.Grids)
	p.edits.Collect()
	p.meter.Run(kindsOfWork, p.work)
	p.settle()
	p.finishStats()
	p.meter.Stop()
}

func (p *Pyramid[T]) work(kind int) {
	switch kind {
	case workFold:
		p.foldSome()
	case workEvict:
		p.evictSome()
	case workSave:
		p.edits.Tick(p.now, p.saveQueueFull(), p.meter.Left)
	case workLoad:
		p.loadSome()
	}
}

func (p *Pyramid[T]) beginResult() {
	r := &p.last
	*r = Result{
		Shown: r.Shown[:0], Hidden: r.Hidden[:0], Edited: r.Edited[:0], Restitch: r.Restitch[:0],
		Failed: emptied(r.Failed), Grids: r.Grids[:0], Stats: streaming.TickStats{Budget: p.config.Budget}, Totals: r.Totals,
	}
}

func (p *Pyramid[T]) needChanged(f *family, n need) {
	switch {
	case n == needVisible:
		p.census.visibilityChanged(f)
		p.cut.visibilityChanged(f)
	case n == needKept && !f.has(n):
		p.letGo(f)
	}
}

func (p *Pyramid[T]) loaderChanged(l *loader) { p.queue.loaderChanged(l) }

// settle brings the cut up to date, and puts what changed in the result and in the sink's calls.
func (p *Pyramid[T]) settle() {
	r := &p.last
	p.cut.settle()
	for _, n := range p.folds.edited {
		if n.resident {
			p.contents.tell(callPut, n)
		}
	}
	for _, n := range p.cut.hidden {
		p.contents.tell(callHide, n)
		r.Hidden = append(r.Hidden, n.key())
		if !n.family.has(needKept) {
			p.letGo(n.family)
		}
	}
	for _, n := range p.cut.shown {
		p.contents.tell(callShow, n)
		r.Shown, n.edited = append(r.Shown, n.key()), false
	}
	for _, n := range p.folds.edited {
		if n.edited && n.shown {
			r.Edited = append(r.Edited, n.key())
		}
		n.edited = false
	}
	p.folds.edited = emptied(p.folds.edited)
	r.Restitch = p.tree.restitch(&p.cut, r.Restitch)
}
