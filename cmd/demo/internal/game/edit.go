package game

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const maxBrush = 16

// cell is a voxel's position in the world.
type cell [3]int64

func cellAt(p streaming.Vec3) cell {
	return cell{int64(math.Floor(p.X)), int64(math.Floor(p.Y)), int64(math.Floor(p.Z))}
}

func (g *Game) setBrush(radius int) {
	g.brush = min(max(radius, 0), maxBrush)
	g.say("Brush: %d across", 2*g.brush+1)
}

// edit digs a ball around the voxel at the crosshair, or builds one of that
// voxel's material on its face.
func (g *Game) edit(a Action) {
	hit, before, material := g.aim()
	switch {
	case material == 0:
		g.say("Nothing in range at the crosshair")
	case a == Dig:
		g.fill(hit, 0)
	default:
		g.fill(before, material)
	}
}

// aim follows the crosshair through the chunks on screen. It returns the first
// voxel, the cell before it, and its material, which is 0 for a miss.
func (g *Game) aim() (hit, before cell, material voxel.Voxel) {
	pos, dir := g.Camera.Pos, g.Camera.Forward()
	hit = cellAt(pos)
	before = hit
	// next is the distance along the ray to the next face on each axis, and gap that between faces.
	var step cell
	var next, gap [3]float64
	for i, axis := range [3][2]float64{{pos.X, dir.X}, {pos.Y, dir.Y}, {pos.Z, dir.Z}} {
		within, d := axis[0]-math.Floor(axis[0]), axis[1]
		switch gap[i] = 1 / math.Abs(d); {
		case d > 0:
			step[i], next[i] = 1, (1-within)*gap[i]
		case d < 0:
			step[i], next[i] = -1, within*gap[i]
		default:
			next[i] = math.Inf(1)
		}
	}
	shown, reach := g.Streamer.LastTick().Grid.Box, float64((g.view.radius+1)*voxel.ChunkSize)
	for distance := 0.0; distance <= reach; {
		if c, x, y, z := voxel.Locate(hit[0], hit[1], hit[2]); shown.Contains(c) {
			if chunk, ok := g.Streamer.Get(c); ok && chunk.At(x, y, z) != 0 {
				return hit, before, chunk.At(x, y, z)
			}
		}
		axis := 0
		for i := range next {
			if next[i] < next[axis] {
				axis = i
			}
		}
		before, distance = hit, next[axis]
		hit[axis] += step[axis]
		next[axis] += gap[axis]
	}
	return hit, before, 0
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
