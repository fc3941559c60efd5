package tiles

// Chunk is a square of tiles and the collision rectangles of its walls. The
// zero Chunk is empty. Any number of goroutines may read one that none changes.
// A copy made by assignment is independent of the original.
type Chunk struct {
	tiles [ChunkSize * ChunkSize]Tile
	walls wallMask
	rects []Rect // replaced on a change, never written to
}

func inChunk(x, y int) bool { return uint(x) < ChunkSize && uint(y) < ChunkSize }

// At returns the tile at (x, y), or [Empty] if that is outside the chunk.
func (c *Chunk) At(x, y int) Tile {
	if !inChunk(x, y) {
		return Empty
	}
	return c.tiles[y*ChunkSize+x]
}

// Tiles returns all the tiles without copying; (x, y) is at index y*ChunkSize+x.
// The caller must not change them.
func (c *Chunk) Tiles() []Tile { return c.tiles[:] }

// Rects returns rectangles that cover every wall tile once, and nothing else.
// They depend on the tiles alone, not on the order of edits. The caller must
// not change them; an edit leaves a slice returned earlier as it was.
func (c *Chunk) Rects() []Rect { return c.rects }

// Set puts t at (x, y) and updates the rectangles. It does nothing outside the chunk.
func (c *Chunk) Set(x, y int, t Tile) {
	if !inChunk(x, y) {
		return
	}
	old := c.tiles[y*ChunkSize+x]
	c.tiles[y*ChunkSize+x] = t
	if old.Wall() != t.Wall() {
		c.walls[y] ^= 1 << x
		c.rects = c.walls.merge()
	}
}

// Dig empties the tile at (x, y), updates the rectangles, and returns what was there.
func (c *Chunk) Dig(x, y int) Tile {
	old := c.At(x, y)
	c.Set(x, y, Empty)
	return old
}

// findWalls derives the mask and the rectangles after the tiles were filled in directly.
func (c *Chunk) findWalls() {
	c.walls = wallMask{}
	for i, t := range c.tiles[:] {
		if t.Wall() {
			c.walls[i/ChunkSize] |= 1 << (i % ChunkSize)
		}
	}
	c.rects = c.walls.merge()
}
