package game

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const maxBrush = 16

func (g *Game) setBrush(radius int) {
	g.brush = min(max(radius, 0), maxBrush)
	g.say("Brush: %d across", 2*g.brush+1)
}

// edit digs a ball around the voxel at the crosshair, or builds one of that
// voxel's material on its face.
func (g *Game) edit(a Action) {
	switch h := g.aim(); {
	case h.material == 0:
		g.say("Nothing in range at the crosshair")
	case a == Dig:
		g.fill(h.at, 0)
	default:
		g.fill(h.before, h.material)
	}
}

// aim follows the crosshair through the chunks on screen.
func (g *Game) aim() hit {
	shown, reach := g.Streamer.LastTick().Grid.Box, float64((g.view.radius+1)*voxel.ChunkSize)
	return cast(g.Camera.Pos, g.Camera.Forward(), reach, func(c streaming.Coord) *voxel.Chunk {
		if chunk, ok := g.Streamer.Get(c); ok && shown.Contains(c) {
			return chunk
		}
		return nil
	})
}

// fill sets a ball to a material in every chunk that it touches, or in none if one
// is not resident. Building takes only empty cells, and leaves the camera's free.
func (g *Game) fill(center cell, material voxel.Voxel) {
	changes := map[streaming.Coord][][3]int{}
	eye, clipped := cellAt(g.Camera.Pos), false
	for _, at := range ball(center, int64(g.brush)) {
		c, x, y, z := voxel.Locate(at[0], at[1], at[2])
		if bounds := g.view.grid.Bounds; bounds != nil && !bounds.Contains(c) {
			clipped = true
			continue
		}
		chunk, ok := g.Streamer.Get(c)
		if !ok {
			g.say("Chunk %v is not loaded yet", c)
			return
		}
		empty := chunk.At(x, y, z) == 0
		if material == 0 && !empty || material != 0 && empty && at != eye {
			changes[c] = append(changes[c], [3]int{x, y, z})
		}
	}
	if clipped && material != 0 {
		g.say("The world ends here")
	}
	if g.save == nil && len(changes) > 0 && g.Streamer.LastTick().Stats.Unsaved == 0 {
		g.say("Edits last until you quit; start with -save FILE to keep them")
	}
	for c, cells := range changes {
		err := g.Streamer.Edit(c, func(chunk **voxel.Chunk) {
			for _, at := range cells {
				(*chunk).Set(at[0], at[1], at[2], material)
			}
		})
		if err != nil {
			g.say("%v", err)
		}
	}
}

// ball returns the cells whose centres are less than radius + ½ from the center's.
func ball(center cell, radius int64) (cells []cell) {
	for z := -radius; z <= radius; z++ {
		for y := -radius; y <= radius; y++ {
			for x := -radius; x <= radius; x++ {
				if x*x+y*y+z*z <= radius*(radius+1) {
					cells = append(cells, cell{center[0] + x, center[1] + y, center[2] + z})
				}
			}
		}
	}
	return cells
}
