package entities

import (
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
)

// traveller names a row that may not be in the record of the chunk where it stands.
type traveller struct {
	id       uint64
	asleepIn *record // nil if the row is live
}

// crossing is a row's wait to pass to that record.
type crossing struct {
	traveller
	err error // why waiting may not be enough
	// excused is set if the row is in a record, and the other chunk is not this server's.
	// It is then saved as well as it can be, so a flush does not wait for it.
	excused bool
	// renewed is the last stale chunk that it has had loaded again.
	renewed *streaming.Coord
}

// pin keeps one end of a crossing in memory, or loads it.
type pin struct {
	hint    *streaming.Request
	needed  int64 // the last tick in which it was
	loadErr error
}

// crossings is the rows that wait, the longest first. A row is listed once however often it moves.
type crossings struct {
	list   []crossing
	listed map[traveller]bool
	pins   map[streaming.Coord]*pin
	jammed bool // the streamer takes no further transaction in this tick
}

func newCrossings() crossings {
	return crossings{listed: map[traveller]bool{}, pins: map[streaming.Coord]*pin{}}
}

func (c *crossings) add(t traveller) {
	if !c.listed[t] {
		c.listed[t] = true
		c.list = append(c.list, crossing{traveller: t})
	}
}

func (c *crossings) loadFailed(chunk streaming.Coord, err error) {
	if p := c.pins[chunk]; p != nil {
		p.loadErr = err
	}
}

func (c *crossings) err() error {
	var all causes
	for i := range c.list {
		if c.list[i].err != nil {
			all.add(c.list[i].failure)
		}
	}
	return all.err()
}

func (c *crossing) failure() error {
	return fmt.Errorf("the entity with ID %d cannot be saved where it stands: %w", c.id, c.err)
}

// route is where a traveller is saved, and where it should be.
type route struct {
	from *record // nil if it is in no record yet
	to   streaming.Coord
	slot slot // if it is live
	row  int  // if it is asleep
}

// cross finishes the crossings that it can, and pins both ends of the others.
func (k *keeper) cross() {
	c := &k.crossings
	c.jammed = false
	waiting := c.list[:0]
	for _, one := range c.list {
		r, needed := k.route(one.traveller)
		if !needed || k.try(&one, r) {
			delete(c.listed, one.traveller)
			continue
		}
		waiting = append(waiting, one)
	}
	clear(c.list[len(waiting):])
	c.list = waiting
	for chunk, p := range c.pins {
		if p.needed != k.ticks {
			p.hint.Cancel()
			delete(c.pins, chunk)
		}
	}
}

// route returns false for a traveller that has gone, or has nowhere to go.
func (k *keeper) route(t traveller) (r route, needed bool) {
	in := t.asleepIn
	if in == nil {
		s, ok := k.roster.find(t.id)
		if !ok {
			return r, false
		}
		e := &k.roster.entities[s]
		r = route{from: e.home, to: e.cell.pos, slot: s}
		return r, !e.transient && (r.from == nil || r.from.pos != r.to)
	}
	if in.asleep == nil {
		return r, false
	}
	row, ok := in.asleep.ByID(t.id)
	if !ok {
		return r, false
	}
	r = route{to: k.standing(in, row), row: row}
	if in == &k.limbo {
		return r, true
	}
	r.from = in
	// In a record that this server cannot change, the row is left to whoever wakes it next.
	current, _ := k.streamer.Get(in.pos)
	return r, in.pos != r.to && current == in && !in.stale && k.mayEdit(in.pos) == nil
}

// try makes a crossing, or notes why it must wait.
func (k *keeper) try(one *crossing, r route) (done bool) {
	one.err, one.excused = k.refusal(r.to), false
	to, resident := k.streamer.Get(r.to)
	if one.err != nil {
		one.excused = r.from != nil
	} else if resident && (to == nil || !to.stale) && !k.crossings.jammed {
		switch err := k.transfer(one.traveller, r); {
		case err == nil:
			return true
		case errors.Is(err, streaming.ErrLimit):
			k.crossings.jammed = true
		case !onlyStale(err):
			one.err = err
		case (one.renewed == nil || *one.renewed != r.to) && k.mayEdit(r.to) != nil:
			// The game cannot call Invalidate while it waits in Flush.
			one.renewed = new(r.to)
			k.outdated = append(k.outdated, r.to)
		}
	}
	if r.from != nil {
		_ = k.pin(r.from.pos) // it is in memory already
	}
	if loadErr := k.pin(r.to); one.err == nil {
		one.err = loadErr
	}
	return false
}

// transfer moves a row to its new record, in one transaction with the old one.
func (k *keeper) transfer(t traveller, r route) error {
	chunks := []streaming.Coord{r.to}
	if r.from != nil {
		chunks = append(chunks, r.from.pos)
	}
	return k.streamer.EditAll(chunks, func(records []**record) {
		if *records[0] == nil {
			*records[0] = &record{}
		}
		to := *records[0]
		to.pos, to.marked = r.to, true
		to.removeSleeper(t.id) // only a game that gave an ID twice has one there
		if r.from != nil {
			r.from.marked = true
		}
		if t.asleepIn != nil {
			_, _ = k.kind.copyRow(to.sleepers(k.kind), t.asleepIn.asleep, r.row) // the ID was just freed
			t.asleepIn.removeSleeper(t.id)
			k.due = append(k.due, r.to)
			return
		}
		if r.from != nil {
			k.unlist(r.slot)
		}
		k.list(r.slot, to)
	})
}

// pin has a chunk in memory after the streamer's next tick if it can, and returns why it failed to load.
func (k *keeper) pin(chunk streaming.Coord) error {
	_, resident := k.streamer.Get(chunk)
	if resident && k.active(chunk) {
		return nil
	}
	p := k.crossings.pins[chunk]
	if p == nil {
		hint, err := k.streamer.PreloadView(streaming.Hint{Pos: k.grid.Center(chunk), Urgent: true})
		if err != nil {
			return err
		}
		p = &pin{hint: hint}
		k.crossings.pins[chunk] = p
	}
	p.needed = k.ticks
	if resident {
		p.loadErr = nil
	}
	return p.loadErr
}

// retryLoads ends the wait of the failed loads that crossings need.
func (k *keeper) retryLoads() {
	for chunk, p := range k.crossings.pins {
		if _, resident := k.streamer.Get(chunk); !resident && p.loadErr != nil {
			p.loadErr = nil
			k.streamer.Invalidate(chunk)
		}
	}
}
