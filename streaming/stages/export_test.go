package stages

// Kept returns the number of results in memory.
func Kept[T any](p *Pipeline[T]) int { return len(p.cache.results) }
