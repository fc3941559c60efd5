package streaming

import (
	"bytes"
	"math"
	"slices"
)

// victimList is resident chunks of one class, the first to evict last. Entries
// are checked when they are taken, so the list need not follow every change.
type victimList struct {
	rows []uint64 // the rank in the high half, the row in the low
	tick uint32   // when it was made
	// demand.renewed when it was made, since the scores in it go stale
	renewed int
}

// hasRoom reports whether a chunk whose load started now could have a slot.
func (s *Streamer[T]) hasRoom(c Coord, class Class) bool {
	switch s.slots.kind {
	case lruSlots:
		return s.census.upTo(Resident, class)+s.census.upTo(InFlight, class) < s.slots.n
	case modularSlots:
		slot := s.slots.modular(c)
		yields := func(row int32) bool { return row == 0 || s.class(int(row-1)) > class }
		return yields(s.slots.holder[slot]) && yields(s.slots.loading[slot])
	}
	return true
}

// makeRoom frees a slot for a loaded chunk, by evicting a less urgent one if need be.
func (s *Streamer[T]) makeRoom(c Coord, class Class) bool {
	switch s.slots.kind {
	case lruSlots:
		if s.census.all(Resident) < s.slots.n {
			return true
		}
		for victims := ClassCached; victims > class; victims-- {
			if s.census[Resident][victims] > 0 {
				s.evict(s.victim(victims))
				return true
			}
		}
		return false
	case modularSlots:
		if holder := int(s.slots.holder[s.slots.modular(c)]) - 1; holder >= 0 {
			if s.class(holder) <= class {
				return false
			}
			s.evict(holder)
		}
	}
	return true
}

// trimCache evicts faster than chunks can load, but spreads the wake of a teleport over ticks.
func (s *Streamer[T]) trimCache() {
	if s.slots.kind != unboundedSlots {
		return
	}
	for n := s.choreLimit(); n > 0 && s.census[Resident][ClassCached] > s.slots.n; n-- {
		s.evict(s.victim(ClassCached))
	}
}

// choreLimit bounds each kind of a tick's work that the budget does not count.
func (s *Streamer[T]) choreLimit() int { return 8192 + chunksPerBudget*s.config.Budget }

// evict takes a chunk's slot. An unsaved chunk keeps its row and its content.
func (s *Streamer[T]) evict(row int) {
	c, slot := s.pos(row), s.chunks.Slot()[row]
	if s.config.Sink != nil {
		s.config.Sink.Drop(int(slot), c)
	}
	p, bit := s.demand.locate(c)
	p.resident.Clear(bit)
	s.slots.give(slot)
	s.setActivated(p, bit, false)
	s.tally.evicted++
	s.letGo(row, p, bit)
}

// letGo removes the row of a chunk with no slot, unless it holds an unsaved edit.
func (s *Streamer[T]) letGo(row int, p *demandPage, bit int) {
	if s.edits.unsaved == 0 || !s.chunks.Unsaved()[row] {
		s.removeRow(row, p, bit)
		return
	}
	s.setState(row, Held)
	s.demand.reopen(p, bit)
	s.saveSoon(row)
}

// victim returns the resident chunk of a class that goes first. There must be one.
func (s *Streamer[T]) victim(class Class) int {
	l, wanted := &s.victims[class], class < wantedClasses
	// Ranking wanted chunks costs a pass over every want, so with many loaders it
	// is repeated only when about all of them have moved.
	if wanted && s.demand.renewed-l.renewed >= s.demand.wants.Len() {
		l.rows = l.rows[:0]
	}
	for {
		if len(l.rows) == 0 {
			s.listVictims(class)
		}
		last := l.rows[len(l.rows)-1]
		l.rows = l.rows[:len(l.rows)-1]
		row, rank := int(uint32(last)), uint32(last>>32)
		if s.class(row) == class && s.state(row) == Resident && (wanted || s.chunks.LastWanted()[row] == l.tick-rank) {
			return row
		}
	}
}

// maxRanked is the most chunks that are scored to choose among wanted victims.
const maxRanked = 1 << 18

// listVictims ranks the resident chunks of a class: unwanted ones by how long
// they have been so, and wanted ones by their score. Where scoring would take
// too long it lists some of the last rows, which were mostly the last to load.
func (s *Streamer[T]) listVictims(class Class) {
	l, wanted := &s.victims[class], class < wantedClasses
	l.tick, l.renewed = s.now, s.demand.renewed
	classes, states := s.chunks.Class(), s.chunks.State()
	if wanted && s.demand.volume(class) > maxRanked {
		for row := len(classes) - 1; row >= 0 && len(l.rows) < s.choreLimit(); row-- {
			if Class(classes[row]) == class && Residency(states[row]) == Resident {
				l.rows = append(l.rows, uint64(row))
			}
		}
		slices.Reverse(l.rows)
		return
	}
	for row := 0; len(l.rows) < s.census[Resident][class]; row++ {
		if Class(classes[row]) != class {
			row += bytes.IndexByte(classes[row:], uint8(class))
		}
		if Residency(states[row]) == Resident {
			l.rows = append(l.rows, uint64(row))
		}
	}
	scores, lastWanted := s.chunks.Score(), s.chunks.LastWanted()
	if wanted {
		for _, row := range l.rows {
			scores[row] = 0
		}
		s.rescoreResident(class)
	}
	for i, row := range l.rows {
		rank := s.now - lastWanted[row]
		if wanted {
			rank = ^math.Float32bits(scores[row])
		}
		l.rows[i] |= uint64(rank) << 32
	}
	slices.Sort(l.rows)
}

// rescoreResident raises each resident chunk of a class to the best score that a want gives it.
func (s *Streamer[T]) rescoreResident(class Class) {
	d, scores := s.demand, s.chunks.Score()
	var walk pageWalk
	for row := range d.wants.Rows() {
		w := &d.wants.Payload()[row]
		for tier, box := range w.tiers {
			if w.classOf(tier) != class {
				continue
			}
			for walk.start(d.shape, box, w.inner(tier)); walk.next(); {
				p := d.pages.find(walk.key)
				walk.mask.And(&walk.mask, &p.resident)
				for bit := range walk.mask.All() {
					e := entry{key: d.scorer.key(w, class, d.shape.coord(walk.key, bit))}
					scores[p.rows[bit]] = max(scores[p.rows[bit]], e.score())
				}
			}
		}
	}
}

// block sets a chunk aside until a slot may have come free, so that it holds up no other.
func (s *Streamer[T]) block(c Coord, p *demandPage, bit int) {
	p.taken.Set(bit)
	s.blocked = append(s.blocked, c)
}

func (s *Streamer[T]) unblockAll() {
	for _, c := range s.blocked {
		s.demand.reopen(s.demand.locate(c))
	}
	s.blocked, s.unblock = s.blocked[:0], false
}
