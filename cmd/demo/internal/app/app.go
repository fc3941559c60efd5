// Package app joins a game to a window, a renderer and the terminal.
// It belongs to the main goroutine.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/chunkstream/chunkstream/cmd/demo/internal/options"
	"github.com/chunkstream/chunkstream/cmd/demo/internal/weights"
	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/diag"
	"github.com/chunkstream/chunkstream/world"
)

// app is one run of the demo.
type app struct {
	options.Options
	out io.Writer
	// name is the world's, for people.
	name string

	screen   *screen // nil until it is needed
	renderer *render.Renderer
	game     *game.Game
	probe    *diag.Probe // nil without -http
}

// Run runs the demo until the window is closed, the screenshot is written or ctx
// ends, and then saves every edit. It prints progress to out, and no errors.
func Run(ctx context.Context, o options.Options, out io.Writer) (err error) {
	a := &app{Options: o, out: out}
	// What needs no display is checked first, and the save file is created last.
	if err := o.CheckOutputs(); err != nil {
		return err
	}
	if o.Weights != "" {
		w, err := weights.Read(o.Weights)
		if err != nil {
			return err
		}
		a.Game.Weights = &w
	}
	page, err := servePage(o.HTTP)
	if err != nil {
		return err
	}
	defer page.close()
	defer func() { a.screen.close() }()

	w, err := a.openWorld(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := a.openScreen(); err != nil {
		return err
	}
	if err := a.start(world.Describe(w)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.finish()) }()

	if page != nil {
		if a.game.Pyramid != nil {
			a.probe = diag.WatchPyramid(page.handler, a.name, a.game.Pyramid)
		} else {
			a.probe = diag.Watch(page.handler, a.name, a.game.Streamer)
		}
		defer a.probe.Close()
		a.print("Diagnostics: %s", page.describe())
	}
	if o.Fly {
		a.game.Step(0, game.Input{Actions: []game.Action{game.FlyTour}})
	}
	if o.Screenshot != "" {
		return a.screenshot(ctx)
	}
	return a.play(ctx)
}

func (a *app) openScreen() (err error) {
	if a.screen == nil {
		a.screen, err = openScreen(a.Size, a.Screenshot != "")
	}
	return err
}

func (a *app) finish() error {
	if n := a.game.Forgotten(); n > 0 {
		a.print("The edits to %s were not kept; -save FILE keeps them", game.Chunks(n))
	}
	defer a.renderer.Close()
	return a.game.Close()
}

// frame is the game's share of a frame's stats.
func (a *app) frame(elapsed time.Duration) streaming.Frame {
	c := a.game.Camera
	used, total := a.renderer.Cells()
	return streaming.Frame{Time: elapsed, Pos: c.Pos, Yaw: c.Yaw, Pitch: c.Pitch, AtlasUsed: used, AtlasTotal: total}
}

// drawError says which flag to change when a view is too much for the renderer.
func (a *app) drawError(err error) error {
	if errors.Is(err, render.ErrTooLarge) {
		return fmt.Errorf("-radius %d with -levels %d at -size %dx%d: %w", a.game.Radius(), a.game.Levels(), a.Size.X, a.Size.Y, err)
	}
	return err
}

func (a *app) print(format string, args ...any) { fmt.Fprintf(a.out, format+"\n", args...) }
