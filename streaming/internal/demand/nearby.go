package demand

import (
	"iter"
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

const (
	minCellBits = 5
	cellSizes   = 10 // up to 2¹⁴ chunks, which is more than twice the largest radius
)

// nearby finds the wants that may reach a page without looking at all of them.
// Each want is filed under the cell that holds its centre, in a grid whose cells are
// more than twice its reach. So only the cells next to a page need be searched.
type nearby [cellSizes]space.Pages[container.List[*Want]]

type cell struct {
	key  space.Key
	size uint8 // an index into nearby
}

func cellOf(w *Want) cell {
	b, c := w.Outer(), w.Center
	reach := 0
	if !b.Empty() {
		reach = int(max(c.X-b.Min.X, b.Max.X-c.X, c.Y-b.Min.Y, b.Max.Y-c.Y, c.Z-b.Min.Z, b.Max.Z-c.Z))
	}
	shift := max(bits.Len(uint(2*reach)), minCellBits)
	return cell{space.Key{X: c.X >> shift, Y: c.Y >> shift, Z: c.Z >> shift}, uint8(shift - minCellBits)}
}

func (n *nearby) update(w *Want) {
	if to := cellOf(w); to != w.cell || !w.nearby.Listed() {
		n.remove(w)
		w.cell = to
		n[to.size].Obtain(to.key).Push(&w.nearby)
	}
}

func (n *nearby) remove(w *Want) {
	if !w.nearby.Listed() {
		return
	}
	cells := &n[w.cell.size]
	list := cells.Find(w.cell.key)
	if list.Remove(&w.nearby); list.First() == nil {
		cells.Release(w.cell.key)
	}
}

// Near yields the wants that reach into a box of about a page's size. Within a
// cell, those that have stayed longest come first.
func (d *Demand) Near(box space.Box) iter.Seq[*Want] {
	return func(yield func(*Want) bool) {
		for size := range d.nearby {
			cells, shift := &d.nearby[size], size+minCellBits
			if cells.Len() == 0 {
				continue
			}
			corner := func(c space.Coord, by int64) space.Coord {
				axis := func(v int32) int32 { return int32((int64(v) + by<<(shift-1)) >> shift) }
				return space.Coord{X: axis(c.X), Y: axis(c.Y), Z: axis(c.Z)}
			}
			for key := range (space.Box{Min: corner(box.Min, -1), Max: corner(box.Max, 1)}).All() {
				list := cells.Find(space.Key(key))
				if list == nil {
					continue
				}
				for l := list.First(); l != nil; l = l.Next() {
					if !l.Value.Outer().Intersect(box).Empty() && !yield(l.Value) {
						return
					}
				}
			}
		}
	}
}
