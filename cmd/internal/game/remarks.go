package game

import (
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/anvil"
)

// remarks explains a picture that has less in it than the player expects. Unlike
// news, a remark also belongs in the terminal, where a screenshot's maker sees it.
type remarks struct {
	pending []string
	// searched says that the view has been searched for voxels since it last changed, from the chunk center.
	searched bool
	center   streaming.Coord
	empty    bool
	// leftOut is the number of columns that the last remark on them gave.
	leftOut     int
	cacheFailed bool
}

// TakeRemarks returns what there is to say about the world since its last call.
func (g *Game) TakeRemarks() []string {
	pending := g.remarks.pending
	g.remarks.pending = nil
	return pending
}

func (r *remarks) add(format string, args ...any) {
	r.pending = append(r.pending, fmt.Sprintf(format, args...))
}

func (g *Game) remark(tick Tick) {
	r := &g.remarks
	if g.horizon != nil && !r.cacheFailed {
		if err := g.horizon.Err(); err != nil {
			r.cacheFailed = true
			r.add("The horizon will be built again next time; -cache DIR names another folder for it: %v", err)
		}
	}
	center := g.stream.level(g.view.levels - 1).LastTick().Grid.Center
	r.searched = r.searched && !tick.Changed && center == r.center
	if r.searched || tick.Stats.State != streaming.Idle || g.Flying() {
		return
	}
	r.searched, r.center = true, center
	g.remarkOnColumns()
	wasEmpty := r.empty
	if r.empty = g.viewIsEmpty(); r.empty && !wasEmpty {
		r.add("Nothing is within the radius of %d voxels; F flies to the world, and a larger -radius or -levels sees further", g.view.horizon())
	}
}

// remarkOnColumns speaks of the first columns that are left out, and again whenever their number has doubled.
func (g *Game) remarkOnColumns() {
	w, ok := g.world.(interface{ LeftOut() []anvil.Omission })
	if !ok {
		return
	}
	total, reasons := 0, []string(nil)
	for _, o := range w.LeftOut() {
		total, reasons = total+o.Columns, append(reasons, o.String())
	}
	if total > 0 && total >= 2*g.remarks.leftOut {
		g.remarks.leftOut = total
		g.remarks.add("Left out of what has been read so far: %s", strings.Join(reasons, "; "))
	}
}

// viewIsEmpty reports whether no level has a voxel within its radius. A small thing may be in the finest alone.
func (g *Game) viewIsEmpty() bool {
	for n := g.view.levels - 1; n >= 0; n-- {
		l := g.stream.level(n)
		for c := range l.LastTick().Grid.Box.All() {
			if chunk, ok := l.Get(c); ok {
				if v, uniform := chunk.Uniform(); v != 0 || !uniform {
					return false
				}
			}
		}
	}
	return true
}
