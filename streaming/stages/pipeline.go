package stages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
)

// Pipeline is a [streaming.Source] that runs a base and its stages. It is safe for
// concurrent use. It starts no goroutine, so it needs no closing.
//
// Loads that need the same result compute it once between them. Cancelling one
// fails no other, and no failure is remembered.
type Pipeline[T any] struct {
	world  streaming.Box
	base   streaming.Source[T]
	stages []Stage[T]
	cache  *cache[T]
}

// New checks the configuration and returns its pipeline. Its errors wrap
// [streaming.ErrInvalid], or [streaming.ErrLimit] if the reaches add up so that one
// chunk needs more than 65,536 of the base.
func New[T any](config Config[T]) (*Pipeline[T], error) {
	world, err := config.check()
	if err != nil {
		return nil, err
	}
	return &Pipeline[T]{world, config.Base, slices.Clone(config.Stages), newCache[T](cmp.Or(config.Cache, defaultCache))}, nil
}

// Load returns the last stage's result for c. It runs whatever that needs and is
// not in the cache, on the caller's goroutine. An error names the step and the
// chunk that failed, which may be a neighbour.
func (p *Pipeline[T]) Load(ctx context.Context, c streaming.Coord) (T, error) {
	var none T
	switch {
	case p == nil || p.cache == nil:
		return none, fmt.Errorf("%w: a stages.Pipeline must come from stages.New", streaming.ErrInvalid)
	case !p.world.Contains(c):
		return none, fmt.Errorf("%w: chunk %v is outside the grid", streaming.ErrInvalid, c)
	case ctx.Err() != nil:
		return none, ctx.Err()
	}
	plan := p.plan(c)
	defer p.cache.release(plan)
	for step := range plan {
		err := p.cache.complete(ctx, plan[step].results, func(c streaming.Coord) (T, error) { return p.run(ctx, plan, step, c) })
		if err != nil {
			return none, err
		}
	}
	// The last result is never shared, since the caller may edit it.
	return p.run(ctx, plan, len(plan), c)
}

// run computes one result. Step 0 is the base, and step n is Stages[n-1].
func (p *Pipeline[T]) run(ctx context.Context, plan plan[T], step int, c streaming.Coord) (value T, err error) {
	if step == 0 {
		if value, err = p.base.Load(ctx, c); err != nil {
			err = fmt.Errorf("in the base at chunk %v: %w", c, err)
		}
		return value, err
	}
	stage, inputs := p.stages[step-1], &plan[step-1]
	near := p.around(streaming.Box{Min: c, Max: c}, stage.Reach)
	var stray atomic.Pointer[streaming.Coord]
	value, err = stage.Run(ctx, c, func(at streaming.Coord) (none T) {
		if near.Contains(at) {
			return (*inputs.at(at)).value
		}
		if !within(at, c, stage.Reach) {
			stray.CompareAndSwap(nil, new(at))
		}
		return none
	})
	if at := stray.Load(); at != nil {
		err = fmt.Errorf("%w: it asked for chunk %v, beyond its Reach of %v", streaming.ErrInvalid, *at, stage.Reach)
	}
	if err != nil {
		var none T
		return none, fmt.Errorf("in Stages[%d] at chunk %v: %w", step-1, c, err)
	}
	inputs.countUse(near)
	return value, nil
}

// within lets differences wrap, as a stage's own c.X+1 does at the end of the int32 range.
func within(a, b, reach streaming.Coord) bool {
	axis := func(d, reach int32) bool { return -reach <= d && d <= reach }
	return axis(a.X-b.X, reach.X) && axis(a.Y-b.Y, reach.Y) && axis(a.Z-b.Z, reach.Z)
}
