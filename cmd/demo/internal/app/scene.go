package app

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"sort"

	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world"
)

// defaultHour is the time of day whose light is most like the renderer's own.
const defaultHour = 9.5

// start makes the renderer, and a game that feeds it.
func (a *app) start(w world.Described) (err error) {
	a.Game.World, a.Game.Aspect = w, float64(a.Size.X)/float64(a.Size.Y)
	config := render.Config{
		Bounds:  a.Game.ChooseView(),
		Options: render.Options{Scale: cmp.Or(a.RenderScale, 1), TintLevels: a.Tint, DarkCaves: !a.Plain},
	}
	if a.Plain {
		config.Color = w.Color
	} else {
		config.Material = w.Material
	}
	if a.renderer, err = render.New(config); err != nil {
		return err
	}
	if a.Game.Levels == 1 {
		a.Game.Sink = a.renderer
	} else {
		a.Game.LevelSink = a.renderer.Levels()
	}
	if err = cmp.Or(a.checkRadius(*a.Game.Radius), a.setLight()); err == nil {
		a.game, err = game.New(a.Game)
	}
	if err != nil {
		a.renderer.Close()
	}
	return err
}

func (a *app) fits(radius int) bool {
	if a.Game.Levels == 1 {
		return a.renderer.CheckRadius(radius, streaming.Coord{}) == nil
	}
	return a.renderer.CheckLevels(a.Game.Levels, radius, streaming.Coord{}) == nil
}

// checkRadius names the largest radius that passes all of the renderer's limits.
func (a *app) checkRadius(radius int) error {
	most := sort.Search(radius, func(r int) bool { return !a.fits(r + 1) })
	if most < radius {
		return fmt.Errorf("-radius %d: %w; the renderer's atlas holds a radius of at most %d in this world with -levels %d",
			radius, render.ErrTooLarge, most, a.Game.Levels)
	}
	return nil
}

func (a *app) setLight() error {
	if a.Hour == nil {
		return nil
	}
	return a.renderer.SetLight(render.Daylight(*a.Hour))
}

// passTime moves the time of day by some hours, either way.
func (a *app) passTime(hours float64) error {
	from := cmp.Or(a.Hour, new(float64(defaultHour)))
	a.Hour = new(math.Mod(math.Mod(*from+hours, 24)+24, 24))
	return a.setLight()
}

// clock gives an hour as -time takes it.
func clock(hour float64) string {
	minutes := int(math.Round(hour*60)) % (24 * 60)
	return fmt.Sprintf("%d:%02d", minutes/60, minutes%60)
}

func (a *app) changeOptions(change func(*render.Options)) error {
	o := a.renderer.Options()
	change(&o)
	return a.renderer.SetOptions(o)
}

// draw draws the scene in the window.
func (a *app) draw() error {
	if g := a.game; g.Pyramid != nil {
		return a.renderer.DrawLevels(g.Camera, g.Pyramid.LastTick())
	}
	return a.renderer.Draw(a.game.Camera, a.game.Streamer.LastTick().Grid)
}

// picture draws the scene off the screen.
func (a *app) picture() (*image.RGBA, error) {
	if g := a.game; g.Pyramid != nil {
		return a.renderer.ImageLevels(g.Camera, g.Pyramid.LastTick(), a.Size.X, a.Size.Y)
	}
	return a.renderer.Image(a.game.Camera, a.game.Streamer.LastTick().Grid, a.Size.X, a.Size.Y)
}
