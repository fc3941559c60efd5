package stages

import "github.com/chunkstream/chunkstream/streaming"

// A plan is the results that one load needs, for each step but the last. The load
// holds them all until it ends, so it computes none twice, however small the cache.
type plan[T any] []patch[T]

// A patch is one step's results over a box. Those that the load does not need are nil.
type patch[T any] struct {
	box     streaming.Box
	results []*result[T]
}

func (p *patch[T]) at(c streaming.Coord) **result[T] {
	x, y, _ := p.box.Size()
	return &p.results[int(c.X-p.box.Min.X)+x*(int(c.Y-p.box.Min.Y)+y*int(c.Z-p.box.Min.Z))]
}

// countUse notes that the next step has run on the results in a box.
func (p *patch[T]) countUse(box streaming.Box) {
	for c := range box.All() {
		(*p.at(c)).uses.Add(1)
	}
}

// plan works back from the last stage: a result that is not ready needs those
// within its stage's reach in the step before.
func (p *Pipeline[T]) plan(c streaming.Coord) plan[T] {
	plan := make(plan[T], len(p.stages))
	box := streaming.Box{Min: c, Max: c}
	missing := []streaming.Coord{c}
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	for step := len(plan) - 1; step >= 0 && len(missing) > 0; step-- {
		reach := p.stages[step].Reach
		box = p.around(box, reach)
		plan[step] = patch[T]{box, make([]*result[T], volume(box))}
		needing := missing
		missing = nil
		for _, c := range needing {
			for near := range p.around(streaming.Box{Min: c, Max: c}, reach).All() {
				if slot := plan[step].at(near); *slot == nil {
					*slot = p.cache.hold(key{step, near}, volume(p.around(streaming.Box{Min: near, Max: near}, reach)))
					if !(*slot).ready {
						missing = append(missing, near)
					}
				}
			}
		}
	}
	return plan
}

// around returns the chunks of the world that are within reach of a box.
func (p *Pipeline[T]) around(b streaming.Box, reach streaming.Coord) streaming.Box {
	lo := func(v, reach, end int32) int32 { return int32(max(int64(v)-int64(reach), int64(end))) }
	hi := func(v, reach, end int32) int32 { return int32(min(int64(v)+int64(reach), int64(end))) }
	w := p.world
	return streaming.Box{
		Min: streaming.Coord{X: lo(b.Min.X, reach.X, w.Min.X), Y: lo(b.Min.Y, reach.Y, w.Min.Y), Z: lo(b.Min.Z, reach.Z, w.Min.Z)},
		Max: streaming.Coord{X: hi(b.Max.X, reach.X, w.Max.X), Y: hi(b.Max.Y, reach.Y, w.Max.Y), Z: hi(b.Max.Z, reach.Z, w.Max.Z)},
	}
}

func volume(b streaming.Box) int {
	x, y, z := b.Size()
	return x * y * z
}
