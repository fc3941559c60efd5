package entities

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
)

var (
	errNoID    = fmt.Errorf("%w: it has no ID; give it one from NewID with SetID", streaming.ErrInvalid)
	errWrongID = fmt.Errorf("%w: its ID was written into the column; use SetID", streaming.ErrInvalid)
)

// scanner finds what the game has done to the table, and tells the roster and the keeper.
type scanner struct {
	roster    *roster
	keeper    *keeper // nil without a store
	grid      streaming.Grid
	transient func(row int) bool

	changed []columns // by row
	usual   columns   // what most of the changed rows changed, if they agree
	faults  faults    // rows that cannot be saved as they are
	putBack faults    // rows that tried to leave the chunks that may be edited
}

func (s *scanner) scan() {
	clear(s.faults)
	clear(s.putBack)
	r := s.roster
	added := r.align(s.removed)

	s.changed = append(s.changed[:0], make([]columns, len(r.slots))...)
	r.shadow.Compare(s.changed)
	pos, lead := r.table.Pos(), 0
	for row, which := range s.changed {
		if which == 0 || r.slots[row] == noSlot {
			continue
		}
		sent := s.change(row, which, pos[row])
		if sent == 0 {
			continue
		}
		// The Boyer-Moore vote finds a majority in one pass.
		switch {
		case sent == s.usual:
			lead++
		case lead == 0:
			s.usual, lead = sent, 1
		default:
			lead--
		}
	}

	for _, row := range added {
		if err := s.add(row); err != nil {
			s.faults[r.table.ID()[row]] = err
		}
	}
}

func (s *scanner) removed(at slot) {
	if s.keeper != nil {
		s.keeper.removed(at)
	}
}

// change takes in the changed columns of a known row, and returns those that viewers will hear of.
func (s *scanner) change(row int, which columns, pos [3]float64) (sent columns) {
	r := s.roster
	at := r.slots[row]
	e := &r.entities[at]
	chunk := e.cell.pos
	if which&posColumn != 0 {
		if to, ok := s.destination(e, pos); ok {
			chunk = to
		} else {
			which &^= posColumn
		}
	}
	if which == 0 {
		return 0
	}
	r.shadow.Take(row, which)
	if sent = which &^ privateColumns; sent != 0 {
		r.stamp(at, sent)
	}
	if e.home != nil {
		s.keeper.touch(e.home)
	}
	if chunk != e.cell.pos {
		r.move(at, chunk)
		if !e.transient {
			s.keeper.arrived(at)
		}
	}
	return sent
}

// destination returns the chunk of an entity's new position, or false if it cannot go there.
func (s *scanner) destination(e *entity, pos [3]float64) (streaming.Coord, bool) {
	chunk, err := chunkAt(&s.grid, pos)
	if err != nil {
		s.faults[e.id] = err
		return chunk, false
	}
	if chunk == e.cell.pos || e.transient {
		return chunk, true
	}
	if err := s.keeper.refusal(chunk); err != nil {
		_, was := s.roster.shadow.Keys()
		s.roster.table.Pos()[e.row] = was[e.row]
		s.putBack[e.id] = fmt.Errorf("it was put back: %w", err)
		return chunk, false
	}
	return chunk, true
}

func (s *scanner) add(row int) error {
	r := s.roster
	id := r.table.ID()[row]
	if id == 0 {
		return errNoID
	}
	if keyed, _ := r.table.ByID(id); keyed != row {
		return errWrongID
	}
	chunk, err := chunkAt(&s.grid, r.table.Pos()[row])
	if err != nil {
		return err
	}
	if s.keeper == nil || s.transient != nil && s.transient(row) {
		at := r.admit(row, chunk)
		r.entities[at].transient = true
		return nil
	}
	if err := s.keeper.refusal(chunk); err != nil {
		return err
	}
	s.keeper.arrived(r.admit(row, chunk))
	return nil
}
