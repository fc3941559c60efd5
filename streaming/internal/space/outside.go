package space

// EachOutside visits the chunks of b that are not in except, one by one.
func (b Box) EachOutside(except Box, visit func(Coord)) {
	var parts [6]Box
	for _, part := range b.minus(except, &parts) {
		for c := range part.All() {
			visit(c)
		}
	}
}
