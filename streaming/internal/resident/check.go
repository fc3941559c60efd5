package resident

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Check counts everything anew, and returns the first invariant that does not hold. It is for tests.
func (t *Table[T]) Check() error {
	var counts [states][Classes]int
	var flagged [soa.ChunksFlags]int
	for _, p := range t.pages.All() {
		if p.Empty() && !p.listed {
			return fmt.Errorf("page %v is unused and will never be freed", p.key)
		}
		if err := t.checkPage(p, &counts, &flagged); err != nil {
			return err
		}
	}
	counts[Untouched][soa.ClassCached] = t.counts[Untouched][soa.ClassCached]
	if counts != t.counts || flagged != t.flagged {
		return fmt.Errorf("counted %v and %v; the table says %v and %v", counts, flagged, t.counts, t.flagged)
	}
	return t.misstep
}

func (t *Table[T]) checkPage(p *Page, counts *[states][Classes]int, flagged *[soa.ChunksFlags]int) error {
	var aged space.Mask
	for l := p.runs.First(); l != nil; l = l.Next() {
		r := l.Value
		same := r.mask
		p.KeepClass(&same, r.class)
		if same != r.mask || same.Empty() || aged.Meets(&same) {
			return fmt.Errorf("page %v has a wrong run of %v chunks", p.key, r.class)
		}
		aged.Or(&r.mask)
	}
	for bit := range soa.PageSize {
		c := Chunk{p, bit}
		state, class := c.State(), c.Class()
		counts[state][class]++
		resident := state == Resident
		switch {
		case aged.Has(bit) != (resident && class >= t.ages.first):
			return fmt.Errorf("chunk %v is %v and %v, which does not go with its age", c.Pos(), state, class)
		case resident && (c.Has(Held) || p.StateAt(bit) != Untouched), !resident && p.Activated().Has(bit), !c.InMemory() && c.Has(Stale):
			return fmt.Errorf("chunk %v is %v, which does not go with its flags", c.Pos(), state)
		case c.InMemory() != (resident || c.Has(Held)), !c.InMemory() && t.columns.VersionAt(&p.ChunksPage, bit) != 0:
			return fmt.Errorf("chunk %v is %v, which does not go with its content or its version", c.Pos(), state)
		}
	}
	for f := Held; f < soa.ChunksFlags; f++ { // the rare ones
		flagged[f] += p.Flag(f).Count()
	}
	return nil
}
