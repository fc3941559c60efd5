package main

import (
	"errors"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// draw shows what a client sees, in a window or in a page.
func draw(renderer *render.Renderer, c *game.Client, tick lod.Result) error {
	var boxes []render.Box
	for _, f := range c.Figures {
		boxes = append(boxes, render.Box{Min: f.Min, Max: f.Max, Color: f.Color})
	}
	return errors.Join(renderer.SetBoxes(boxes), renderer.DrawLevels(c.Eye, tick))
}
