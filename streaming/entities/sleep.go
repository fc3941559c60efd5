package entities

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/chunkstream/chunkstream/streaming"
)

// wakeRetryTicks is how often rows that could not wake try again.
const wakeRetryTicks = 8

func (k *keeper) sleepDeserted() {
	for events, ok := k.unloads.Next(); ok; events, ok = k.unloads.Next() {
		for unload := range events.Unloads() {
			k.sleepIfInactive(unload.Pos)
		}
	}
	for _, c := range k.deserted {
		k.sleepIfInactive(c)
	}
	k.deserted = k.deserted[:0]
}

func (k *keeper) sleepIfInactive(chunk streaming.Coord) {
	c := k.roster.cells[chunk]
	if c == nil || k.active(chunk) {
		return
	}
	for i := len(c.members) - 1; i >= 0; i-- { // a removal moves only the last member
		if s := c.members[i]; !k.roster.entities[s].transient {
			k.sleep(s)
		}
	}
}

// sleep moves a live row into its record. What the record would store stays the same.
func (k *keeper) sleep(s slot) {
	e := &k.roster.entities[s]
	home := cmp.Or(e.home, &k.limbo)
	k.kind.putLive(home.sleepers(k.kind), e)
	if e.home == nil || home.pos != e.cell.pos {
		k.crossings.add(traveller{e.id, home})
	}
	if e.home != nil {
		k.unlist(s)
	}
	k.roster.drop(s)
}

func (k *keeper) wakeDue() {
	if k.ticks%wakeRetryTicks == 0 && len(k.delayed) > 0 {
		k.due = append(k.due, inOrder(maps.Keys(k.delayed))...)
	}
	// The rows of every record that has been replaced go first, since they may be in another by now.
	for _, c := range k.due {
		if old := k.open[c]; old != nil {
			if rec, _ := k.streamer.Get(c); rec != old {
				k.retire(old)
			}
		}
	}
	k.roster.tidy(k.removed)
	for _, c := range k.due {
		k.wake(c)
	}
}

// wake makes the rows of an active chunk's record live, but for those that stand in an inactive one.
func (k *keeper) wake(c streaming.Coord) {
	delete(k.delayed, c)
	rec, _ := k.streamer.Get(c)
	if rec == nil || rec.asleep == nil || !k.active(c) {
		return
	}
	if rec.stale || k.mayEdit(c) != nil {
		k.delayed[c] = nil
		return
	}
	rec.pos = c
	rows := rec.asleep
	for row := len(rows.ID()) - 1; row >= 0; row-- { // a removal moves only the last row
		id := rows.ID()[row]
		if id == 0 { // a free row of a stable table
			continue
		}
		chunk := k.standing(rec, row)
		if chunk != c && !k.active(chunk) {
			k.crossings.add(traveller{id, rec})
			continue
		}
		at, err := k.kind.copyRow(k.roster.table, rows, row)
		if err != nil {
			k.delayed[c] = fmt.Errorf("%w: chunk %v holds an entity with ID %d, which stays asleep while a live row has that ID; take each ID from NewID", streaming.ErrInvalid, c, id)
			continue
		}
		rec.removeSleeper(id)
		k.list(k.roster.admit(at, chunk), rec)
		if chunk != c {
			k.crossings.add(traveller{id: id})
		}
	}
}

// standing returns the chunk of a sleeping row. Where the grid no longer has that, it is the record's.
func (k *keeper) standing(rec *record, row int) streaming.Coord {
	c, err := chunkAt(&k.grid, rec.asleep.Pos()[row])
	if err != nil {
		return rec.pos
	}
	return c
}
