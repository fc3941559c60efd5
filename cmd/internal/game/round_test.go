package game

import (
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestTheKeySwitchesBetweenARoundViewAndABox(t *testing.T) {
	for _, levels := range []int{1, 3} {
		c := overCorner()
		c.World, c.Levels, c.Radius, c.Round, c.Cache = &flatland{}, levels, new(3), true, t.TempDir()
		g := settle(t, start(t, c))
		top := g.stream.level(levels - 1)
		if _, corner := top.Get(streaming.Coord{X: 3, Y: 3, Z: 3}); corner || !top.LastTick().Grid.Round {
			t.Errorf("with %d levels, the first view is not round", levels)
		}
		g.Camera.Pos.X += 1000
		for _, want := range []string{"square", "round"} {
			press(g, ToggleRound)
			wantNews(t, g, "The view is "+want)
			grid := settle(t, g).stream.level(levels - 1).LastTick().Grid
			_, corner := top.Get(grid.Box.Max)
			if round := want == "round"; g.Round() != round || grid.Round != round || grid.Center.X == 0 || (!round && !corner) {
				t.Errorf("with %d levels, the %s view is %+v, and has its corner: %v", levels, want, grid, corner)
			}
		}
	}
}
