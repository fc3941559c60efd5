package game

import (
	"image/color"
	"math"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// Figure is a creature as it is drawn: a box from Min to Max.
type Figure struct {
	ID       uint64
	Min, Max streaming.Vec3
	Color    color.RGBA
}

// follow moves each figure part of the way to its creature, which moves in jumps, at each update.
func (c *Client) follow(dt time.Duration) (figures []Figure) {
	was := map[uint64]streaming.Vec3{}
	for _, f := range c.Figures {
		was[f.ID] = f.Min
	}
	for row, id := range c.Creatures.ID() {
		if id == c.id {
			continue
		}
		pos, coat := Vec(c.Creatures.Pos()[row]), c.Creatures.Coat()[row]
		f := Figure{id, pos.Add(Vec([3]float64{-0.5, 0, -0.5})), pos.Add(Vec([3]float64{0.5, 0.9, 0.5})), color.RGBA{R: coat, G: coat, B: coat}}
		if c.Creatures.Player()[row] {
			f.Min, f.Max = c.walker.Body(pos)
			f.Color = color.RGBA{R: uint8(id * 83), G: uint8(id * 47), B: 220}
		}
		if old, ok := was[id]; ok {
			lag := old.Sub(f.Min).Scale(math.Exp(-10 * dt.Seconds()))
			f.Min, f.Max = f.Min.Add(lag), f.Max.Add(lag)
		}
		figures = append(figures, f)
	}
	return figures
}
