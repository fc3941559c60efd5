package resident

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Check counts everything anew, and returns the first invariant that does not hold. It is for tests.
func (t *Table[T]) Check() error {
	var counts [states][Classes]int
	var flagged [flags]int
	strips := 0
	for _, p := range t.pages.All() {
		if p.unused() && !p.listed {
			return fmt.Errorf("page %v is unused and will never be freed", p.key)
		}
		if err := t.checkPage(p, &counts, &flagged); err != nil {
			return err
		}
		for _, id := range p.strips {
			strips += min(int(id), 1)
		}
	}
	counts[Untouched][soa.ClassCached] = t.counts[Untouched][soa.ClassCached]
	if counts != t.counts || flagged != t.flagged || strips != t.strips.count {
		return fmt.Errorf("counted %v, %v and %d strips; the table says %v, %v and %d", counts, flagged, strips, t.counts, t.flagged, t.strips.count)
	}
	return nil
}

func (t *Table[T]) checkPage(p *Page, counts *[states][Classes]int, flagged *[flags]int) error {
	var aged, inMemory space.Mask
	for l := p.runs.First(); l != nil; l = l.Next() {
		r := l.Value
		same := r.mask
		if p.KeepClass(&same, r.class); same != r.mask || same.Empty() || aged.Meets(&same) {
			return fmt.Errorf("page %v has a wrong run of %v chunks", p.key, r.class)
		}
		aged.Or(&r.mask)
	}
	rareBits := 0
	for bit := range bitpage.Size {
		c := Chunk{p, bit}
		state, class := c.State(), c.Class()
		counts[state][class]++
		if state != Untouched && state != Resident {
			rareBits++
		}
		for f := range flags {
			if c.Has(f) {
				flagged[f]++
				rareBits++
			}
		}
		if c.InMemory() {
			inMemory.Set(bit)
		}
		resident := state == Resident
		if aged.Has(bit) != (resident && class >= t.ages.first) || !resident && (c.Activated() || c.Has(Stale)) || resident && c.Has(Held) {
			return fmt.Errorf("chunk %v: state %d and class %v do not go with its age or its flags", t.Pos(c), state, class)
		}
	}
	if p.rare != nil && (p.rare.count != rareBits || rareBits == 0) {
		return fmt.Errorf("page %v has %d states and flags, and counts %d", p.key, rareBits, p.rare.count)
	}
	for word, id := range p.strips {
		if (id != 0) != (inMemory[word] != 0) {
			return fmt.Errorf("page %v: strip %d does not go with the chunks in memory", p.key, word)
		}
	}
	return nil
}
