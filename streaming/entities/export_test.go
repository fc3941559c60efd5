package entities

// NewsBuilt returns how often a chunk's changes have been encoded.
func (w *World[R]) NewsBuilt() int { return w.audience.writer.built }

// Held counts all that the world keeps for chunks, crossings and viewers.
func (w *World[R]) Held() int {
	n := len(w.roster.cells) + len(w.audience.viewers)
	if k := w.keeper; k != nil {
		n += len(k.open) + len(k.delayed) + len(k.crossings.list) + len(k.crossings.listed) + len(k.crossings.pins)
	}
	return n
}

// SkipIDs uses up IDs.
func (w *World[R]) SkipIDs(n uint64) { w.ids.next += n }

// SetNumber makes a viewer's updates the same on every run.
func (v *Viewer) SetNumber(n uint32) { v.number = n }

const IDBlock = idBlock

var CounterChunk = counterChunk
