package entities

import "encoding/binary"

// The format of an update is in docs/formats.md. statsgen writes its readers.
const updateHeader = "SGU\x01"

// The kinds of entry.
const (
	usualChange = iota // of the columns that the header names
	namedChange
	addition
	removal
)

// news is what happened in one cell after some tick, as ranges of the writer's lists.
type news struct {
	since, builtAt int64
	// entries holds the changes of those who stayed.
	entriesFrom, entriesTo int
	// slots holds those who left, and then those who arrived.
	leftFrom, arrivedFrom, arrivedTo int32
}

// writer builds updates. The changes within a chunk are encoded once, and copied for each
// viewer. Only an entity that crosses a border is looked at for each viewer, since it is a
// change to those who see both chunks, and an addition or a removal to the others.
type writer struct {
	roster *roster
	layout uint32
	usual  columns

	builtAt int64 // the tick that entries and slots are of
	entries []byte
	slots   []slot
	built   int // how often news has been built, for tests

	left, arrived []slot   // storage for one update
	marks         []uint64 // by slot
	mark          uint64
}

func (w *writer) appendHeader(dst []byte, number uint32, first bool) []byte {
	le := binary.LittleEndian
	dst = append(dst, updateHeader...)
	dst = le.AppendUint32(dst, w.layout)
	dst = le.AppendUint32(dst, 0) // for setLength
	dst = le.AppendUint32(dst, number)
	dst = append(dst, 0)
	if first {
		dst[len(dst)-1] = 1
	}
	return binary.AppendUvarint(dst, w.usual)
}

func setLength(update []byte) { binary.LittleEndian.PutUint32(update[8:], uint32(len(update))) }

// appendEntries appends what takes a client from a tick to the present one, and notes
// in view that it then has that. dropped is what it has from outside the view.
func (w *writer) appendEntries(dst []byte, view []watch, dropped []slot, since int64) []byte {
	now := w.roster.now
	if w.builtAt != now {
		w.builtAt, w.entries, w.slots = now, w.entries[:0], w.slots[:0]
	}
	pace := 0
	if since != now-1 {
		pace = 1
	}
	w.left, w.arrived = append(w.left[:0], dropped...), w.arrived[:0]
	for i := range view {
		v := &view[i]
		c := v.cell
		if !v.told {
			v.has, v.told = c.share(), true
			w.arrived = append(w.arrived, v.has...)
			continue
		}
		if c.changed <= since {
			continue
		}
		n := &c.news[pace]
		if n.builtAt != now || n.since != since {
			*n = w.build(c, v.has, since)
		}
		dst = append(dst, w.entries[n.entriesFrom:n.entriesTo]...)
		if c.regrouped > since {
			w.left = append(w.left, w.slots[n.leftFrom:n.arrivedFrom]...)
			w.arrived = append(w.arrived, w.slots[n.arrivedFrom:n.arrivedTo]...)
			v.has = c.share()
		}
	}
	return w.appendCrossings(dst, since)
}

// build works out a cell's news. had is its members as they were at the tick since.
func (w *writer) build(c *cell, had []slot, since int64) news {
	r := w.roster
	w.built++
	n := news{since: since, builtAt: r.now, entriesFrom: len(w.entries), leftFrom: int32(len(w.slots))}
	regrouped := c.regrouped > since
	if regrouped {
		for _, s := range had {
			if r.changed[s] > since && r.entities[s].arrived > since {
				w.slots = append(w.slots, s)
			}
		}
	}
	n.arrivedFrom = int32(len(w.slots))
	for _, s := range c.members {
		switch {
		case r.changed[s] <= since:
		case regrouped && r.entities[s].arrived > since:
			w.slots = append(w.slots, s)
		default:
			w.entries = w.appendChange(w.entries, s, since)
		}
	}
	n.entriesTo, n.arrivedTo = len(w.entries), int32(len(w.slots))
	return n
}

// appendCrossings appends an entry for each entity that left or arrived in a chunk of the view.
// One that did both is a change. Removals come first, since they may free a slot or an ID.
func (w *writer) appendCrossings(dst []byte, since int64) []byte {
	r := w.roster
	w.marks = append(w.marks, make([]uint64, len(r.entities)-len(w.marks))...)
	w.mark += 2
	arrived, known := w.mark, w.mark+1
	for _, s := range w.arrived {
		if r.entities[s].born <= since { // or else the client has another entity in that slot
			w.marks[s] = arrived
		}
	}
	for _, s := range w.left {
		if w.marks[s] == arrived {
			w.marks[s] = known
		} else {
			dst = appendHead(dst, s, removal)
		}
	}
	for _, s := range w.arrived {
		if w.marks[s] == known {
			dst = w.appendChange(dst, s, since)
			continue
		}
		e := &r.entities[s]
		dst = binary.LittleEndian.AppendUint64(appendHead(dst, s, addition), e.id)
		dst = r.shadow.AppendColumns(dst, int(e.row), allColumns)
	}
	return dst
}

func (w *writer) appendChange(dst []byte, s slot, since int64) []byte {
	which := w.roster.changedSince(s, since)
	switch which {
	case 0:
		return dst
	case w.usual:
		dst = appendHead(dst, s, usualChange)
	default:
		dst = binary.AppendUvarint(appendHead(dst, s, namedChange), which)
	}
	return w.roster.shadow.AppendColumns(dst, int(w.roster.entities[s].row), which)
}

func appendHead(dst []byte, s slot, kind uint64) []byte {
	return binary.AppendUvarint(dst, uint64(s)<<2|kind)
}
