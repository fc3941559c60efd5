package entities

import (
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// cell is a chunk in which a live entity stands, or which a viewer watches.
type cell struct {
	changed   int64 // the last tick with news for viewers
	regrouped int64 // the last tick in which a member came or went
	// What the cell has told viewers in this tick: those who read every tick, and the others.
	news [2]news

	members  []slot
	shared   bool // a viewer holds members as what its client has, so they must not be overwritten
	watchers int
	pos      streaming.Coord
}

// share returns the members in a list that will not change.
func (c *cell) share() []slot {
	c.shared = true
	return c.members
}

// remove puts the last member in place of the one at an index, and returns it.
func (c *cell) remove(at int32) (moved slot) {
	if c.shared {
		c.members, c.shared = slices.Clone(c.members), false
	}
	last := len(c.members) - 1
	moved = c.members[last]
	c.members[at] = moved
	c.members = c.members[:last]
	return moved
}

type cells map[streaming.Coord]*cell

func (all cells) obtain(pos streaming.Coord) *cell {
	c := all[pos]
	if c == nil {
		c = &cell{pos: pos}
		all[pos] = c
	}
	return c
}

// release forgets a cell that is no longer needed.
func (all cells) release(c *cell) {
	if len(c.members) == 0 && c.watchers == 0 {
		delete(all, c.pos)
	}
}
