package lod

// Families returns the size of a pyramid's tree.
func Families[T any](p *Pyramid[T]) (n int) {
	for _, level := range p.tree.levels {
		n += len(level.families)
	}
	return n
}
