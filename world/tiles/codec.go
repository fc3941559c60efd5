package tiles

import (
	"errors"
	"fmt"
)

const (
	codecVersion = 1
	encodedSize  = 1 + ChunkSize*ChunkSize
)

// Codec is the streaming.Codec of tile chunks. It writes a version byte and
// then a byte for each tile, and leaves compression to the store. It is safe
// for concurrent use.
type Codec struct{}

// Encode returns the saved form of c.
func (Codec) Encode(c *Chunk) ([]byte, error) {
	if c == nil {
		return nil, errors.New("tiles: cannot encode a nil chunk")
	}
	data := make([]byte, encodedSize)
	data[0] = codecVersion
	for i, t := range c.tiles[:] {
		data[1+i] = byte(t)
	}
	return data, nil
}

// Decode returns the chunk that data holds, with its rectangles.
func (Codec) Decode(data []byte) (*Chunk, error) {
	if len(data) > 0 && data[0] != codecVersion {
		return nil, fmt.Errorf("tiles: the chunk has encoding %d and this release reads %d; it is other content, or a newer release saved it", data[0], codecVersion)
	}
	if len(data) != encodedSize {
		return nil, fmt.Errorf("tiles: the chunk has %d bytes, not %d; it is other content, or damaged", len(data), encodedSize)
	}
	c := new(Chunk)
	for i, b := range data[1:] {
		c.tiles[i] = Tile(b)
	}
	c.findWalls()
	return c, nil
}
