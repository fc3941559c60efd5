package main

import (
	"bytes"
	"context"
	"math/rand/v2"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/stages"
)

// worldID ties a save file to the generator. Change it if old plots would no longer fit in.
const worldID = "meadow 1"

// newMeadow generates the plots that nobody has edited. It runs on the streamer's
// workers, so it shares nothing with the game.
func newMeadow() (streaming.Source[plot], error) {
	return stages.New(stages.Config[plot]{
		Grid:   grid,
		Base:   streaming.SourceFunc[plot](sow),
		Stages: []stages.Stage[plot]{{Reach: streaming.Coord{X: 1, Z: 1}, Run: growLeaves}},
		Cache:  1 << 16, // the default suits a few explorers
	})
}

// sow makes a plot alone: grass, and perhaps a trunk and a sheep.
func sow(_ context.Context, c streaming.Coord) (p plot, err error) {
	random := rand.New(rand.NewPCG(uint64(c.X), uint64(c.Z)))
	for i := range p.tiles {
		p.tiles[i] = byte(1 + random.IntN(9))
	}
	if random.IntN(4) == 0 {
		p.tiles[random.IntN(len(p.tiles))] = trunk
	}
	if random.IntN(32) == 0 {
		p.sheep = 1
	}
	return p, nil
}

// growLeaves draws this plot's part of the crown of each tree, wherever its trunk stands.
func growLeaves(_ context.Context, c streaming.Coord, before func(streaming.Coord) plot) (plot, error) {
	p := before(c)
	for d := range (streaming.Box{Min: streaming.Coord{X: -1, Z: -1}, Max: streaming.Coord{X: 1, Z: 1}}).All() {
		neighbour := before(streaming.Coord{X: c.X + d.X, Z: c.Z + d.Z})
		i := bytes.IndexByte(neighbour.tiles[:], trunk)
		if i < 0 {
			continue
		}
		treeX, treeZ := int(d.X)*plotSize+i%plotSize, int(d.Z)*plotSize+i/plotSize
		for z := max(treeZ-2, 0); z <= min(treeZ+2, plotSize-1); z++ {
			for x := max(treeX-2, 0); x <= min(treeX+2, plotSize-1); x++ {
				if tile := &p.tiles[z*plotSize+x]; *tile != trunk {
					*tile = leaves
				}
			}
		}
	}
	return p, nil
}
