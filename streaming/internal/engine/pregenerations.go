package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/streaming/internal/persist"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// mostPregenerated bounds the generated chunks that wait in memory for the store.
const mostPregenerated = 1024

// pregenerations turns the boxes given to Pregenerate into requests, a few at a time.
type pregenerations[T any] struct {
	*core[T]
	jobs      *jobs[T]
	requests  *requests[T]
	residency *residency[T]
	runner    *runner[T]

	active []*pregeneration // the oldest first
}

// pregeneration goes through its box a page at a time, so that a source that keeps neighbours can reuse them.
type pregeneration struct {
	edits                 *persist.Edits
	walk                  space.Walk // its mask is what is left of the present page
	total, started, ended int
	storing               []space.Coord  // ended, and unsaved when last looked at
	again                 []space.Coord  // given up before they were saved, and so to be started again
	edited                bool           // one of those had an edit, which only a flush is sure to save
	flush                 *persist.Flush // once nothing else is left
	stopped               error          // why it was cut short
	err                   error          // of the first chunk that failed
}

// run spends what the tick has left on the oldest pregeneration that has chunks to start.
func (g *pregenerations[T]) run() {
	if len(g.active) == 0 {
		return
	}
	defer g.jobs.pool.HandOver()
	for i, left := 0, g.tick.Budget-int(g.tick.Spent); i < len(g.active); i++ {
		p := g.active[i]
		g.dropRefused(p)
		for ; left > 0 && p.stopped == nil && p.started < p.total && g.mayStart(); left-- {
			pos := p.next(g.tables[0].Shape())
			if err := g.config.allowsEdit(pos); err != nil {
				p.finished(pos, fmt.Errorf("pregenerate chunk %v: %w", pos, err))
				continue
			}
			req := g.requests.obtain(g.tables[0].Obtain(pos))
			req.pregens = append(req.pregens, p)
			g.runner.advance(req)
		}
		p.awaitStore()
	}
	g.active = slices.DeleteFunc(g.active, func(p *pregeneration) bool {
		done, _ := p.Status()
		return done && len(p.storing) == 0
	})
}

func (g *pregenerations[T]) mayStart() bool {
	if g.config.Workers > 0 && g.jobs.running[requestJob] >= max(g.jobs.limit()/2, 1) {
		return false
	}
	held := g.tables[0].Flagged(resident.Held)
	return g.tick.MayLoad() && !g.edits.Down() && held < min(mostPregenerated, (g.config.MaxUnsaved+1)/2) && g.tick.Left()
}

// dropRefused gives up the generated chunks that a working store will not take. They
// can be made again, and would otherwise fill the room that every pregeneration needs.
func (g *pregenerations[T]) dropRefused(p *pregeneration) {
	if g.edits.Err() == nil || g.edits.Down() {
		return
	}
	storing := p.storing
	p.storing = nil
	for _, pos := range storing {
		if err := g.edits.ErrFor(pos); err != nil && !g.edits.Edited(pos) && g.edits.Discard(pos) != nil {
			p.failed(fmt.Errorf("pregenerate chunk %v: %w", pos, err))
			g.residency.release(g.tables[0].At(pos))
		} else if g.edits.Has(pos) {
			p.storing = append(p.storing, pos)
		}
	}
}

// discarded has the pregenerations that counted on a chunk being saved start it again.
func (g *pregenerations[T]) discarded(pos space.Coord) {
	for _, p := range g.active {
		if i := slices.Index(p.storing, pos); i >= 0 && p.flush == nil {
			p.storing, p.again = slices.Delete(p.storing, i, i+1), append(p.again, pos)
			p.started--
			p.ended--
		} else if i >= 0 {
			p.failed(fmt.Errorf("pregenerate chunk %v: it was given up before it was saved", pos))
		}
	}
}

func (p *pregeneration) next(shape *space.Shape) space.Coord {
	p.started++
	if len(p.again) > 0 {
		pos := p.again[0]
		p.again = p.again[1:]
		return pos
	}
	if p.walk.Mask.Empty() {
		p.walk.Next()
	}
	bit := p.walk.Mask.First()
	p.walk.Mask.Clear(bit)
	return shape.Coord(p.walk.Key, bit)
}

func (p *pregeneration) failed(err error) { p.err = cmp.Or(p.err, err) }

func (p *pregeneration) finished(pos space.Coord, err error) {
	p.ended++
	p.failed(err)
	if p.edits.Has(pos) {
		p.storing = append(p.storing, pos)
	}
}

// awaitStore forgets the chunks that have been saved. Once all have ended, a flush takes
// over if it has to save an edit, or to report that the store is down.
func (p *pregeneration) awaitStore() {
	for len(p.storing) > 0 && (!p.edits.Has(p.storing[0]) || p.edits.Edited(p.storing[0])) {
		p.edited = p.edited || p.edits.Has(p.storing[0])
		p.storing = p.storing[1:]
	}
	if p.ended == p.total && p.flush == nil && p.stopped == nil && (len(p.storing) == 0 && p.edited || len(p.storing) > 0 && p.edits.Down()) {
		p.flush = p.edits.StartFlush()
	}
}

func (p *pregeneration) Status() (bool, error) {
	switch {
	case p.stopped != nil:
		return true, p.stopped
	case p.flush != nil:
		if done, err := p.flush.Done(); done {
			return true, cmp.Or(p.err, err)
		}
	case p.ended == p.total && !p.edited && !slices.ContainsFunc(p.storing, p.edits.Has):
		p.storing = nil // so that a later edit of one does not undo this
		return true, p.err
	}
	return false, nil
}

func (p *pregeneration) Progress() (done, total int) {
	if ended, _ := p.Status(); ended {
		return p.ended, p.total
	}
	return min(p.ended, p.total-1), p.total // the last one counts when all are stored
}

func (p *pregeneration) Cancel() { p.stop(context.Canceled) }

func (p *pregeneration) stop(why error) {
	if done, _ := p.Status(); !done {
		p.stopped = why
	}
}
