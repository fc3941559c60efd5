package lod

// Footprint returns how many pages, chunks, loads and debts a pyramid holds.
func Footprint[T any](p *Pyramid[T]) int {
	n := p.engine.Footprint() + len(p.front.folds.debts)
	for level := range p.front.tree.levels {
		n += p.front.tree.levels[level].pages.Len()
	}
	return n
}

// Families returns the number of pages in a pyramid's tree.
func Families[T any](p *Pyramid[T]) (n int) {
	for level := range p.front.tree.levels {
		n += p.front.tree.levels[level].pages.Len()
	}
	return n
}

// Check returns the first broken invariant of a pyramid's tables.
func Check[T any](p *Pyramid[T]) error { return p.engine.Check() }
