package hud

import (
	"fmt"
	"image"
	"iter"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// maxScale keeps the panels' images to a few megabytes.
const maxScale = 8

// Config describes a [HUD]. The zero Config is fine.
type Config struct {
	// Scale is the display's number of pixels to a point, up to 8. Less than 1 means 1.
	Scale float64
	// Controls are the lines of the help panel.
	Controls []Control
	// NoCrosshair leaves the middle of the picture clear.
	NoCrosshair bool
}

// Control is a line of the help panel: some keys, and what they do.
type Control struct{ Keys, Does string }

// Streamer is what the map reads: a *[streaming.Streamer] of any content, or one
// level of a pyramid from package lod.
type Streamer interface {
	Tracker() *streaming.Tracker
	LastTick() streaming.TickResult
	Chunks(streaming.Box) iter.Seq[streaming.ChunkInfo]
	Explain(streaming.Coord) streaming.Explanation
}

// Frame is what the HUD shows at one moment. Every field is optional.
type Frame struct {
	// Viewport is the part of the framebuffer to draw in, in pixels from its bottom
	// left corner. An empty one means GL's current viewport.
	Viewport image.Rectangle
	// Stats are the engine's. A FrameTimeMs of 0 means that the frame was not timed.
	Stats streaming.FrameStats
	// Game is the program's own stats, as statsgen generates them. Those that say
	// "overlay: true" get a line each, below the engine's.
	Game streaming.Stats
	// Map is the streamer whose chunks the map shows.
	Map Streamer
	// Levels are a pyramid's levels, finest first. Each gets a small map below the
	// large one; Map may be any of them.
	Levels []Streamer
	// Alerts stay on screen, in red, for as long as they are given.
	Alerts []string
	// Task names long work, and Progress says how much of it is done, from 0 to 1.
	// A bar shows both while Task is not empty.
	Task     string
	Progress float64
}

// HUD is the crosshair, the messages and three panels that can be switched on. Make one with [New].
type HUD struct {
	// ShowStats, ShowMap and ShowHelp switch the panels on, from the next Update.
	ShowStats, ShowMap, ShowHelp bool

	layout  *layout
	painter *painter
}

// New makes a HUD in the current context, which must be OpenGL 4.1 or later.
func New(c Config) (*HUD, error) {
	if !(c.Scale <= maxScale) {
		return nil, fmt.Errorf("%w: a HUD's scale of %v must be at most %d", streaming.ErrInvalid, c.Scale, maxScale)
	}
	l, err := newLayout(c)
	if err != nil {
		return nil, err
	}
	p, err := newPainter()
	if err != nil {
		return nil, err
	}
	return &HUD{layout: l, painter: p}, nil
}

// Say shows a message for a few seconds, in place of the last.
func (h *HUD) Say(message string) { h.layout.say(time.Now(), message) }

// Update lays the panels out, and reports whether they look different from the
// last time. Call it once a frame, after Tick. It is quickest before the scene is
// drawn, since an upload waits for any drawing that is under way.
func (h *HUD) Update(f Frame) (changed bool) {
	if h.painter.closed() {
		return false
	}
	if f.Viewport.Empty() {
		f.Viewport = currentViewport()
	}
	return h.painter.upload(f.Viewport, h.layout.panels(time.Now(), switches{h.ShowStats, h.ShowMap, h.ShowHelp}, f))
}

// Draw blends the panels of the last Update over the current draw framebuffer.
func (h *HUD) Draw() { h.painter.draw() }

// Close frees the HUD's graphics memory. Its context must still be current.
// Update and Draw do nothing afterwards.
func (h *HUD) Close() { h.painter.close() }
