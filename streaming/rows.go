package streaming

import "github.com/chunkstream/chunkstream/internal/bitpage"

// census counts the rows of the chunk table by state and class.
type census [Held + 1][ClassUnwanted]int

// upTo counts the rows in a state whose class is the given one or more urgent.
func (c *census) upTo(state Residency, class Class) int {
	n := 0
	for _, count := range c[state][:class+1] {
		n += count
	}
	return n
}

func (c *census) all(state Residency) int { return c.upTo(state, ClassCached) }

func (s *Streamer[T]) state(row int) Residency { return Residency(s.chunks.State()[row]) }

func (s *Streamer[T]) class(row int) Class { return Class(s.chunks.Class()[row]) }

func (s *Streamer[T]) pos(row int) Coord {
	return Coord{s.chunks.X()[row], s.chunks.Y()[row], s.chunks.Z()[row]}
}

func (s *Streamer[T]) setState(row int, state Residency) {
	class := s.class(row)
	s.census[s.state(row)][class]--
	s.census[state][class]++
	s.chunks.State()[row] = uint8(state)
}

// rowOf returns a chunk's row, if it has one.
func (s *Streamer[T]) rowOf(c Coord) (int, bool) {
	p, bit := s.demand.locate(c)
	if p == nil || !p.known.Has(bit) {
		return 0, false
	}
	return int(p.rows[bit]), true
}

func (s *Streamer[T]) residentRow(c Coord) (int, bool) {
	p, bit := s.demand.locate(c)
	if p == nil || !p.resident.Has(bit) {
		return 0, false
	}
	return int(p.rows[bit]), true
}

// addRow gives a chunk a row, in state Absent.
func (s *Streamer[T]) addRow(p *demandPage, bit int, c Coord, class Class) int {
	t := &s.chunks
	row := t.Add()
	t.X()[row], t.Y()[row], t.Z()[row], t.Class()[row] = c.X, c.Y, c.Z, uint8(class)
	s.census[Absent][class]++
	if p.rows == nil {
		p.rows = new([bitpage.Size]int32)
	}
	p.rows[bit] = int32(row)
	p.known.Set(bit)
	return row
}

// removeRow forgets a chunk that holds no slot. If it is still wanted, it is queued again.
func (s *Streamer[T]) removeRow(row int, p *demandPage, bit int) {
	s.failures.forget(row)
	s.census[s.state(row)][s.class(row)]--
	s.chunks.Remove(row)
	p.known.Clear(bit)
	if p.taken.Has(bit) {
		s.demand.reopen(p, bit)
	}
	if p.known.Empty() {
		s.demand.list(p) // so that the next tick may free it
	}
}

// reclassify brings the rows up to date with where the loaders and hints now are.
func (s *Streamer[T]) reclassify() {
	d := s.demand
	if s.unblock || len(d.touched) > 0 {
		s.unblockAll()
	}
	var changed mask
	for i, p := range d.touched {
		changed.And(&p.changed, &p.known)
		for bit := range changed.All() {
			s.reclassifyRow(int(p.rows[bit]), p, bit)
		}
		changed.And(&changed, &p.resident)
		for bit := range changed.All() {
			s.setActivated(p, bit, p.active.Has(bit))
		}
		d.settle(p)
		d.touched[i] = nil
	}
	d.touched = d.touched[:0]
	if s.loads.reranked {
		s.loads.reranked = false
		s.loads.pool.sort()
	}
}

func (s *Streamer[T]) reclassifyRow(row int, p *demandPage, bit int) {
	state, was, class := Resident, s.class(row), p.classOf(bit)
	if !p.resident.Has(bit) { // the page is at hand, and the column is a cache miss away
		state = s.state(row)
	}
	if class != was {
		s.census[state][was]--
		s.census[state][class]++
		s.chunks.Class()[row] = uint8(class)
		if class >= wantedClasses {
			s.chunks.LastWanted()[row] = s.now
		}
	}
	switch {
	case state == InFlight && class == ClassCached:
		s.cancelLoad(row)
	case state == InFlight:
		s.loads.running[row].turn, s.loads.reranked = p.turnOf(bit), true
	case state == Failed && class >= wantedClasses:
		s.removeRow(row, p, bit)
	}
}

func (s *Streamer[T]) setActivated(p *demandPage, bit int, on bool) {
	if p.activated.Has(bit) == on {
		return
	}
	c := s.demand.shape.coord(p.key, bit)
	if on {
		p.activated.Set(bit)
		s.changes.Append(Change{Kind: ChunkActivated, Pos: c})
		return
	}
	p.activated.Clear(bit)
	s.changes.Append(Change{Kind: ChunkDeactivated, Pos: c})
	s.saveSoon(int(p.rows[bit]))
}
