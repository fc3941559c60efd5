package main

import (
	"math/rand/v2"

	"github.com/chunkstream/chunkstream/streaming"
)

// A sheep lives in the flock while its plot is active, and in the plot while it is
// not. Walking about therefore edits nothing. A real game would also tell the
// players nearby where it is.

// herd brings the flock in line with the active plots, and moves it.
func (g *game) herd(changes []streaming.Change) {
	for _, change := range changes {
		home := [2]int32{change.Pos.X, change.Pos.Z}
		switch change.Kind {
		case streaming.ChunkActivated:
			if p, _ := g.plots.Get(change.Pos); p.sheep != 0 {
				row := g.flock.Add()
				_ = g.flock.SetHome(row, home) // it is free, since the two kinds of change alternate
				g.flock.Tile()[row] = p.sheep
			}
		case streaming.ChunkDeactivated:
			if row, ok := g.flock.ByHome(home); ok {
				g.flock.Remove(row)
			}
		}
	}

	tile, rest := g.flock.Tile(), g.flock.Rest()
	for row := range rest {
		if rest[row]--; rest[row] > 0 {
			continue
		}
		rest[row] = uint8(1 + rand.IntN(5*ticksPerSecond))
		x := min(max(int(tile[row])%plotSize+rand.IntN(3)-1, 0), plotSize-1)
		z := min(max(int(tile[row])/plotSize+rand.IntN(3)-1, 0), plotSize-1)
		tile[row] = uint8(max(z*plotSize+x, 1)) // 0 would mean no sheep
	}
}

// saveSheep is called just before a plot stops being active, while it can still be changed.
func (g *game) saveSheep(c streaming.Coord, p *plot) (edited bool) {
	if row, ok := g.flock.ByHome([2]int32{c.X, c.Z}); ok {
		edited, p.sheep = p.sheep != g.flock.Tile()[row], g.flock.Tile()[row]
	}
	return edited
}
