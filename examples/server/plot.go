package main

import (
	"encoding/binary"
	"errors"

	"github.com/chunkstream/chunkstream/streaming"
)

const plotSize = 16 // in tiles

// grid divides X and Z, so the world is a flat map of plots.
var grid = streaming.Grid{ChunkSize: streaming.Vec3{X: plotSize, Z: plotSize}}

// A plot is the game's chunk.
type plot struct {
	tiles [plotSize * plotSize]byte
	hay   uint32 // the bales in its barn
	sheep uint8  // the tile on which its sheep was last saved, or 0 if it has none
}

// A tile is one of these, or from 1 to 9 the height of its grass.
const (
	mown   = 0
	trunk  = 10
	leaves = 11
)

// A spot is a place in the world, in tiles.
type spot struct{ x, z int32 }

func (s spot) pos() streaming.Vec3 { return streaming.Vec3{X: float64(s.x), Z: float64(s.z)} }

// locate returns the plot that holds s, and the index of its tile.
func (s spot) locate() (streaming.Coord, int) {
	c := grid.ChunkAt(s.pos())
	return c, int((s.z-c.Z*plotSize)*plotSize + s.x - c.X*plotSize)
}

// codec turns a plot into a version byte and its fields. The store compresses them.
type codec struct{}

const maxPlotSize = 1 + plotSize*plotSize + 5

func (codec) Encode(p plot) ([]byte, error) { return p.appendTo(nil), nil }

func (p plot) appendTo(data []byte) []byte {
	data = append(append(data, 2), p.tiles[:]...)
	return append(binary.BigEndian.AppendUint32(data, p.hay), p.sheep)
}

func (codec) Decode(data []byte) (p plot, err error) {
	const end = 1 + len(p.tiles)
	switch {
	case len(data) == end && data[0] == 1: // version 1 has only the tiles
	case len(data) == maxPlotSize && data[0] == 2:
		p.hay, p.sheep = binary.BigEndian.Uint32(data[end:]), data[end+4]
	default:
		return p, errors.New("not a plot of version 1 or 2")
	}
	copy(p.tiles[:], data[1:])
	return p, nil
}
