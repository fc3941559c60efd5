package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	plotSize = 16
	// worldID ties a save file to the generator. Change it when grow changes.
	worldID = "meadow 1"
)

// grid divides X and Z, so the world is a flat map of plots.
var grid = streaming.Grid{ChunkSize: streaming.Vec3{X: plotSize, Z: plotSize}}

// A plot is the game's chunk: the height of the grass on each tile.
type plot [plotSize * plotSize]byte

// grow generates a plot that nobody has edited. It runs on the streamer's
// workers, so it shares nothing with the game.
func grow(_ context.Context, c streaming.Coord) (plot, error) {
	var p plot
	random := rand.New(rand.NewPCG(uint64(c.X), uint64(c.Z)))
	for i := range p {
		p[i] = byte(1 + random.IntN(9))
	}
	return p, nil
}

// locate returns the plot that holds pos, and the tile's index in it.
func locate(pos streaming.Vec3) (streaming.Coord, int) {
	c := grid.ChunkAt(pos)
	x := int(math.Floor(pos.X)) - int(c.X)*plotSize
	z := int(math.Floor(pos.Z)) - int(c.Z)*plotSize
	return c, z*plotSize + x
}

// codec saves a plot as a version byte and its tiles. The store compresses them.
type codec struct{}

const codecVersion = 1

func (codec) Encode(p plot) ([]byte, error) {
	return append([]byte{codecVersion}, p[:]...), nil
}

func (codec) Decode(data []byte) (plot, error) {
	if len(data) != 1+len(plot{}) || data[0] != codecVersion {
		return plot{}, fmt.Errorf("not a plot of version %d", codecVersion)
	}
	return plot(data[1:]), nil
}
