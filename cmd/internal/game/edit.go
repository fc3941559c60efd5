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
	case h.Kind != voxel.Blocked && g.view.levels > 1:
		g.say("Nothing in range at the crosshair; edits reach %d voxels", g.view.radius*voxel.ChunkSize)
	case h.Kind != voxel.Blocked:
		g.say("Nothing in range at the crosshair")
	case a == Dig:
		g.fill(cell{h.X, h.Y, h.Z}, 0)
	default:
		g.fill(cell{h.X + int64(h.Normal.X), h.Y + int64(h.Normal.Y), h.Z + int64(h.Normal.Z)}, h.Voxel)
	}
}

// fill sets a ball to a material in every chunk that it touches, or in none if one
// is not resident. Building takes only cells of air or liquid, and leaves the player's free.
func (g *Game) fill(center cell, material voxel.Voxel) {
	changes := map[streaming.Coord][][3]int{}
	fine, clipped := g.stream.level(0), false
	for _, at := range ball(center, int64(g.brush)) {
		c, x, y, z := voxel.Locate(at[0], at[1], at[2])
		if bounds := g.view.grid.Bounds; bounds != nil && !bounds.Contains(c) {
			clipped = true
			continue
		}
		chunk, ok := fine.Get(c)
		if !ok {
			g.say("Chunk %v is not loaded yet", c)
			return
		}
		old := chunk.At(x, y, z)
		if old != material && (material == 0 || (old == 0 || g.liquid(old)) && !g.occupies(at)) {
			changes[c] = append(changes[c], [3]int{x, y, z})
		}
	}
	if clipped && material != 0 {
		g.say("The world ends here")
	}
	if !g.stored && len(changes) > 0 && fine.LastTick().Stats.Unsaved == 0 {
		g.say("Edits last until you quit; start with -save FILE to keep them")
	}
	for c, cells := range changes {
		err := g.stream.Edit(c, func(chunk **voxel.Chunk) {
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
