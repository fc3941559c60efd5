package streaming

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

// Pregenerate generates and stores the chunks of a box that the store lacks. It
// uses only the budget that ticks have left over, and bounded memory. Called again
// after a crash, it skips what was stored.
//
// The request is done once the store has them all. A chunk that fails is skipped,
// and the first such error is the request's. The box is clipped to the grid, and
// may then hold up to [MaxRegionChunks].
func (s *Streamer[T]) Pregenerate(box Box) (*Request, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	clipped := box.Intersect(s.wants.tracker.grid.chunks())
	side := func(lo, hi int32) float64 { return float64(hi) - float64(lo) + 1 }
	count := side(clipped.Min.X, clipped.Max.X) * side(clipped.Min.Y, clipped.Max.Y) * side(clipped.Min.Z, clipped.Max.Z)
	switch {
	case s.config.Store == nil:
		return nil, fmt.Errorf("pregenerate: %w: there is no Config.Store", ErrInvalid)
	case box.Empty():
		return nil, fmt.Errorf("pregenerate: %w: the box from %v to %v is empty", ErrInvalid, box.Min, box.Max)
	case clipped.Empty():
		return nil, fmt.Errorf("pregenerate: %w: the box from %v to %v is outside the grid", ErrInvalid, box.Min, box.Max)
	case count > MaxRegionChunks:
		return nil, fmt.Errorf("pregenerate: %w: the box holds %.0f chunks, above the limit of %d; split it", ErrLimit, count, MaxRegionChunks)
	}
	p := &pregeneration{total: int(count)}
	p.walk.Start(s.chunks.Shape(), clipped.inner(), space.NoBox)
	s.errands.pregens = append(s.errands.pregens, p)
	return newRequest(p), nil
}

// pregeneration goes through its box a page at a time, so that a source that keeps neighbours can reuse them.
type pregeneration struct {
	walk                  space.Walk // its mask is what is left of the present page
	total, started, ended int
	flush                 *persist.Flush // once every chunk has ended
	stopped               error          // why it was cut short
	err                   error          // of the first chunk that failed
}

func (p *pregeneration) next(shape *space.Shape) space.Coord {
	if p.walk.Mask.Empty() {
		p.walk.Next()
	}
	bit := p.walk.Mask.First()
	p.walk.Mask.Clear(bit)
	p.started++
	return shape.Coord(p.walk.Key, bit)
}

func (p *pregeneration) finished(err error) {
	p.ended++
	p.err = cmp.Or(p.err, err)
}

func (p *pregeneration) Status() (bool, error) {
	if p.stopped != nil || p.flush == nil {
		return p.stopped != nil, p.stopped
	}
	if done, err := p.flush.Done(); done {
		return true, cmp.Or(p.err, err)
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

// pregenerate spends what the tick has left on the oldest pregeneration that has chunks to start.
func (r *errands[T]) pregenerate() {
	if len(r.pregens) == 0 {
		return
	}
	for i, left := 0, r.tick.budget-int(r.tick.spent); i < len(r.pregens); i++ {
		p := r.pregens[i]
		for ; left > 0 && p.stopped == nil && p.started < p.total && r.mayPregenerate(); left-- {
			pos := p.next(r.chunks.Shape())
			if err := r.keeper.config.allowsEdit(pos); err != nil {
				p.finished(fmt.Errorf("pregenerate chunk %v: %w", pos, err))
				continue
			}
			e := r.obtain(pos)
			e.pregens = append(e.pregens, p)
			r.advance(e)
		}
		if p.ended == p.total && p.stopped == nil && p.flush == nil {
			p.flush = r.keeper.edits.StartFlush()
		}
	}
	r.pregens = slices.DeleteFunc(r.pregens, func(p *pregeneration) bool { return p.stopped != nil || p.flush != nil })
}

func (r *errands[T]) mayPregenerate() bool {
	k := r.keeper
	if jobs := r.loads.jobs; jobs != nil && jobs.running[errandJob] >= max(jobs.limit()/2, 1) {
		return false
	}
	held := r.chunks.Flagged(resident.Held)
	return r.tick.mayLoad() && !k.edits.Down() && held < min(mostPregenerated, (k.config.MaxUnsaved+1)/2) && r.tick.meter.Left()
}
